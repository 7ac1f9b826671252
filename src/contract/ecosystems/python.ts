import { posix } from "node:path";
import * as z from "zod";
import { type Ecosystem, type Folder, isAuxiliary, type Machine, quote, readToml } from "./ecosystem.ts";

const projectFiles = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"];
const installInput =
  /^(pyproject\.toml|setup\.(py|cfg)|(uv|poetry)\.(lock|toml)|\.python-version|(tests?\/)?[^/]*(requirements|constraints)[^/]*\.txt|requirements\/.+)$/;
const testFile = /(^|\/)(test_[^/]*|[^/]+_test|tests?)\.py$/;
const sampledTests = 12;

export const python: Ecosystem = {
  name: "python",
  async checks(folder, machine) {
    const tests = testFiles(folder);
    if (tests.length === 0) return {};
    const settings = await settingsText(folder);
    const run = `${interpreter(machine)} -m`;
    const installed = await installedText(folder);
    const ifSetUp = (tool: string, command: string) =>
      settings.includes(`[tool.${tool}`) && new RegExp(`^${tool}(?![\\w-])`, "m").test(installed)
        ? `${run} ${command}`
        : undefined;
    return {
      test: `${run} ${(await unittestCommand(folder, tests, machine)) ?? pytestCommand(folder, tests, settings)}`,
      lint: ifSetUp("ruff", "ruff check --no-fix ."),
      types: ifSetUp("mypy", `mypy ${hasSourceLayout(folder) ? "src" : "."}`),
    };
  },
  async setup(folder, machine) {
    const manifests = folder.files.filter((path) => installInput.test(path));
    if (manifests.length === 0) return null;
    if (machine.hasVirtualEnv) return { commands: [], manifests };
    const project = await readPythonProject(folder);
    const { needsInstall, groupRequirements, requirementFiles } = project;
    const hasNeeds = needsInstall || groupRequirements.length + requirementFiles.length > 0;
    return { commands: hasNeeds ? await installCommands(folder, project, machine) : [], manifests };
  },
};

function interpreter({ windows }: Machine): string {
  return windows ? "python" : "python3";
}

/** Without a project file here, tests that lie deep down or in a project of their own are not this folder's. */
function testFiles(folder: Folder): string[] {
  const tests = folder.files.filter((path) => testFile.test(path) && !isAuxiliary(path));
  if (projectFiles.some(folder.has)) return tests;
  return tests.filter((path) => {
    const [top = "", ...below] = path.split("/");
    if (below.length === 0 || /^tests?$/.test(top)) return true;
    const isOtherProject = ["package.json", "go.mod", "Cargo.toml", "pom.xml"].some(folder.has);
    return below.length <= 2 && !isOtherProject && !projectFiles.some((file) => folder.has(`${top}/${file}`));
  });
}

async function settingsText(folder: Folder): Promise<string> {
  const files = folder.files.filter(
    (path) => projectFiles.includes(path) || /^[^/]*requirements[^/]*\.txt$/.test(path),
  );
  return (await Promise.all(files.map(folder.read))).join("\n");
}

/** The requirements that setup installs, one a line. A linter that is not among them could not run. */
async function installedText(folder: Folder): Promise<string> {
  const { requirementFiles, groupRequirements, extraRequirements } = await readPythonProject(folder);
  const texts = await Promise.all(requirementFiles.map(folder.read));
  return [...texts, ...groupRequirements, ...extraRequirements].join("\n");
}

function hasSourceLayout(folder: Folder): boolean {
  return !folder.has("src/__init__.py") && folder.files.some((path) => /^src\/.+\.py$/.test(path));
}

function pytestCommand(folder: Folder, tests: string[], settings: string): string {
  const words = ["pytest"];
  if (hasSourceLayout(folder) && !/^\s*pythonpath\s*=/m.test(settings)) words.push("-o pythonpath=src");
  // pytest does not look in test.py or tests.py by itself.
  const isOnlyBareNames = tests.every((path) => /(^|\/)tests?\.py$/.test(path));
  if (isOnlyBareNames && !settings.includes("python_files")) words.push('-o "python_files=test*.py"');
  return words.join(" ");
}

/** Null unless unittest's discovery would find every test, and nothing speaks of pytest. */
async function unittestCommand(folder: Folder, tests: string[], machine: Machine): Promise<string | null> {
  const [start = ".", ...otherFolders] = new Set(tests.map(posix.dirname));
  const isDiscoverable =
    otherFolders.length === 0 && tests.every((path) => posix.basename(path).startsWith("test"));
  const hasPytestFile =
    folder.has("pytest.ini") || folder.files.some((path) => /(^|\/)conftest\.py$/.test(path));
  if (!isDiscoverable || hasPytestFile || hasSourceLayout(folder)) return null;
  if ((await settingsText(folder)).includes("pytest")) return null;
  const texts = await Promise.all(tests.slice(0, sampledTests).map(folder.read));
  const needsPytest = (text: string) => /\bpytest\b|^(async )?def test|^class Test\w*(\(\))?:/m.test(text);
  if (texts.some(needsPytest) || !texts.some((text) => /unittest|TestCase/.test(text))) return null;
  if (start === ".") return "unittest discover";
  return `unittest discover -s ${quote(start, machine)}${folder.has(`${start}/__init__.py`) ? " -t ." : ""}`;
}

async function installCommands(folder: Folder, project: PythonProject, machine: Machine): Promise<string[]> {
  const { extras, groups } = project;
  const each = (flag: string, values: string[]) => values.flatMap((value) => [flag, value]);
  const line = (program: string, words: string[]) =>
    [program, ...words.map((word) => quote(word, machine))].join(" ");
  const venvPython = machine.windows ? ".venv\\Scripts\\python" : ".venv/bin/python";
  const makeVenv = `${interpreter(machine)} -m venv .venv`;
  const pip = `${venvPython} -m pip install --disable-pip-version-check`;
  const runner = (await unittestCommand(folder, testFiles(folder), machine)) ? [] : ["pytest"];
  const unlessLocked = async (lockfile: string, installer: string) =>
    runner.length === 0 || (await folder.read(lockfile)).includes('name = "pytest"')
      ? []
      : [line(installer, runner)];

  if (folder.has("uv.lock")) {
    const sync = line("uv sync --frozen", [...each("--extra", extras), ...each("--group", groups)]);
    return [sync, ...(await unlessLocked("uv.lock", "uv pip install"))];
  }
  if (project.usesPoetry) {
    // Poetry installs into a `.venv` that it finds in the project.
    const install = line("poetry install --no-interaction", each("--extras", extras));
    return [makeVenv, install, ...(await unlessLocked("poetry.lock", pip))];
  }
  const itself = project.needsInstall ? ["-e", extras.length > 0 ? `.[${extras.join(",")}]` : "."] : [];
  const listed = project.groupRequirements.filter((requirement) => !requirement.startsWith("-"));
  return [makeVenv, line(pip, [...each("-r", project.requirementFiles), ...itself, ...listed, ...runner])];
}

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
interface PythonProject {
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

async function readPythonProject(folder: Folder): Promise<PythonProject> {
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
