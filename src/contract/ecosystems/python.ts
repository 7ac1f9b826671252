import { posix } from "node:path";
import {
  ancestors,
  type Ecosystem,
  type Folder,
  isAuxiliary,
  type Machine,
  quote,
  type Setup,
} from "./ecosystem.ts";
import { membersOf, type PythonProject, readPythonProject } from "./python-project.ts";

const projectFiles = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"];
const installInput =
  /^(pyproject\.toml|setup\.(py|cfg)|tox\.ini|(uv|poetry)\.(lock|toml)|\.python-version|(tests?\/)?[^/]*(requirements|constraints)[^/]*\.txt|requirements\/.+)$/;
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
    if (!folder.files.some((path) => installInput.test(path))) return null;
    const workspace = await workspaceOf(folder);
    if (workspace) return memberSetup(folder, workspace, machine);
    const members = await membersOf(folder);
    const inputs = [folder, ...members].map(async (each) =>
      (await installInputs(each)).map((path) => posix.relative(folder.path, posix.join(each.path, path))),
    );
    const manifests = (await Promise.all(inputs)).flat();
    const project = await readPythonProject(folder);
    // What the active virtualenv has compiled is of the Owner's files.
    const compiles = [project, ...(await Promise.all(members.map(readPythonProject)))].some(
      (each) => each.compiles,
    );
    if (machine.hasVirtualEnv && !compiles) return { commands: [], manifests };
    const { packaging, usesPoetry, listed, taskRequirements, requirementFiles } = project;
    const needs = [...members, ...listed, ...taskRequirements, ...requirementFiles];
    const hasNeeds = packaging !== "none" || usesPoetry || needs.length > 0;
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
  const { requirementFiles, listed, extraRequirements } = await readPythonProject(folder);
  const texts = await Promise.all(requirementFiles.map(folder.read));
  return [...texts, ...listed, ...extraRequirements].join("\n");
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
  if (hasClashingTests(folder, tests) && !/testpaths|import-mode/.test(settings))
    words.push("--import-mode=importlib");
  return words.join(" ");
}

/** By default pytest imports a test by its path from the top package, which two projects of a workspace may share. */
function hasClashingTests(folder: Folder, tests: string[]): boolean {
  const topOf = (path: string): string => {
    const parent = posix.dirname(path);
    return parent !== "." && folder.has(`${parent}/__init__.py`) ? topOf(parent) : path;
  };
  const tops = [...new Set(tests.map(topOf))];
  return new Set(tops.map((path) => posix.basename(path))).size < tops.length;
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
  const { extras, requirementFiles, listed, packaging } = project;
  const each = (flag: string, values: string[]) => [...new Set(values)].flatMap((value) => [flag, value]);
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

  const members = await Promise.all((await membersOf(folder)).map(readPythonProject));
  if (folder.has("uv.lock") || members.length > 0) {
    const all = [project, ...members];
    const sync = line("uv sync", [
      ...(folder.has("uv.lock") ? ["--frozen"] : []),
      ...(members.length > 0 ? ["--all-packages"] : []),
      ...each(
        "--extra",
        all.flatMap(({ extras }) => extras),
      ),
      ...each(
        "--group",
        all.flatMap(({ groups }) => groups),
      ),
      ...each(
        "--reinstall-package",
        all.flatMap(({ nameInOwnCache }) => nameInOwnCache ?? []),
      ),
    ]);
    return [sync, ...(await unlessLocked("uv.lock", "uv pip install"))];
  }
  if (project.usesPoetry) {
    // Poetry installs into a `.venv` that it finds in the project.
    const install = line("poetry install --no-interaction", each("--extras", extras));
    return [makeVenv, install, ...(await unlessLocked("poetry.lock", pip))];
  }
  const files = each("-r", requirementFiles);
  const rest = [...listed, ...project.taskRequirements, ...runner];
  // Beside one requirement with a hash, pip refuses any without.
  const isHashed = (await Promise.all(requirementFiles.map(folder.read))).join().includes("--hash=");
  const install = (own: string[]) => {
    const words = [...(isHashed ? [] : files), ...new Set([...own, ...rest])];
    return words.length > 0 ? [line(pip, words)] : [];
  };
  const itself = install(["-e", extras.length > 0 ? `.[${extras.join(",")}]` : "."]);
  // An application may have metadata, and a layout of which no package can be made.
  const attempts = {
    none: install([]),
    declared: itself,
    implied: [...itself, ...install(project.ownRequirements)],
  }[packaging];
  return [makeVenv, ...(isHashed ? [line(pip, files)] : []), attempts.join(" || ")].filter(Boolean);
}

/** A member of a uv workspace needs its siblings, and never a published package of the same name. */
async function memberSetup(folder: Folder, workspace: Folder, machine: Machine): Promise<Setup | null> {
  const { commands = [], manifests = [] } = (await python.setup?.(workspace, machine)) ?? {};
  // The root is always set up, and a check without a `.venv` of its own uses the root's.
  if (workspace.path === ".") return null;
  const up = posix.relative(folder.path, workspace.path);
  const [enter, here] = machine.windows
    ? ['set "UV_PROJECT_ENVIRONMENT=%CD%\\.venv"', "%CD%"]
    : ['export UV_PROJECT_ENVIRONMENT="$PWD/.venv"', "$PWD"];
  return {
    commands: commands.map((command) =>
      command.startsWith("uv sync") ? `${enter} && ${command}` : `${command} --python "${here}/.venv"`,
    ),
    manifests: manifests.map((path) => posix.join(up, path)),
  };
}

async function workspaceOf(folder: Folder): Promise<Folder | undefined> {
  for (const above of ancestors(folder)) if ((await membersOf(above)).includes(folder)) return above;
  return undefined;
}

const compiledInput =
  /\.(c|cc|cpp|cxx|cu|h|hh|hpp|hxx|pyx|pxd|pxi|rs|f|f90|proto|cmake)(\.(in|tp))?$|(^|\/)((\w+_)?build\.py|CMakeLists\.txt|meson\.build|Cargo\.(toml|lock))$/;
const versionFile = /^(src\/)?([^/]+\/)?(_*(version|about)_*\.py|VERSION(\.txt)?)$/;
const topModule = /^(src\/)?([^/]+\/__init__|[^/]+)\.py$/;

/** The files that decide what is installed. An editable install follows Python code, but not what it compiles or its version. */
async function installInputs(folder: Folder): Promise<string[]> {
  const { packaging, compiles, computesVersion, requirementFiles } = await readPythonProject(folder);
  const inputs = [...folder.files.filter((path) => installInput.test(path)), ...requirementFiles];
  if (packaging === "none" && !compiles) return inputs;
  inputs.push(...folder.files.filter((path) => compiledInput.test(path)));
  if (!computesVersion) return inputs;
  const modules = folder.files.filter((path) => topModule.test(path));
  const texts = await Promise.all(modules.map(folder.read));
  return [
    ...inputs,
    ...folder.files.filter((path) => versionFile.test(path)),
    ...modules.filter((_, index) => /^(__version__|VERSION)\b.*= *["'(]/m.test(texts[index] ?? "")),
  ];
}
