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
  managerNames,
  type PackageManager,
  type Suite,
  watchesOrRewrites,
} from "./ecosystem.ts";
import {
  commandsIn,
  mixedSteps,
  reachedScripts,
  runBy,
  type Step,
  scriptCommand,
  testSteps,
  textOf,
} from "./package-scripts.ts";

const table = z.record(z.string(), z.unknown()).catch({});
const globs = z.array(z.string());
const workspacesSchema = z
  .union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)])
  .catch([]);
const manifestSchema = z.object({
  name: z.string().catch(""),
  version: z.string().catch(""),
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
type Manager = PackageManager["name"];

const lockfiles: [Manager, string][] = [
  ["pnpm", "pnpm-lock.yaml"],
  ["yarn", "yarn.lock"],
  ["npm", "package-lock.json"],
  ["npm", "npm-shrinkwrap.json"],
  ["bun", "bun.lock"],
  ["bun", "bun.lockb"],
];
const installInput =
  /^(\.npmrc|bunfig\.toml|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|pnpm-workspace\.yaml|patches\/.+|.+\.prisma|\.yarn\/(patches|releases|plugins)\/.+)$/;

const testScripts = ["test", "test:ci", "test:run", "test:unit"];
const styleScripts = {
  lint: ["lint", "lint:check", "lint:ci"],
  types: ["typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"],
};
const testCommand = /^(.* && )?(npm|pnpm|yarn|bun(?= run))(?: run)? (test[\w:]*)$/;
/** The same tests run another way, or no tests at all. */
const testVariant =
  /[:-](ci|run|all|only|watch|dev|debug|inspect|ui|cov|cover|coverage|report|verbose|update|snapshots?|types?|lint|setup|build|clean)\b/;
const needsServices =
  /\b(e2e|browser|playwright|cypress|karma|wdio|nightwatch|testcafe|detox|docker|live|prod|production|staging|deploy|smoke|bench|perf|load)\b/i;
const runsEveryMember =
  /\b(turbo|nx|lerna)\b|\s(--workspaces|-ws|--recursive)\b|\bpnpm\b[^&|;\n]* -r\b|\byarn workspaces\b|\bbun\b[^&|;\n]* --filter[= ]["']?\*/;
const picksMembers = /\s(--(filter(?![= ]["']?\*["']?\s)|scope|ignore|projects|include|exclude)|-F)\b/;

export const node: Ecosystem = {
  name: "node",
  async checks(folder) {
    const { scripts } = await manifestOf(folder);
    const manager = await managerOf((await workspaceAbove(folder)) ?? folder);
    const find = (names: string[]) => names.find((each) => isCheckScript(each, scripts));
    const first = (...names: string[]) => {
      const name = find(names);
      return name && scriptCommand(manager, name);
    };
    const steps = mixedSteps(find(testScripts) ?? "", scripts);
    const aside = (kind: keyof typeof styleScripts) =>
      withSteps(
        manager,
        scripts,
        find(styleScripts[kind]),
        steps.filter((step) => step.kind === kind),
      );
    const test = first(...testScripts) ?? (await bareTestRunner(folder));
    const build = first("build");
    const buildsFirst =
      test && build && !buildsByItself(scripts) && (await testsNeedBuild(folder, await packagesOf(folder)));
    return {
      test: buildsFirst ? `${build} && ${test}` : test,
      lint: aside("lint"),
      types: aside("types"),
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
      managers: await managersOf(folder),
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
    managerNames.find((name) => packageManager.startsWith(`${name}@`)) ??
    lockfiles.find(([, file]) => folder.has(file))?.[0];
  return found ?? (folder.has("pnpm-workspace.yaml") ? "pnpm" : folder.has("bunfig.toml") ? "bun" : "npm");
}

const pin = /^\w+@v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)(?:\+(sha(?:1|224|256|384|512))\.([\da-f]+))?/;

/** The project's manager, unless any npm will do, and Bun where only the tests need it. */
async function managersOf(folder: Folder): Promise<PackageManager[]> {
  const { packageManager, scripts } = await manifestOf(folder);
  const name = await managerOf(folder);
  const [, version, algorithm, hex] =
    (packageManager.startsWith(`${name}@`) && pin.exec(packageManager)) || [];
  const managers: PackageManager[] = [];
  if (version)
    managers.push({ name, version, pinned: true, ...(algorithm && hex && { hash: { algorithm, hex } }) });
  else if (name !== "npm")
    managers.push({ name, version: await lockfileReader(folder, name), pinned: false });
  const testsNeedBun = scripts.test
    ? /(^|\s)bunx? /.test(textOf("test", scripts))
    : await hasBunTests(folder);
  if (name !== "bun" && testsNeedBun) managers.push({ name: "bun", version: "1", pinned: false });
  return managers;
}

/** The major version that installs from the folder's lockfile without rewriting it. */
async function lockfileReader(folder: Folder, manager: Manager): Promise<string> {
  if (manager === "pnpm") {
    const format = Number(
      /^lockfileVersion: ['"]?([\d.]+)/m.exec(await folder.read("pnpm-lock.yaml"))?.[1] ?? 9,
    );
    return format >= 7 ? "10" : format >= 6 ? "8" : format >= 5.4 ? "7" : "6";
  }
  const format =
    manager === "yarn" && /^__metadata:\s+version: (\d+)/m.exec(await folder.read("yarn.lock"))?.[1];
  if (!format) return "1";
  return Number(format) >= 7 ? "4" : Number(format) >= 5 ? "3" : "2";
}

async function installCommand(folder: Folder): Promise<string> {
  const manager = await managerOf(folder);
  const isLocked = lockfiles.some(([owner, file]) => owner === manager && folder.has(file));
  if (manager === "npm") return `npm ${isLocked ? "ci" : "install --no-package-lock"} --no-audit --no-fund`;
  const isModernYarn = manager === "yarn" && /^__metadata:/m.test(await folder.read("yarn.lock"));
  if (isModernYarn) return "yarn install --immutable";
  return `${manager} install ${isLocked ? "--frozen-lockfile" : manager === "bun" ? "--no-save" : "--no-lockfile"}`;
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

/** The package's own script of a kind, and the steps of that kind in its test script that this leaves out. */
function withSteps(manager: Manager, scripts: Manifest["scripts"], own: string | undefined, steps: Step[]) {
  const isCovered = runBy(own ? scriptCommand(manager, own) : "", scripts);
  const others = steps.filter((step) => !isCovered(step)).map((step) => stepCommand(manager, step));
  return [...(own ? [scriptCommand(manager, own)] : []), ...others].join(" && ") || undefined;
}

function stepCommand(manager: Manager, { line, script }: Step): string {
  if (script) return scriptCommand(manager, script);
  const launcher = { npm: "npx --no-install", pnpm: "pnpm exec", yarn: "yarn run", bun: "bun run" }[manager];
  return /^(npx|bunx|pnpm) /.test(line) ? line : `${launcher} ${line}`;
}

/**
 * A detected lint or types command without the steps that this manifest no longer has. They come back with the base's
 * scripts, so dropping one is judged as any other change to the script that one of the `tests` commands calls.
 */
export function stepsStillThere(command: string, manifest: string, tests: string[]): string {
  const [, , name, script] = tests.map((test) => testCommand.exec(test)).find(Boolean) ?? [];
  const manager = managerNames.find((each) => each === name);
  if (!manager || !script || !testScripts.includes(script)) return command;
  const { scripts } = manifestSchema.parse(table.parse(parseJson(manifest)));
  const own = Object.values(styleScripts)
    .flat()
    .filter((each) => scripts[each]);
  const present = [
    ...own.map((each) => scriptCommand(manager, each)),
    ...mixedSteps(script, scripts).map((step) => stepCommand(manager, step)),
  ];
  const parts = commandsIn(command);
  const kept = parts.filter((part) => present.includes(part) || !/^(np[mx]|pnpm|yarn|bunx?) /.test(part));
  return kept.length === parts.length ? command : kept.join(" && ") || "exit 0";
}

/**
 * A detected test command without its script's audits, and without the lint and type steps that the `others` commands
 * run, by the manifest of the tree that it runs on. Any other such step goes last, where it stops no test.
 * With `others` null, only the tests run, and never through the package manager, which is slow to start.
 * `variables` are those that the package manager would have set. Null when the script is best run as it is.
 */
export function testsAlone(
  command: string,
  manifest: string,
  others: string[] | null,
): { line: string; variables: Record<string, string> } | null {
  const [, before, , script] = testCommand.exec(command) ?? [];
  const { name, version, scripts } = manifestSchema.parse(table.parse(parseJson(manifest)));
  if (!script || (others && !testScripts.includes(script))) return null;
  const steps = others ? mixedSteps(script, scripts) : testSteps(script, scripts);
  if (steps.length === 0) return null;
  const isCovered = runBy(others?.join(" && ") ?? "", scripts);
  const uncovered = steps.filter(
    (step) => (step.kind === "lint" || step.kind === "types") && !isCovered(step),
  );
  const lines = [...steps.filter(({ kind }) => kind === "test"), ...uncovered].map(({ line }) => line);
  const variables = { npm_lifecycle_event: script, npm_package_name: name, npm_package_version: version };
  return { line: (before ?? "") + lines.join(" && "), variables };
}

function isCheckScript(name: string, scripts: Manifest["scripts"]): boolean {
  return !isPlaceholder(scripts[name]) && !watchesOrRewrites(textOf(name, scripts));
}

function isPlaceholder(script = ""): boolean {
  return /^$|no tests? specified|^echo\b[^&|;]*((&&|;)\s*exit \d)?$/i.test(script.trim());
}

/** Tests for Node's own runner, or Bun's, need no script. */
async function bareTestRunner(folder: Folder): Promise<string | undefined> {
  if (await hasBunTests(folder)) return "bun test";
  const isTest = (path: string) =>
    /^(tests?\/|src\/|lib\/)?([^/]+[._-])?test\.[cm]?js$|^test\/[^/]+\.[cm]?js$/.test(path);
  const samples = folder.files.filter((path) => isTest(path) && !isAuxiliary(path)).slice(0, 5);
  const texts = await Promise.all(samples.map(folder.read));
  return texts.some((text) => /["']node:test["']/.test(text)) ? "node --test" : undefined;
}

async function hasBunTests(folder: Folder): Promise<boolean> {
  if (!folder.has("package.json")) return false;
  const samples = folder.files.filter(
    (path) => /[._](test|spec)\.[cm]?[jt]sx?$/.test(path) && !isAuxiliary(path),
  );
  const texts = await Promise.all(samples.slice(0, 3).map(folder.read));
  return texts.some((text) => /["']bun:test["']/.test(text));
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
