import * as z from "zod";
import { type Folder, readToml } from "./folder.ts";

const requirements = z.array(z.string()).catch([]);
const table = z.record(z.string(), z.unknown()).catch({});
const groupEntry = z.union([z.string(), z.object({ "include-group": z.string() })]);

const poetrySchema = z.object({ dependencies: table, "dev-dependencies": table, group: table });
const pyprojectSchema = z.object({
  project: z
    .object({
      dependencies: requirements,
      "optional-dependencies": z.record(z.string(), requirements).catch({}),
      dynamic: requirements,
    })
    .optional(),
  "dependency-groups": z.record(z.string(), z.array(groupEntry)).catch({}),
  tool: z
    .object({
      poetry: poetrySchema.optional(),
      uv: z.object({ "dev-dependencies": requirements }).optional(),
    })
    .catch({}),
});
type Groups = z.infer<typeof pyprojectSchema>["dependency-groups"];

/** What a Python project says that its tests need. */
export interface PythonProject {
  usesPoetry: boolean;
  /** Its packaging metadata names dependencies, so it has to be installed to get them. */
  needsInstall: boolean;
  extras: string[];
  extraRequirements: string[];
  groups: string[];
  groupRequirements: string[];
  requirementFiles: string[];
}

const forTests = /^(tests?|testing|dev|develop|development)$/i;
const requirementFile =
  /^(requirements([-_.](dev|tests?|testing))?|(dev|tests?)[-_]requirements|requirements\/(base|common|dev|tests?|testing)|tests?\/requirements)\.txt$/;

export async function readPythonProject(folder: Folder): Promise<PythonProject> {
  const {
    project,
    tool,
    "dependency-groups": allGroups,
  } = await readToml(await folder.read("pyproject.toml"), pyprojectSchema);
  const setuptools = `${await folder.read("setup.py")}\n${await folder.read("setup.cfg")}`;
  const legacyExtras =
    setuptools.split("extras_require")[1]?.match(/\b(tests?|testing|dev)(?=["']?\s*[:=])/g) ?? [];
  const extras = testNames([...Object.keys(project?.["optional-dependencies"] ?? {}), ...legacyExtras]);
  const groups = testNames(Object.keys(allGroups));
  const { dependencies, "dev-dependencies": dev, group } = tool.poetry ?? {};
  const poetryNeeds = Object.keys({ ...dependencies, ...dev, ...group }).filter((name) => name !== "python");
  const candidates = folder.files.filter((path) => requirementFile.test(path));
  const texts = await Promise.all(candidates.map(folder.read));
  return {
    usesPoetry: folder.has("poetry.lock") || poetryNeeds.length > 0,
    needsInstall:
      extras.length + poetryNeeds.length + (project?.dependencies.length ?? 0) > 0 ||
      project?.dynamic.includes("dependencies") ||
      /install_requires\s*=(?!\s*\[\s*\])/.test(setuptools),
    extras,
    extraRequirements: extras.flatMap((name) => project?.["optional-dependencies"][name] ?? []),
    groups,
    groupRequirements: [...expandGroups(groups, allGroups), ...(tool.uv?.["dev-dependencies"] ?? [])],
    requirementFiles: candidates.filter((_, index) => /^\s*[^#\s]/m.test(texts[index] ?? "")),
  };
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
  const named = candidates.filter((name) => /^test/i.test(name));
  return named.length > 0 ? named : candidates;
}

function expandGroups(names: string[], groups: Groups): string[] {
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
