import { isDeepStrictEqual } from "node:util";
import { replaceSpans } from "./code.ts";
import {
  type Block,
  goModBlocks,
  gradleBlocks,
  gradlePropertiesBlocks,
  pomBlocks,
  setupCfgBlocks,
} from "./manifest-blocks.ts";
import {
  cargoKeys,
  isTable,
  type Key,
  packageKeys,
  pyprojectKeys,
  type Table,
  valueAt,
  withValue,
} from "./manifest-keys.ts";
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

function byKeys(
  load: () => Promise<Syntax>,
  changedKeys: (before: Table, after: Table, scripts: string[]) => Key[],
): Restore {
  return async (before, after, scripts) => {
    const { parse, stringify } = await load();
    const [old, current] = [before, after].map((text) => (text === "" ? {} : parse(text)));
    if (!isTable(old) || !isTable(current)) return before;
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
