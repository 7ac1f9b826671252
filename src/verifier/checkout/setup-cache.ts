import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { thisMachine } from "../../contract/detect.ts";
import { quote } from "../../contract/ecosystems/ecosystem.ts";
import { digest } from "../../platform/digest.ts";
import { unlessMissing } from "../../platform/files.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { isLeased, withLease } from "../../platform/lease.ts";
import { decodeUtf8 } from "../../platform/text.ts";
import { installScripts } from "../change/manifests.ts";
import { managersFolder, type Workbench } from "../workbench.ts";
import { type Installed, writtenSince } from "./mirror.ts";
import { pythonOutput } from "./python-builds.ts";
import type { Recipe } from "./recipe.ts";
import { readCached, remove, writeCached } from "./slot.ts";

const entrySchema = z.object({
  version: z.literal(1),
  id: z.string(),
  origin: z.string(),
  paths: z.array(z.string()),
  /** It holds only dependencies. These lines make the rest from a tree's sources. */
  rebuild: z.object({ lines: z.array(z.string()), makesFiles: z.boolean() }).optional(),
  /** It holds what those lines made, over the dependencies of this id. */
  over: z.string().optional(),
});
type Entry = z.infer<typeof entrySchema>;
const keptEntries = 6;

/** A pristine copy of what setup made. `id` differs each time that setup runs. */
export type StoredSetup = Installed & Entry;

export interface SetupCache {
  /** All that setup makes for the recipe's tree, in layers. */
  find(): StoredSetup[] | null;
  findDependencies(): StoredSetup | null;
  /** Moves `paths` out of the checkout. What was made from the project's sources serves only trees with those sources. */
  store(checkout: string, paths: string[]): Promise<StoredSetup[]>;
  storeBuilt(checkout: string, paths: string[], dependencies: StoredSetup): StoredSetup;
}

/** Holds the recipe's part of the cache, so that two checkouts never run the same setup at once. */
export function withSetupCache<T>(
  { repository, signal }: Workbench,
  recipe: Recipe,
  work: (cache: SetupCache) => Promise<T>,
): Promise<T> {
  const { setupKey, tree, sources } = recipe;
  const home = join(repository.cacheDir, "setups");
  const shared = join(home, setupKey);
  const ofTree = join(home, `${setupKey}-${digest(tree, 12)}`);
  const ofSources = join(home, `${setupKey}-${digest(sources ?? tree, 12)}`);
  function write(
    folder: string,
    checkout: string,
    fields: Pick<Entry, "paths" | "rebuild" | "over">,
  ): StoredSetup {
    const from = join(folder, "files");
    prune(home, setupKey);
    removeEntry(folder);
    for (const path of fields.paths) {
      mkdirSync(dirname(join(from, path)), { recursive: true });
      renameSync(join(checkout, path), join(from, path));
    }
    // Written last: an entry without it is half done, and is never used.
    const entry: Entry = { version: 1, id: crypto.randomUUID(), origin: checkout, ...fields };
    writeCached(join(folder, "entry.json"), entry);
    return { ...entry, from };
  }
  const cache: SetupCache = {
    find() {
      const common = readEntry(shared);
      if (common && !common.rebuild) return [common];
      const own = readEntry(ofTree) ?? readEntry(ofSources);
      if (!own?.over) return own && [own];
      return own.over === common?.id ? [common, own] : null;
    },
    findDependencies: () => readEntry(shared),
    async store(checkout, paths) {
      const manifests = [...new Set([...recipe.manifests, "package.json"])];
      const packages = manifests.filter((path) => basename(path) === "package.json");
      const scripts = packages.flatMap((path) => ownScripts(checkout, path));
      const python = pythonOutput(
        checkout,
        paths.filter((path) => !isDependency(path)),
      );
      const copies = python === "copies" || copiesPackages(checkout, packages);
      const builds = python === "built" || paths.some((path) => compiledModule.test(path));
      if (!copies && scripts.length === 0) {
        const ofBuild = python === "built" ? ofSources : ofTree;
        return [write(builds ? ofBuild : shared, checkout, { paths })];
      }
      const lines = copies || builds || readEntry(shared) ? null : scriptLines(recipe.setup, scripts);
      if (!lines || (await holdsOwnOutput(checkout, paths))) return [write(ofTree, checkout, { paths })];
      const built = paths.filter((path) => !isDependency(path));
      const rebuild = { lines, makesFiles: built.length > 0 };
      const dependencies = write(shared, checkout, { paths: paths.filter(isDependency), rebuild });
      return [dependencies, cache.storeBuilt(checkout, built, dependencies)];
    },
    storeBuilt: (checkout, paths, { id }) => write(ofTree, checkout, { paths, over: id }),
  };
  return withLease(`${shared}.lease`, () => work(cache), signal);
}

function readEntry(folder: string): StoredSetup | null {
  const entry = readCached(join(folder, "entry.json"), entrySchema);
  if (!entry) return null;
  utimesSync(folder, new Date(), new Date());
  return { ...entry, from: join(folder, "files") };
}

function removeEntry(folder: string): void {
  remove(join(folder, "entry.json"));
  remove(folder);
}

/** Drops the entries that were used longest ago, unless someone else holds them. */
function prune(home: string, heldKey: string): void {
  const usedAt = (name: string) => statSync(join(home, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const names = readdirSync(home).filter((name) => !name.includes("."));
  for (const name of names.sort((a, b) => usedAt(b) - usedAt(a)).slice(keptEntries)) {
    const [key] = name.split("-");
    if (key === heldKey || !isLeased(join(home, `${key}.lease`))) removeEntry(join(home, name));
  }
}

const table = z.record(z.string(), z.string()).catch({});
const packageSchema = z.object({ scripts: table, dependencies: table, devDependencies: table });

const readsNoSources =
  /^(npx )?(husky( install)?|simple-git-hooks|lefthook install|only-allow \w+|patch-package)( \|\| true)?$|^not-in-publish \|\| [\w -]+$/;
const compiledModule = /\.(so|pyd|dylib|node)$/;
const plainInstall = /^(npm|pnpm|yarn|bun) (ci|install)( --(?!ignore-scripts)[\w-]+)*$/;
const installed =
  /(^|\/)(node_modules|\.yarn(\/.+)?|\.pnp\.[\w.]+|package-lock\.json|pnpm-lock\.yaml|(yarn|bun)\.lock)$/;
const isDependency = (path: string) => path === managersFolder || installed.test(path);

const leftByInstalls = /(^|\/)(\.?venv|\.husky\/_|vendor|__pycache__|[^/]+\.(egg-info|lock)|go\.sum)$/;

/** Whether the layers may hold something that was made from the tree's sources, and that no lines make again. */
export function holdsOldBuild(layers: StoredSetup[], { setupKey }: Recipe): boolean {
  if (layers.some(({ rebuild }) => rebuild)) return false;
  return layers.some(
    ({ from, paths }) =>
      basename(dirname(from)) !== setupKey ||
      paths.some((path) => !isDependency(path) && !leftByInstalls.test(path)),
  );
}

/** Whether setup copied the project's own packages, so that only another install renews them. */
function copiesPackages(checkout: string, packages: string[]): boolean {
  const ranges = packages.flatMap((path) => {
    const found = packageSchema.safeParse(readJson(join(checkout, path))).data;
    return Object.values({ ...found?.dependencies, ...found?.devDependencies });
  });
  // An install compiles such a package without any script that says so.
  const isAddon = (path: string) => existsSync(join(checkout, dirname(path), "binding.gyp"));
  return ranges.some((range) => range.startsWith("file:")) || packages.some(isAddon);
}

/** Each is written once the dependencies are in place, before the project's own scripts run. */
const installRecords = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
const managersOwn =
  /node_modules[\\/](\.bin[\\/][^\\/]+|\.pnpm[\\/]lock\.yaml|\.pnpm-workspace-state[\w-]*\.json)$/;

/** Whether the project's own scripts may have written among the dependencies. Without a record, nothing tells. */
async function holdsOwnOutput(checkout: string, outputs: string[]): Promise<boolean> {
  const folders = outputs.filter((path) => basename(path) === "node_modules");
  const times = installRecords.map(
    (name) => statSync(join(checkout, "node_modules", name), { throwIfNoEntry: false })?.ctimeMs ?? 0,
  );
  const later = await writtenSince(checkout, folders, Math.max(...times));
  return later.some((file) => !managersOwn.test(file));
}

interface OwnScript {
  folder: string;
  name: string;
}

/** The package's install scripts that may read its sources, in the order in which they run. */
function ownScripts(checkout: string, manifest: string): OwnScript[] {
  const scripts = packageSchema.safeParse(readJson(join(checkout, manifest))).data?.scripts ?? {};
  return installScripts
    .filter((name) => scripts[name] && !readsNoSources.test(scripts[name]))
    .map((name) => ({ folder: dirname(manifest), name }));
}

/** What runs `scripts` again, the workspaces' before the root's. Null unless setup is one plain install whose record precedes them. */
function scriptLines(setup: string[], scripts: OwnScript[]): string[] | null {
  const manager = setup.length === 1 && plainInstall.exec(setup[0] ?? "")?.[1];
  if (!manager) return null;
  // What these write among the dependencies cannot be told from what was installed.
  const runsEarly = ({ folder, name }: OwnScript) =>
    folder === "." ? name === "preinstall" && manager !== "npm" : manager !== "pnpm";
  if (scripts.some(runsEarly)) return null;
  // `run` brings a script's `pre` and `post` along.
  const comesAlong = ({ folder, name }: OwnScript) =>
    scripts.some((main) => main.folder === folder && [`pre${main.name}`, `post${main.name}`].includes(name));
  const isRun = ({ folder, name }: OwnScript) =>
    name !== "prepublish" || (folder === "." && (manager === "npm" || manager === "yarn"));
  return scripts
    .filter((script) => isRun(script) && !comesAlong(script))
    .sort((a, b) => Number(a.folder === ".") - Number(b.folder === "."))
    .map(({ folder, name }) => {
      const enter = folder === "." ? "" : `cd ${quote(`./${folder}`, thisMachine())} && `;
      return `${enter}${manager} run ${name}`;
    });
}

function readJson(file: string): unknown {
  return parseJson(unlessMissing(() => decodeUtf8(readFileSync(file))) ?? "");
}
