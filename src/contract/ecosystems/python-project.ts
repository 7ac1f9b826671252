import { posix } from "node:path";
import * as z from "zod";
import { pathMatcher } from "../../platform/paths.ts";
import { type Folder, readToml } from "./ecosystem.ts";

const strings = z.array(z.string()).catch([]);
const table = z.record(z.string(), z.unknown()).catch({});
const lists = z.record(z.string(), strings).catch({});
const groupEntry = z.union([z.string(), z.object({ "include-group": z.string() })]);
const optional = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

const toxSchema = z.object({ deps: strings, extras: strings, dependency_groups: strings });
const hatchEnvironment = z.object({
  dependencies: strings,
  "extra-dependencies": strings,
  features: strings,
});
const pyprojectSchema = z.object({
  "build-system": table.optional(),
  project: z
    .object({
      name: optional(z.string()),
      dependencies: strings,
      "optional-dependencies": lists,
      dynamic: strings,
      scripts: table,
      "entry-points": table,
    })
    .optional(),
  "dependency-groups": z.record(z.string(), z.array(groupEntry)).catch({}),
  tool: z
    .object({
      poetry: optional(z.object({ dependencies: table, "dev-dependencies": table, group: table })),
      uv: optional(
        z.object({
          "dev-dependencies": strings,
          "cache-keys": z.unknown().optional(),
          workspace: optional(z.object({ members: strings, exclude: strings })),
        }),
      ),
      pdm: optional(z.object({ "dev-dependencies": lists })),
      hatch: optional(z.object({ envs: z.record(z.string(), hatchEnvironment) })),
      tox: optional(z.object({ env_run_base: optional(toxSchema), legacy_tox_ini: optional(z.string()) })),
    })
    .catch({}),
});
type Pyproject = z.infer<typeof pyprojectSchema>;

/** What a Python project says that its tests need. */
export interface PythonProject {
  usesPoetry: boolean;
  /** Whether it says how it is built, or only has metadata that setuptools may be able to build. */
  packaging: "declared" | "implied" | "none";
  /** Its version is not written in `pyproject.toml`. */
  computesVersion: boolean;
  /** It declares an extension module or a build script. */
  compiles: boolean;
  /** Its name, if it tells uv by rules of its own when to build it again. */
  nameInOwnCache: string | undefined;
  extras: string[];
  extraRequirements: string[];
  /** What installing it with `extras` brings. */
  ownRequirements: string[];
  groups: string[];
  /** The requirements of `groups`, and those for development that uv and PDM keep. */
  listed: string[];
  /** What tox and Hatch would install for the tests. */
  taskRequirements: string[];
  requirementFiles: string[];
}

const forTests = /^((unit[-_]?|py)?tests?|testing|dev|devel|develop|development)$/i;
const requirementFile =
  /^((test(s|ing)?\/)?(requirements([-_.](dev|tests?|testing))?|(dev|tests?|testing)[-_]requirements)|requirements\/(base|common|dev|tests?|testing))\.txt$/;
const declaresExtension =
  /\b(ext[-_]modules|rust_extensions|cffi_modules)\b|^build-backend *= *["'](maturin|scikit_build_core)|^\[tool\.poetry\.build\]|^build *= *["'][\w/]+\.py["']/m;
/** Anything else would be an option to pip, or needs a variable that only its own tool knows. */
const isRequirement = (entry: string) => /^\w[^{]*$/.test(entry);

export async function readPythonProject(folder: Folder): Promise<PythonProject> {
  const pyproject = await readToml(await folder.read("pyproject.toml"), pyprojectSchema);
  const { project, tool, "dependency-groups": allGroups } = pyproject;
  const setuptools = `${await folder.read("setup.py")}\n${await folder.read("setup.cfg")}`;
  const tasks = await taskNeeds(folder, pyproject);
  const allExtras = project?.["optional-dependencies"] ?? {};
  const legacyExtras =
    setuptools.split("extras_require")[1]?.match(/\b(tests?|testing|dev)(?=["']?\s*[:=])/g) ?? [];
  const isExtra = (name: string) =>
    name in allExtras || (/^\w[\w.-]*$/.test(name) && setuptools.includes(name));
  const extras = [
    ...new Set([...testNames([...Object.keys(allExtras), ...legacyExtras]), ...tasks.extras.filter(isExtra)]),
  ];
  const groups = [
    ...new Set([
      ...testNames(Object.keys(allGroups)),
      ...tasks.dependency_groups.filter((name) => name in allGroups),
    ]),
  ];
  const { dependencies, "dev-dependencies": dev, group } = tool.poetry ?? {};
  const poetryNeeds = Object.keys({ ...dependencies, ...dev, ...group }).filter((name) => name !== "python");
  const pdmGroups = tool.pdm?.["dev-dependencies"] ?? {};
  const taskFiles = tasks.deps.flatMap(
    (entry) => /^-r\s*(?:\{tox_?(?:inidir|root)\}\/)?(\S+)$/.exec(entry)?.[1] ?? [],
  );
  const named = taskFiles.map(posix.normalize);
  const candidates = folder.files.filter((path) => requirementFile.test(path) || named.includes(path));
  const texts = await Promise.all(candidates.map(folder.read));
  const extraRequirements = extras.flatMap((name) => allExtras[name] ?? []);
  const ownRequirements = [...(project?.dependencies ?? []), ...extraRequirements];
  const testsRequire = /\btests_require\s*=\s*\[((?:"[^"]*"|'[^']*'|[\s,])*)\]/.exec(setuptools)?.[1] ?? "";
  return {
    usesPoetry: folder.has("poetry.lock") || poetryNeeds.length > 0,
    packaging: packagingOf(pyproject, setuptools, ownRequirements),
    computesVersion: !project || project.dynamic.includes("version"),
    compiles: declaresExtension.test(`${setuptools}\n${await folder.read("pyproject.toml")}`),
    nameInOwnCache:
      tool.uv?.["cache-keys"] || (await folder.read("uv.toml")).includes("cache-keys")
        ? project?.name
        : undefined,
    extras,
    extraRequirements,
    ownRequirements: ownRequirements.filter(
      (entry) => isRequirement(entry) && !entry.startsWith(`${project?.name}[`),
    ),
    groups,
    listed: [
      ...expandGroups(groups, allGroups),
      ...(tool.uv?.["dev-dependencies"] ?? []),
      ...testNames(Object.keys(pdmGroups)).flatMap((name) => pdmGroups[name] ?? []),
    ].filter(isRequirement),
    taskRequirements: [
      ...tasks.deps,
      ...[...testsRequire.matchAll(/(["'])(.*?)\1/g)].map(([, , entry = ""]) => entry),
    ].filter(isRequirement),
    requirementFiles: candidates.filter((_, index) => /^\s*[^#\s]/m.test(texts[index] ?? "")),
  };
}

function packagingOf(
  { project, tool, "build-system": builder }: Pyproject,
  setuptools: string,
  requirements: string[],
): PythonProject["packaging"] {
  if (/\bsetup\s*\(|\binstall_requires\s*=/.test(setuptools)) return "declared";
  if (builder && (project?.name || tool.poetry || /^\[metadata\]/m.test(setuptools))) return "declared";
  if (!project) return "none";
  const { scripts, "entry-points": entryPoints, dynamic } = project;
  const uses = [...requirements, ...dynamic, ...Object.keys({ ...scripts, ...entryPoints })];
  return uses.length > 0 ? "implied" : "none";
}

/** What the usual test environments of tox and Hatch hold. */
async function taskNeeds(folder: Folder, { tool }: Pyproject): Promise<z.infer<typeof toxSchema>> {
  const ini = (await folder.read("tox.ini")) || tool.tox?.legacy_tox_ini || (await folder.read("setup.cfg"));
  const base = tool.tox?.env_run_base;
  const environments = tool.hatch?.envs ?? {};
  const hatch = environments["hatch-test"] ?? environments.test ?? environments.tests ?? environments.default;
  const names = (key: string) => toxSetting(ini, key).flatMap((entry) => entry.split(/\s*,\s*/));
  return {
    deps: [toxSetting(ini, "deps"), base?.deps, hatch?.dependencies, hatch?.["extra-dependencies"]].flatMap(
      (entries) => entries ?? [],
    ),
    extras: [...names("extras"), ...(base?.extras ?? []), ...(hatch?.features ?? [])],
    dependency_groups: [...names("dependency_groups"), ...(base?.dependency_groups ?? [])],
  };
}

/** The lines of a key in `[testenv]`, but for those that hold only in certain environments. */
function toxSetting(ini: string, key: string): string[] {
  const section = /^\[testenv\].*((?:\n(?!\[).*)*)/m.exec(ini.replaceAll("\r", ""))?.[1] ?? "";
  const value = new RegExp(`^${key}[ \\t]*=(.*(?:\\n(?:[ \\t#].*)?$)*)`, "m").exec(section)?.[1] ?? "";
  return value
    .split("\n")
    .map((line) =>
      line
        .replace(/(^|\s)#.*/, "")
        .trim()
        .replace(/^![\w.]+(-![\w.]+)*:\s*/, ""),
    )
    .filter((line) => line !== "" && !/^[\w{}!,. -]+:(?!\/\/)/.test(line));
}

/** The projects of the uv workspace that `folder` is the root of. */
export async function membersOf(folder: Folder): Promise<Folder[]> {
  const { tool } = await readToml(await folder.read("pyproject.toml"), pyprojectSchema);
  if (!tool.uv?.workspace) return [];
  const manifestsIn = (globs: string[]) =>
    pathMatcher(globs.map((glob) => posix.join(glob, "pyproject.toml")));
  const { members, exclude } = tool.uv.workspace;
  const [isListed, isExcluded] = await Promise.all([manifestsIn(members), manifestsIn(exclude)]);
  return folder.files
    .filter((path) => path.endsWith("/pyproject.toml") && isListed(path) && !isExcluded(path))
    .map((path) => folder.at(posix.dirname(path)));
}

/** What a `pyproject.toml` requires to run, to test and to develop. */
export async function requirementsIn(pyproject: string): Promise<string[]> {
  const { project, tool, "dependency-groups": groups } = await readToml(pyproject, pyprojectSchema);
  const sets = [...Object.entries(project?.["optional-dependencies"] ?? {}), ...Object.entries(groups)];
  const forWork = sets.flatMap(([name, entries]) => (forTests.test(name) ? entries : []));
  return [...(project?.dependencies ?? []), ...forWork, ...(tool.uv?.["dev-dependencies"] ?? [])].filter(
    (entry) => typeof entry === "string",
  );
}

/** The sets named for tests. Without one, the development sets, which tend to hold much else. */
function testNames(names: string[]): string[] {
  const candidates = [...new Set(names)].filter((name) => forTests.test(name));
  const named = candidates.filter((name) => /test/i.test(name));
  return named.length > 0 ? named : candidates;
}

function expandGroups(names: string[], groups: Pyproject["dependency-groups"]): string[] {
  const reached = new Set(names);
  const found: string[] = [];
  for (const name of reached) {
    for (const entry of groups[name] ?? []) {
      if (typeof entry === "string") found.push(entry);
      else reached.add(entry["include-group"]);
    }
  }
  return found;
}
