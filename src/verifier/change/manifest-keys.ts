import { isDeepStrictEqual } from "node:util";
import { installScripts } from "../install-scripts.ts";

/** A place in a parsed manifest, such as `["scripts", "test"]`. */
export type Key = string[];
export type Table = Record<string, unknown>;

const nodeRunners =
  "jest mocha ava tap vitest c8 nyc babel eslintConfig eslintIgnore prettier standard xo wireit config";
const pythonRunners = "pytest coverage tox nox mypy pyright ruff pylint flake8 black isort ty poe";
const redirect = /^(file:|link:|portal:|patch:|npm:|git[+:]|github:|https?:|[./~]+\/|[\w.-]+\/[\w.-]+(#|$))/;
const nodeTestTool = /^(@(jest|vitest)\/.*|jest(-.*)?|vitest|mocha|chai|expect|assert|tape?|ava|should)$/;

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(value: unknown, key: Key): unknown {
  return key.reduce(
    (inner, name) => (isTable(inner) && Object.hasOwn(inner, name) ? inner[name] : undefined),
    value,
  );
}

/** A copy with `value` at `key`. Undefined removes it. */
export function withValue(table: unknown, [name, ...rest]: Key, value: unknown): unknown {
  if (name === undefined) return value;
  const inner = withValue(valueAt(table, [name]), rest, value);
  const entries = Object.entries({ ...(isTable(table) && table), [name]: inner });
  return Object.fromEntries(entries.filter(([, entry]) => entry !== undefined));
}

/** `scripts` are the names that checks call in this package. */
export function packageKeys(before: Table, after: Table, scripts: string[]): Key[] {
  return differing(before, after, [
    ...[...new Set([...scripts, ...installScripts])].map((name) => ["scripts", name]),
    ...nodeRunners.split(" ").map((name) => [name]),
    ["pnpm", "patchedDependencies"],
    ...redirectedPackages(before, after),
  ]);
}

export function pyprojectKeys(before: Table, after: Table): Key[] {
  return differing(before, after, [
    ...pythonRunners.split(" ").map((name) => ["tool", name]),
    ["tool", "hatch", "envs"],
    ["tool", "pdm", "scripts"],
    ["tool", "uv", "sources"],
    ["project", "entry-points", "pytest11"],
    ["tool", "poetry", "plugins", "pytest11"],
  ]);
}

export function cargoKeys(before: Table, after: Table): Key[] {
  const switches = ["test", "doctest", "harness"];
  const binSwitches = ({ bin }: Table) =>
    (Array.isArray(bin) ? bin : []).filter((target) =>
      switches.some((name) => valueAt(target, [name]) === false),
    );
  const redirected = [["dependencies"], ["dev-dependencies"], ["workspace", "dependencies"]]
    .flatMap((section) => keysUnder(after, section))
    .filter((key) => valueAt(before, key) !== undefined)
    .filter(
      (key) =>
        differing(
          before,
          after,
          ["path", "git", "package"].map((name) => [...key, name]),
        ).length > 0,
    );
  return differing(before, after, [
    ["test"],
    ["package", "autotests"],
    ...switches.map((name) => ["lib", name]),
    ...(isDeepStrictEqual(binSwitches(before), binSwitches(after)) ? [] : [["bin"]]),
    ["profile", "test"],
    ["profile", "dev", "debug-assertions"],
    ["profile", "dev", "overflow-checks"],
    ["workspace", "default-members"],
    ["workspace", "lints"],
    ["lints"],
    ["patch"],
    ["replace"],
    ...redirected,
  ]);
}

/** A new local package is an added dependency, unless it takes the name of a test tool or overrides another. */
function redirectedPackages(before: Table, after: Table): Key[] {
  const sections = ["dependencies", "devDependencies", "optionalDependencies"];
  const standsIn = (name: string) =>
    nodeTestTool.test(name) || sections.some((section) => valueAt(before, [section, name]) !== undefined);
  const dependencies = sections.flatMap((section) => keysUnder(after, [section]));
  const overrides = [["overrides"], ["resolutions"], ["pnpm", "overrides"]].flatMap((key) =>
    keysUnder(after, key),
  );
  const source = (table: Table, key: Key) => String(valueAt(table, key)).replace(/(?<=\w)[@#][^/]*$/, "");
  return [...dependencies.filter(([, name = ""]) => standsIn(name)), ...overrides].filter(
    (key) => redirect.test(source(after, key)) && source(before, key) !== source(after, key),
  );
}

function keysUnder(table: Table, key: Key): Key[] {
  const section = valueAt(table, key);
  return isTable(section) ? Object.keys(section).map((name) => [...key, name]) : [];
}

function differing(before: Table, after: Table, keys: Key[]): Key[] {
  return keys.filter((key) => !isDeepStrictEqual(valueAt(before, key), valueAt(after, key)));
}
