import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { isObject } from "../../platform/jsonl.ts";
import { nextOutsideBrackets, replaceSpans, type Span, skeletonOf } from "./code.ts";
import { nameOf } from "./paths.ts";

type Restore = (before: string, after: string, scripts: string[]) => Promise<string>;

interface Syntax {
  parse(text: string): unknown;
  stringify(value: unknown): string;
}

const json = async (): Promise<Syntax> => ({
  parse: JSON.parse,
  stringify: (value) => `${JSON.stringify(value, null, 2)}\n`,
});
const toml = (): Promise<Syntax> => import("smol-toml");

const manifests = new Map<string, Restore>([
  ["package.json", byKeys(json, packageKeys)],
  ["pyproject.toml", byKeys(toml, pyprojectKeys)],
  ["Cargo.toml", byKeys(toml, cargoKeys)],
  ["setup.cfg", byBlocks(setupCfgBlocks)],
  ["go.mod", byBlocks(goModBlocks)],
  ["pom.xml", byBlocks(pomBlocks)],
  ["build.gradle", byBlocks(gradleBlocks)],
  ["build.gradle.kts", byBlocks(gradleBlocks)],
  ["settings.gradle", byBlocks(gradleBlocks)],
  ["settings.gradle.kts", byBlocks(gradleBlocks)],
  ["CMakeLists.txt", byBlocks(cmakeBlocks)],
  ["meson.build", byBlocks(mesonBlocks)],
  ["gradle.properties", byBlocks(gradlePropertiesBlocks)],
]);

export function isManifest(path: string): boolean {
  return manifests.has(nameOf(path));
}

/**
 * The candidate's manifest with the base's guarded keys: `after` itself when none of them changed, and
 * `before` when they cannot be told from the rest. `scripts` are those that checks call in a `package.json`.
 */
export async function restoreGuardedKeys(
  { path, before, after }: { path: string; before: string; after: string },
  scripts: string[] = [],
): Promise<string> {
  const restore = manifests.get(nameOf(path));
  // Only the parsers throw, and a manifest that does not parse is guarded as a whole.
  return restore ? restore(before, after, scripts).catch(() => before) : after;
}

/** Each string value with the keys above it. In broken JSON, those that can still be made out. */
export async function jsonStrings(text: string): Promise<{ keys: string[]; value: string }[]> {
  if (text === "") return [];
  const { visit } = await import("jsonc-parser");
  const found: { keys: string[]; value: string }[] = [];
  visit(text, {
    onLiteralValue(value: unknown, _offset, _length, _line, _column, path) {
      if (typeof value === "string")
        found.push({ keys: path().filter((key) => typeof key === "string"), value });
    },
  });
  return found;
}

function byKeys(
  load: () => Promise<Syntax>,
  changedKeys: (before: Table, after: Table, scripts: string[]) => Key[],
): Restore {
  return async (before, after, scripts) => {
    const { parse, stringify } = await load();
    const [old, current] = [before, after].map((text) => (text === "" ? {} : parse(text)));
    if (!isObject(old) || !isObject(current)) return before;
    const keys = changedKeys(old, current, scripts);
    if (keys.length === 0) return after;
    const restored = keys.reduce<unknown>((table, key) => withValue(table, key, valueAt(old, key)), current);
    return after === "" || isDeepStrictEqual(restored, old) ? before : stringify(restored);
  };
}

function byBlocks(find: (text: string) => Block[] | Promise<Block[]>): Restore {
  return async (before, after) => {
    const read = async (text: string) =>
      (await find(text)).map((block) => ({ ...block, text: text.slice(block.start, block.end) }));
    const [old, current] = await Promise.all([read(before), read(after)]);
    const content = (blocks: typeof old) =>
      blocks.map(({ place, text }) => place + text.replace(/\s/g, "")).sort();
    if (isDeepStrictEqual(content(old), content(current))) return after;
    const replacements = current.map((block) => {
      const index = old.findIndex(({ place }) => place === block.place);
      return { ...block, text: index < 0 ? "" : (old.splice(index, 1)[0]?.text ?? "") };
    });
    // A block that the candidate dropped has no place to go back to.
    return old.length > 0 ? before : replaceSpans(after, replacements);
  };
}

/** The scripts of a package.json that installing runs. */
export const installScripts = [
  "preinstall",
  "install",
  "postinstall",
  "prepublish",
  "preprepare",
  "prepare",
  "postprepare",
];

/** A place in a parsed manifest, such as `["scripts", "test"]`. */
type Key = string[];
type Table = Record<string, unknown>;

/** The keys of a package.json that only tools for testing and linting read. */
export const nodeCheckers = "jest mocha ava tap vitest c8 nyc eslintConfig eslintIgnore prettier standard xo";
const nodeRunners = `${nodeCheckers} babel wireit config`;
export const pythonRunners = "pytest coverage tox nox mypy pyright ruff pylint flake8 black isort ty poe";
const redirect = /^(file:|link:|portal:|patch:|npm:|git[+:]|github:|https?:|[./~]+\/|[\w.-]+\/[\w.-]+(#|$))/;
const nodeTestTool = /^(@(jest|vitest)\/.*|jest(-.*)?|vitest|mocha|chai|expect|assert|tape?|ava|should)$/;

function valueAt(value: unknown, key: Key): unknown {
  return key.reduce(
    (inner, name) => (isObject(inner) && Object.hasOwn(inner, name) ? inner[name] : undefined),
    value,
  );
}

/** A copy with `value` at `key`. Undefined removes it. */
function withValue(table: unknown, [name, ...rest]: Key, value: unknown): unknown {
  if (name === undefined) return value;
  const inner = withValue(valueAt(table, [name]), rest, value);
  const entries = Object.entries({ ...(isObject(table) && table), [name]: inner });
  return Object.fromEntries(entries.filter(([, entry]) => entry !== undefined));
}

/** `scripts` are the names that checks call in this package. */
function packageKeys(before: Table, after: Table, scripts: string[]): Key[] {
  return differing(before, after, [
    ...[...new Set([...scripts, ...installScripts])].map((name) => ["scripts", name]),
    ...nodeRunners.split(" ").map((name) => [name]),
    ["pnpm", "patchedDependencies"],
    ...redirectedPackages(before, after),
  ]);
}

function pyprojectKeys(before: Table, after: Table): Key[] {
  return differing(before, after, [
    ...pythonRunners.split(" ").map((name) => ["tool", name]),
    ["tool", "hatch", "envs"],
    ["tool", "pdm", "scripts"],
    ["tool", "uv", "sources"],
    ["project", "entry-points", "pytest11"],
    ["tool", "poetry", "plugins", "pytest11"],
  ]);
}

function cargoKeys(before: Table, after: Table): Key[] {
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
  return isObject(section) ? Object.keys(section).map((name) => [...key, name]) : [];
}

function differing(before: Table, after: Table, keys: Key[]): Key[] {
  return keys.filter((key) => !isDeepStrictEqual(valueAt(before, key), valueAt(after, key)));
}

/** A guarded part of a manifest that is edited as text. `place` pairs it with its other version. */
interface Block extends Span {
  place: string;
}

const gradleSetting =
  /^[ \t]*((?:tasks\.)?(?:test|check)\s*[{.]|testing\s*\{|sourceSets\b|gradle\.(?:startParameter|taskGraph)|tasks\b[^{\n]*\b(?:[tT]est|check)\b)/gm;
const mavenSetting =
  /\/(properties\/(skip(Tests|ITs)?|test|groups|excludedGroups|argLine|testFailureIgnore|(maven\.test|surefire|failsafe)\.[^/]+)|testSourceDirectory|testResources|testExcludes|testIncludes)$/;

function goModBlocks(text: string): Block[] {
  return matching(text, /^[ \t]*(replace|ignore)\s*(?:\([^)]*\)|.*)/gm);
}

function setupCfgBlocks(text: string): Block[] {
  return matching(
    text,
    /^\[((?:tool:pytest|flake8|mypy|coverage:|tox:|testenv|pycodestyle)[^\]]*)\].*(?:\n(?!\[).*)*/gm,
  );
}

function gradlePropertiesBlocks(text: string): Block[] {
  return matching(text, /^[ \t]*((?:systemProp\.)?(?:junit|test|skipTests)[\w.]*).*/gm);
}

function gradleBlocks(text: string): Block[] {
  const masked = skeletonOf(text, "build.gradle");
  const blocks: Block[] = [];
  for (const { index: start, 1: place = "" } of text.matchAll(gradleSetting)) {
    const isCode = /^[ \t]*\w/.test(masked.slice(start, text.indexOf(place, start) + 1));
    if (!isCode || start < (blocks.at(-1)?.end ?? 0)) continue;
    blocks.push({ start, end: nextOutsideBrackets(masked, start, "\n"), place: place.replace(/\s/g, "") });
  }
  return blocks;
}

const aboutTests = /(?<![a-z])(unit|[cg])?test|[a-z]Test|(?<![A-Z])C?TEST|\bTest/;
const cmakeCommand =
  /^[ \t]*(\w+)[ \t]*\(\s*(?:NAME\s+)?([^\s()]*)(?:"(?:\\.|[^"\\])*"|\([^()]*\)|[^()"])*\)/gm;
const cmakeStructure = /^((end|else)?if|else|(end)?(foreach|while|function|macro)|project)$/i;

/** The commands that speak of tests, or of a program that is built from them. */
function cmakeBlocks(text: string): Block[] {
  const masked = text.replace(/"(?:\\.|[^"\\])*"|#.*/g, (part) =>
    part[0] === "#" ? " ".repeat(part.length) : part,
  );
  const commands = [...masked.matchAll(cmakeCommand)].filter(([, name = ""]) => !cmakeStructure.test(name));
  const programs = commands.flatMap(([all, name, target]) =>
    name?.toLowerCase() === "add_executable" && aboutTests.test(all) ? [target] : [],
  );
  return commands
    .filter(([all, , target]) => aboutTests.test(all) || programs.includes(target))
    .map(({ index, 0: all, 1: name, 2: target }) => ({
      start: index,
      end: index + all.length,
      place: `${name} ${target}`,
    }));
}

/** The statements that speak of tests. */
function mesonBlocks(text: string): Block[] {
  const masked = text.replace(/'(?:\\.|[^'\\\n])*'|#.*/g, (part) => " ".repeat(part.length));
  const blocks: Block[] = [];
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = nextOutsideBrackets(masked, start, "\n");
    const statement = text.slice(start, end);
    const place = /^\s*(?!project\b)(\w+\s*(\+?=|\(\s*'[^']*'|\())/.exec(statement)?.[1];
    if (place && aboutTests.test(statement)) blocks.push({ start, end, place: place.replace(/\s/g, "") });
  }
  return blocks;
}

/** Throws when the text is not XML. */
async function pomBlocks(text: string): Promise<Block[]> {
  if (text === "") return [];
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser();
  const open: { name: string; start: number }[] = [];
  let blocks: Block[] = [];
  let pluginParts: Block[] = [];
  parser.on("opentag", ({ name }) => open.push({ name, start: text.lastIndexOf("<", parser.position - 1) }));
  parser.on("closetag", () => {
    const place = open.map(({ name }) => `/${name}`).join("");
    const block = { place, start: open.pop()?.start ?? 0, end: parser.position };
    if (mavenSetting.test(place)) blocks.push(block);
    if (/\/plugin\/(configuration|executions)$/.test(place)) pluginParts.push(block);
    if (!place.endsWith("/plugin")) return;
    if (/>\s*maven-(surefire|failsafe)-plugin\s*</.test(text.slice(block.start, block.end))) {
      blocks = [...blocks.filter(({ start }) => start < block.start), ...pluginParts];
    }
    pluginParts = [];
  });
  parser.write(text).close();
  return blocks;
}

function matching(text: string, pattern: RegExp): Block[] {
  return [...text.matchAll(pattern)].map(({ index, 0: all, 1: place = "" }) => ({
    start: index,
    end: index + all.length,
    place,
  }));
}

/** Each locked package with where it comes from, which is empty for the registry. Throws when it cannot be read. */
type ReadLock = (text: string) => Promise<[name: string, source: string][]>;

/** npm installs from a lockfile with conflict marks, so it is read leniently. */
const npm: ReadLock = async (text) =>
  (await jsonStrings(text)).flatMap(({ keys: [, folder = "", field], value }) => {
    const name = /^(?:.*\/)?node_modules\/(.+)/.exec(folder)?.[1];
    return name ? [[name, field === "resolved" ? value : ""]] : [];
  });

/** Yarn 1 has a format of its own, which is not YAML. */
const yarn: ReadLock = async (text) =>
  text
    .split(/^(?=\S)/m)
    .map((entry) => [
      /^"?(@?[^@\s"]+)@/.exec(entry)?.[1] ?? "",
      /^ {2}(?:resolved|resolution:) "?([^"\r\n]*)/m.exec(entry)?.[1] ?? "",
    ]);

const pnpm: ReadLock = async (text) => {
  const { parseAllDocuments } = await import("yaml");
  return parseAllDocuments(text.replace(/^[<=>|]{7}.*/gm, ""), { uniqueKeys: false }).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    const lock: Table = { packages: valueAt(document.toJS(), ["packages"]) };
    return keysUnder(lock, ["packages"]).map((key): [string, string] => [
      /^\/?(@?[^@]*)/.exec(key[1] ?? "")?.[1] ?? "",
      firstText(valueAt(lock, [...key, "resolution"]), "tarball directory repo"),
    ]);
  });
};

/** An entry lies under its path among the packages. It starts with what it resolves to, and then any other registry. */
const bun: ReadLock = async (text) => {
  const { parse } = await import("jsonc-parser");
  const packages = z.record(z.string(), z.tuple([z.string()], z.unknown())).default({});
  return Object.entries(packages.parse(valueAt(parse(text), ["packages"]))).map(([path, [resolved, url]]) => {
    const name = /(@[^/]+\/)?[^/]+$/.exec(path)?.[0] ?? path;
    const source = resolved.replace(/@\d[\w.+-]*$/, "");
    return [name, source === name && typeof url === "string" ? url : source];
  });
};

const python: ReadLock = async (text) => {
  const packages = z.array(z.object({ name: z.string(), source: z.unknown().optional() })).default([]);
  return packages
    .parse(valueAt((await toml()).parse(text), ["package"]))
    .map(({ name, source }) => [name, firstText(source, "registry url git path directory editable virtual")]);
};

function firstText(table: unknown, keys: string): string {
  return String(
    keys
      .split(" ")
      .map((key) => valueAt(table, [key]))
      .find(Boolean) ?? "",
  );
}

const formats = new Map(
  Object.entries({
    "package-lock.json": npm,
    "npm-shrinkwrap.json": npm,
    "yarn.lock": yarn,
    "pnpm-lock.yaml": pnpm,
    "bun.lock": bun,
    "uv.lock": python,
    "poetry.lock": python,
  }),
);

export function namesSources(path: string): boolean {
  return formats.has(nameOf(path));
}

/** Whether a package that the base locks now comes from somewhere else. A new version or package is no redirect. */
export async function redirectsPackage({
  path,
  before,
  after,
}: Record<"path" | "before" | "after", string>): Promise<boolean> {
  const read = formats.get(nameOf(path));
  // YAML takes a second a megabyte, and most of these files name no source at all.
  if (read === pnpm && !/\b(tarball|directory|repo)["']?\s*:|\\/.test(after)) return false;
  const old = new Map<string, string[]>();
  for (const [name, source] of (await read?.(before).catch(() => [])) ?? [])
    old.set(name, [...(old.get(name) ?? []), originOf(name, source)]);
  if (!read || old.size === 0) return false;
  const isNew = (name: string, origin: string) => origin !== "" && old.get(name)?.includes(origin) === false;
  // A lockfile that no longer parses could say anything.
  return read(after).then(
    (locked) => locked.some(([name, source]) => isNew(name, originOf(name, source))),
    () => true,
  );
}

/** A source without its version. Empty for the package of that name in the public registry. */
function originOf(name: string, source: string): string {
  const origin = source.replace(/(\/-\/|[#?]|(?<=@npm:)\d).*/, "");
  const usual = [
    `https://registry.npmjs.org/${name}`,
    `https://registry.yarnpkg.com/${name}`,
    `${name}@npm:`,
  ];
  return usual.includes(origin) ? "" : origin;
}
