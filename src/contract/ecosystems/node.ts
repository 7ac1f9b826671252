import { posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { parseJson } from "../../platform/jsonl.ts";
import { readYaml } from "../yaml.ts";
import {
  ancestors,
  type Ecosystem,
  type Folder,
  isAuxiliary,
  type Suite,
  watchesOrRewrites,
} from "./ecosystem.ts";

const table = z.record(z.string(), z.unknown()).catch({});
const globs = z.array(z.string());
const workspacesSchema = z
  .union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)])
  .catch([]);
const manifestSchema = z.object({
  name: z.string().catch(""),
  main: z.string().catch(""),
  exports: z.unknown().optional(),
  scripts: z.record(z.string(), z.string().catch("")).catch({}),
  dependencies: table,
  devDependencies: table,
  optionalDependencies: table,
  peerDependencies: table,
  workspaces: workspacesSchema,
  packageManager: z.string().catch(""),
});
type Manifest = z.infer<typeof manifestSchema>;
type Manager = "npm" | "pnpm" | "yarn";

const lockfiles: [Manager, string][] = [
  ["pnpm", "pnpm-lock.yaml"],
  ["yarn", "yarn.lock"],
  ["npm", "package-lock.json"],
  ["npm", "npm-shrinkwrap.json"],
];
const installInput =
  /^(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|pnpm-workspace\.yaml|patches\/.+|\.yarn\/(patches|releases|plugins)\/.+)$/;

const testScripts = ["test", "test:ci", "test:run", "test:unit"];
/** The same tests run another way, or no tests at all. */
const testVariant =
  /[:-](ci|run|all|only|watch|dev|debug|inspect|ui|cov|coverage|report|verbose|update|snapshots?|types?|lint|setup|build|clean)\b/;
const needsServices =
  /\b(e2e|browser|playwright|cypress|karma|wdio|nightwatch|testcafe|detox|docker|live|prod|production|staging|deploy|smoke|bench|perf|load)\b/i;
const runsEveryMember =
  /\b(turbo|nx|lerna)\b|\s(--workspaces|-ws|--recursive)\b|\bpnpm\b[^&|;\n]* -r\b|\byarn workspaces\b/;
const picksMembers = /\s(--(filter|scope|ignore|projects|include|exclude)|-F)\b/;

export const node: Ecosystem = {
  name: "node",
  async checks(folder) {
    const { scripts } = await manifestOf(folder);
    const manager = await managerOf((await workspaceAbove(folder)) ?? folder);
    const first = (...names: string[]) => {
      const name = names.find((each) => isCheckScript(each, scripts));
      return name && scriptCommand(manager, name);
    };
    const test = first(...testScripts) ?? (await bareTestRunner(folder));
    const build = first("build");
    const buildsFirst =
      test && build && !buildsByItself(scripts) && (await testsNeedBuild(folder, await packagesOf(folder)));
    return {
      test: buildsFirst ? `${build} && ${test}` : test,
      lint: first("lint", "lint:check", "lint:ci"),
      types: first("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"),
      build,
    };
  },
  async suites(folder) {
    const { scripts } = await manifestOf(folder);
    const manager = await managerOf((await workspaceAbove(folder)) ?? folder);
    const chosen = testScripts.find((name) => isCheckScript(name, scripts));
    const ran = chosen ? [...reachedScripts(chosen, scripts).keys()].map((name) => scripts[name]) : [];
    const isSuite = (name: string) =>
      name === "test" ? !chosen : /^test[:-][\w:.-]+$/.test(name) && !testVariant.test(name);
    const refusalOf = (name: string): Suite["refusal"] => {
      const text = textOf(name, scripts);
      if (watchesOrRewrites(text)) return "restless";
      if (needsServices.test(`${name}\n${text}`)) return "needs_services";
      // A project that has a main script has said what its tests are.
      return name === chosen || chosen === undefined || chosen === "test:unit" ? null : "optional";
    };
    return Object.keys(scripts)
      .filter(
        (name) =>
          name === chosen || (isSuite(name) && !isPlaceholder(scripts[name]) && !ran.includes(scripts[name])),
      )
      .map((name) => ({ name, run: scriptCommand(manager, name), refusal: refusalOf(name) }));
  },
  async reaches(folder, inner) {
    const { scripts } = await manifestOf(folder);
    const text = textOf(testScripts.find((name) => isCheckScript(name, scripts)) ?? "", scripts);
    const manifest = posix.join(posix.relative(folder.path, inner.path), "package.json");
    return (
      runsEveryMember.test(text) &&
      !picksMembers.test(text) &&
      (await memberManifests(folder)).includes(manifest)
    );
  },
  async setup(folder) {
    if (!folder.has("package.json") || (await workspaceAbove(folder))) return null;
    const { dependencies, devDependencies, optionalDependencies, peerDependencies } =
      await manifestOf(folder);
    const needs = Object.keys({
      ...dependencies,
      ...devDependencies,
      ...optionalDependencies,
      ...peerDependencies,
    });
    const members = await memberManifests(folder);
    return {
      commands: needs.length + members.length > 0 ? [await installCommand(folder)] : [],
      manifests: [
        "package.json",
        ...members,
        ...lockfiles.map(([, file]) => file).filter(folder.has),
        ...folder.files.filter((path) => installInput.test(path)),
      ],
    };
  },
};

/** A missing or broken manifest declares nothing. */
async function manifestOf(folder: Folder): Promise<Manifest> {
  return manifestSchema.parse(table.parse(parseJson(await folder.read("package.json"))));
}

async function managerOf(folder: Folder): Promise<Manager> {
  const { packageManager } = await manifestOf(folder);
  const found =
    lockfiles.find(([manager]) => packageManager.startsWith(`${manager}@`)) ??
    lockfiles.find(([, file]) => folder.has(file));
  return found?.[0] ?? (folder.has("pnpm-workspace.yaml") ? "pnpm" : "npm");
}

async function installCommand(folder: Folder): Promise<string> {
  const manager = await managerOf(folder);
  const isLocked = lockfiles.some(([owner, file]) => owner === manager && folder.has(file));
  if (manager === "npm") return `npm ${isLocked ? "ci" : "install --no-package-lock"} --no-audit --no-fund`;
  const isModernYarn = manager === "yarn" && /^__metadata:/m.test(await folder.read("yarn.lock"));
  if (isModernYarn) return "yarn install --immutable";
  return `${manager} install ${isLocked ? "--frozen-lockfile" : "--no-lockfile"}`;
}

async function memberManifests(folder: Folder): Promise<string[]> {
  const pnpm = readYaml(await folder.read("pnpm-workspace.yaml"), workspacesSchema);
  const fromPnpm = pnpm.ok ? pnpm.value : [];
  const patterns = [...(await manifestOf(folder)).workspaces, ...fromPnpm].map(
    (pattern) => `${pattern.replace(/\/$/, "")}/package.json`,
  );
  const isMember = picomatch(
    patterns.filter((pattern) => !pattern.startsWith("!")),
    { ignore: patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1)) },
  );
  return folder.files.filter((path) => path.endsWith("/package.json") && isMember(path));
}

async function packagesOf(folder: Folder): Promise<Package[]> {
  const paths = [".", ...(await memberManifests(folder)).map(posix.dirname)];
  return Promise.all(
    paths.map(async (path) => {
      const { name, main, exports, scripts } = await manifestOf(folder.at(path));
      const entries = JSON.stringify([main, exports]);
      return { path, name, entries, testScript: scripts.test ?? "", buildScript: textOf("build", scripts) };
    }),
  );
}

/** Whether installing, or the test script itself, already builds. */
function buildsByItself({ prepare, pretest, test }: Manifest["scripts"]): boolean {
  return /\b(tsc(?! --noEmit)|build|compile|turbo|nx)(\s|$)/.test(
    [prepare, pretest, test?.replace(/--test .*/, "")].join("\n"),
  );
}

/** The repository's root, when it installs this folder as one of its workspaces. */
async function workspaceAbove(folder: Folder): Promise<Folder | null> {
  const root = ancestors(folder).at(-1);
  return root && (await memberManifests(root)).includes(`${folder.path}/package.json`) ? root : null;
}

function scriptCommand(manager: Manager, name: string): string {
  return name === "test" ? `${manager} test` : `${manager} run ${name}`;
}

function isCheckScript(name: string, scripts: Manifest["scripts"]): boolean {
  return !isPlaceholder(scripts[name]) && !watchesOrRewrites(textOf(name, scripts));
}

function isPlaceholder(script = ""): boolean {
  return /^$|no tests? specified|^echo\b[^&|;]*((&&|;)\s*exit \d)?$/i.test(script.trim());
}

/** Every line that running the script runs. */
function textOf(name: string, scripts: Manifest["scripts"]): string {
  return [...reachedScripts(name, scripts).values()].join("\n");
}

/** The script and those that it calls, each with its own lines and those of its hooks. */
function reachedScripts(name: string, scripts: Manifest["scripts"]): Map<string, string> {
  const linesOf = (each: string) =>
    [`pre${each}`, each, `post${each}`].map((part) => scripts[part] ?? "").join("\n");
  const reached = new Map([[name, linesOf(name)]]);
  for (const lines of reached.values()) {
    for (const called of calledScripts(lines, Object.keys(scripts))) reached.set(called, linesOf(called));
  }
  return reached;
}

function calledScripts(line: string, names: string[]): string[] {
  const calls = line.match(/\b(npm|pnpm|yarn|run-[sp]|npm-run-all)\b[^&|;\n]*/g) ?? [];
  const words = calls.flatMap((call) => call.split(/[\s"']+/)).map((word) => word.replace(/^npm:/, ""));
  const isCalled = picomatch(words.filter((word) => /^\w/.test(word)));
  return names.filter((name) => isCalled(name));
}

/** Tests for Node's own runner need no script. */
async function bareTestRunner(folder: Folder): Promise<string | undefined> {
  const isTest = (path: string) =>
    /^(tests?\/|src\/|lib\/)?([^/]+[._-])?test\.[cm]?js$|^test\/[^/]+\.[cm]?js$/.test(path);
  const samples = folder.files.filter((path) => isTest(path) && !isAuxiliary(path)).slice(0, 5);
  const texts = await Promise.all(samples.map(folder.read));
  return texts.some((text) => /["']node:test["']/.test(text)) ? "node --test" : undefined;
}

const outputFolders = ["dist", "build", "lib", "out"];
const testFile = /(^|\/)(tests?|__tests__|spec)\/.*\.[cm]?[jt]sx?$|[._-](test|spec)\.[cm]?[jt]sx?$/;
const relativeImport = /(?:from|import|require)\s*\(?["'](\.\.?(?:\/[^"']*)?)["']/g;
const sampledTests = 12;

/** The parts of a package.json that say where its code is. */
interface Package {
  /** Its folder; `.` for the project's own. */
  path: string;
  name: string;
  /** `main` and `exports`, as text. */
  entries: string;
  testScript: string;
  buildScript: string;
}

/** Whether the tests load files that a build makes: a clean checkout lacks those, or holds them from an older build. */
async function testsNeedBuild(folder: Folder, packages: Package[]): Promise<boolean> {
  const unbuilt = (await Promise.all(packages.map((each) => outputsOf(folder, each)))).flat();
  const isUnbuilt = (path: string) => unbuilt.some((output) => `${path}/`.startsWith(`${output}/`));
  const namesUnbuilt = (path: string, text: string) =>
    text.split(/[\s"']+/).some((word) => word !== "" && isUnbuilt(posix.join(path, word)));
  // A script such as `rm -rf dist && jest` names the folder without loading it.
  if (packages.some(({ path, testScript }) => namesUnbuilt(path, testScript.split("&&").at(-1) ?? "")))
    return true;

  const builtPackages = packages.filter(({ path, entries }) => namesUnbuilt(path, entries));
  const tests = folder.files.filter((path) => testFile.test(path) && !isAuxiliary(path));
  for (const test of tests.slice(0, sampledTests)) {
    const text = await folder.read(test);
    const imports = [...text.matchAll(relativeImport)].map(([, path = ""]) =>
      posix.join(test, "..", path).replace(/\/$/, ""),
    );
    const loads = ({ path, name }: Package) =>
      imports.includes(path) || text.includes(`from "${name}"`) || text.includes(`from '${name}'`);
    if (imports.some(isUnbuilt) || builtPackages.some(loads)) return true;
  }
  // Workspaces load each other by their entries.
  return builtPackages.some(({ path }) => path !== ".");
}

/** A tracked `lib`, `build` or `out` may be source, so it counts only where the build says that it writes there. */
async function outputsOf(folder: Folder, { path, buildScript }: Package): Promise<string[]> {
  const home = folder.at(path);
  const settings = `${buildScript}\n${/\btsc\b/.test(buildScript) ? await home.read("tsconfig.json") : ""}`;
  const targets = settings.matchAll(/(?:\s-[do]|out-?(?:dir|file)"?|>)[\s=:"']+(?:\.\/)?([\w.-]+)/gi);
  const written = ["dist", ...[...targets].map(([, name]) => name)];
  return outputFolders
    .filter((name) => written.includes(name) || !home.files.some((file) => file.startsWith(`${name}/`)))
    .map((name) => posix.join(path, name));
}
