import fs from "node:fs";
import { dirname, join } from "node:path";
import { applyChange } from "../../src/objective/apply/apply.ts";
import { isApplied } from "../../src/objective/apply/presence.ts";
import { openRepository } from "../../src/platform/repository.ts";
import type { testRepository } from "./repository.ts";

type Owner = ReturnType<typeof testRepository>;

/** Everything in a working tree: each path with its kind, permissions and bytes. */
export function everythingIn(root: string, folder = ""): Record<string, string> {
  const found: Record<string, string> = {};
  for (const name of fs.readdirSync(join(root, folder))) {
    const path = folder + name;
    if (path === ".git") continue;
    const file = join(root, path);
    const stat = fs.lstatSync(file);
    if (stat.isDirectory()) Object.assign(found, { [path]: "folder" }, everythingIn(root, `${path}/`));
    else if (stat.isSymbolicLink()) found[path] = `link ${fs.readlinkSync(file)}`;
    else found[path] = `${(stat.mode & 0o777).toString(8)} ${fs.readFileSync(file, "latin1")}`;
  }
  return found;
}

/** Clears the way to a path, and returns it in full. */
export function makeRoom(root: string, path: string): string {
  for (const { index } of path.matchAll(/\//g)) {
    const parent = join(root, path.slice(0, index));
    if (fs.lstatSync(parent, { throwIfNoEntry: false })?.isDirectory() === false) fs.unlinkSync(parent);
  }
  const file = join(root, path);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.rmSync(file, { recursive: true, force: true });
  return file;
}

/** Commits what `edit` does on a branch of its own, and goes back to main. */
export function workOn(owner: Owner, from: string, edit: () => void): string {
  owner.git("switch", "-qC", "work", from);
  edit();
  owner.git("add", "-Af");
  owner.git("commit", "-q", "--allow-empty", "-m", "Work");
  const head = owner.git("rev-parse", "HEAD");
  owner.git("switch", "-q", "main");
  return head;
}

/** Applies the work up to `head`, and remembers that as a run's journal does. */
export function delivery(owner: Pick<Owner, "root" | "base">, head: string) {
  const change = {
    base: owner.base,
    head,
    applied: null,
    committed: null,
    branch: "work",
    message: () => "Fix\n",
  };
  const warnings: string[] = [];
  return {
    change,
    warnings,
    isApplied: () => isApplied(owner.root, change),
    async apply(options = {}) {
      const repository = await openRepository(owner.root);
      const applied = await applyChange(repository, change, options, (text) => warnings.push(text));
      Object.assign(change, { applied: change.head }, "commit" in options && { committed: change.head });
      return applied;
    },
  };
}
