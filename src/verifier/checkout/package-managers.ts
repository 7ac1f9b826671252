import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PackageManager } from "../../contract/ecosystems/ecosystem.ts";
import { lastLine } from "../../platform/text.ts";
import { managerFolder, managersFolder, type Workbench } from "../workbench.ts";
import { ensureParents, remove, type Slot } from "./slot.ts";
import { runStep, type StepFailure, succeeded } from "./steps.ts";

/** npm's warning about a package that asks for another Node. */
const wrongEngine = /EBADENGINE +required: \{[^}]*node: '([^']+)'[\s\S]*?current: \{[^}]*node: '([^']+)'/;

/**
 * Puts in the checkout each package manager that is pinned or that the machine lacks. npm fetches them, since
 * it knows the user's registry, proxy and certificates. As part of setup, they are cached and guarded with it.
 */
export async function provideManagers(
  bench: Workbench,
  { root }: Slot,
  managers: PackageManager[],
): Promise<StepFailure | null> {
  for (const manager of managers) {
    const { name, version, pinned } = manager;
    const ask = () => runStep(bench, root, "setup", `${name} --version`);
    if (!pinned && succeeded(await ask())) continue;
    bench.onProgress(`Fetching ${name} ${version}`);
    const failure = await install(bench, root, manager);
    if (!failure) continue;
    clearFolder(root, name);
    // The machine's own may be that version, or get it, as corepack does. npm itself pays a pin no heed.
    const own = await ask();
    if (!succeeded(own) || (name !== "npm" && lastLine(own.output.trim()) !== version)) return failure;
  }
  return null;
}

/** No link of the commit's leads a write elsewhere, and git sees nothing of the folder. */
function clearFolder(root: string, name: string): string {
  const folder = join(root, managerFolder(name));
  const ignore = join(root, managersFolder, ".gitignore");
  ensureParents(root, managerFolder(name));
  for (const path of [folder, ignore]) remove(path);
  mkdirSync(folder);
  writeFileSync(ignore, "*\n");
  return folder;
}

function packageOf({ name, version }: PackageManager): string {
  return name === "yarn" && Number.parseInt(version, 10) > 1 ? "@yarnpkg/cli-dist" : name;
}

async function install(bench: Workbench, root: string, manager: PackageManager): Promise<StepFailure | null> {
  const { name, version, hash } = manager;
  const folder = clearFolder(root, name);
  const published = packageOf(manager);
  // With a prefix of its own, npm reads neither the project's manifest nor its .npmrc.
  const npm = async (words: string) => ({
    ...(await runStep(
      bench,
      root,
      "setup",
      `cd ${managerFolder(name)} && npm ${words} --prefix . --loglevel warn`,
    )),
    command: `npm install ${published}@${version}`,
  });
  const packed = await npm(`pack ${published}@${version}`);
  const archive = readdirSync(folder).find((file) => /^[\w.+-]+\.tgz$/.test(file));
  if (!succeeded(packed) || !archive) return packed;

  const differs = (file: string) =>
    hash &&
    createHash(hash.algorithm)
      .update(readFileSync(join(folder, file)))
      .digest("hex") !== hash.hex;
  const mismatch = {
    ...packed,
    exitCode: 1,
    output: `The registry's ${name} ${version} does not have the hash that \`packageManager\` names in package.json.`,
  };
  // The hash is that of the archive, but for Yarn 2 and later, where it is that of the one script.
  if (published === name && differs(archive)) return mismatch;
  // Bun and newer pnpm put their native program in place with an install script.
  const scripts = `--ignore-scripts=${published !== name}`;
  const installed = await npm(
    `install ./${archive} --no-save --no-audit --no-fund --engine-strict=false ${scripts}`,
  );
  remove(join(folder, archive));
  if (!succeeded(installed)) return installed;
  if (published !== name && differs(`node_modules/${published}/bin/yarn.js`)) return mismatch;

  const tried = await runStep(bench, root, "setup", `${name} --version`);
  if (succeeded(tried)) return null;
  const [, needed, present] = wrongEngine.exec(installed.output) ?? [];
  if (!needed) return tried;
  const cause = `${name} ${version} needs Node ${needed}, and this is ${present}; put such a Node first on PATH.`;
  return { ...tried, trouble: "wrong_node", output: cause };
}
