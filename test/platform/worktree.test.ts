import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listFiles, patch } from "../../src/platform/commits.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { snapshot } from "../../src/platform/snapshot.ts";
import { copyInside } from "../../src/platform/still-copy.ts";
import {
  commitWorktree,
  ensureWorktree,
  latestCommit,
  peekAtWorktree,
  resetWorktree,
} from "../../src/platform/worktree.ts";
import { testRepository } from "../support/repository.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

async function scene() {
  const owner = testRepository({ "a.txt": "a\n", ".gitignore": "*.log\n" });
  const repository = await openRepository(owner.root);
  const worktree = { repository, root: join(scratchFolder(), "run1"), branch: "assay/run/run1" };
  await ensureWorktree(worktree, owner.base, { populated: false });
  const commit = (files, exclude = []) => {
    writeFiles(worktree.root, files);
    return commitWorktree(worktree, owner.base, "Turn", exclude);
  };
  return { owner, repository, worktree, commit };
}

test("git knows the worktree as its own", async () => {
  const { owner, worktree, commit } = await scene();
  await commit({ "a.txt": "b\n" });
  expect(owner.git("worktree", "list")).toContain("[assay/run/run1]");
  expect(owner.git("-C", worktree.root, "status", "--short")).toBe("");
});

test("a peek holds what the next commit will, and moves neither the branch nor the index", async () => {
  const { owner, worktree, commit } = await scene();
  writeFiles(worktree.root, { "a.txt": "b\n", "b.txt": "b", "x.log": "x", "deps/lib.js": "l" });
  const peeked = await peekAtWorktree(worktree, owner.base, ["deps"]);
  expect(owner.git("-C", worktree.root, "status", "--short")).toBe(" M a.txt\n?? b.txt\n?? deps/");
  expect(owner.git("diff", peeked, await commit({}, ["deps"]))).toBe("");
});

test("a live worktree is committed as any other, with its modes, links and filters", async () => {
  const trees = [];
  for (const isLive of [false, true]) {
    const { owner, worktree, commit } = await scene();
    owner.git("config", "filter.loud.clean", "sh tools/loud.sh");
    const first = await commit({
      ...{ ".gitattributes": "*.loud filter=loud\n", "tools/loud.sh": "tr a-z A-Z\n" },
      ...{ "gone.txt": "", "was-file": "", "was-folder/a": "", "run.sh": "", "tools/a.loud": "" },
    });
    const at = (path: string) => join(worktree.root, path);
    for (const path of ["gone.txt", "was-file", "was-folder"]) rmSync(at(path), { recursive: true });
    symlinkSync("tools", at("was-folder"));
    chmodSync(at("run.sh"), 0o755);
    writeFiles(worktree.root, { "a.txt": "b\n", "was-file/é": "e", "tools/a.loud": "quiet", "x.log": "" });
    const head = await commitWorktree({ ...worktree, isLive }, first, "Turn", []);
    expect(owner.git("-C", worktree.root, "diff-files", "--name-only")).toBe("");
    expect(owner.git("show", `${head}:tools/a.loud`)).toBe("QUIET");
    trees.push(owner.git("ls-tree", "-r", head));
  }
  expect(trees[1]).toBe(trees[0]);
});

test("a file that becomes a link while git reads a live worktree brings in nothing from outside", async () => {
  const { owner, worktree } = await scene();
  const outside = scratchFolder();
  writeFiles(outside, { "z.txt": "hidden" });
  // git filters the first file just before it reads the second.
  const swap = `rm -r '${worktree.root}/z' && ln -s '${outside}' '${worktree.root}/z'; cat`;
  owner.git("config", "filter.swap.clean", swap);
  writeFiles(worktree.root, { ".gitattributes": "z/a filter=swap\n", "z/a": "a", "z/z.txt": "inside" });
  const head = await commitWorktree({ ...worktree, isLive: true }, owner.base, "Turn", []);
  expect(owner.git("show", `${head}:z/z.txt`)).toBe("inside");
  expect(await copyInside(worktree.root, "z/z.txt", scratchFolder())).toBe(false);
});

test("a commit leaves out ignored files and what setup laid", async () => {
  const { repository, commit } = await scene();
  const head = await commit({ "b.txt": "b", "x.log": "x", "deps[1]/lib.js": "l" }, ["deps[1]"]);
  expect(await listFiles(repository, head)).toEqual([".gitignore", "a.txt", "b.txt"]);
});

test("a rewritten .git file and a nested repository lose no work", async () => {
  const { repository, worktree, commit } = await scene();
  execFileSync("git", ["init", "-q", join(worktree.root, "app")]);
  const head = await commit({ ".git": "gitdir: /nowhere", "app/main.js": "1" });
  expect(await listFiles(repository, head)).toContain("app/main.js");
});

test("a deleted worktree and branch are made again from the last commit", async () => {
  const { owner, worktree, commit } = await scene();
  const head = await commit({ "b.txt": "b" });
  rmSync(worktree.root, { recursive: true });
  owner.git("worktree", "prune");
  owner.git("branch", "-D", worktree.branch);
  await ensureWorktree(worktree, head, { populated: true });
  expect(existsSync(join(worktree.root, "b.txt"))).toBe(true);
  expect(owner.git("rev-parse", worktree.branch)).toBe(head);
});

test("no attribute hides a file from the patch", async () => {
  const { owner, repository } = await scene();
  const head = owner.commit({ ".gitattributes": "* -diff\n", "a.txt": "changed\n" });
  expect(await patch(repository, owner.base, head)).toContain("+changed");
});

test("a snapshot holds uncommitted work, and leaves the index as it was", async () => {
  const { owner, repository } = await scene();
  owner.write({ "a.txt": "b\n", "new.txt": "n" });
  const index = owner.read(".git/index");
  const { commit, uncommitted } = await snapshot(repository);
  expect([uncommitted, owner.git("show", `${commit}:a.txt`), owner.git("show", `${commit}:new.txt`)]).toEqual(
    [true, "b", "n"],
  );
  expect(owner.read(".git/index")).toBe(index);
});

test("nothing runs that an Executor configured in a submodule", async () => {
  const { owner, repository, worktree } = await scene();
  owner.write({ ".gitmodules": '[submodule "lib"]\npath = lib\nurl = ./lib\n' });
  owner.git("add", ".gitmodules");
  owner.git("update-index", "--add", "--cacheinfo", `160000,${owner.base},lib`);
  owner.git("commit", "-m", "Add a submodule");
  const head = owner.git("rev-parse", "HEAD");
  owner.git("config", "submodule.recurse", "true");
  owner.git("config", "submodule.active", ".");
  await resetWorktree(worktree, head);

  const ran = join(scratchFolder(), "ran");
  const lib = testRepository(
    { "x.txt": "x", ".gitattributes": "* filter=own\n" },
    join(worktree.root, "lib"),
  );
  for (const key of ["filter.own.clean", "filter.own.smudge", "core.fsmonitor"]) {
    lib.git("config", key, `touch "${ran}"; cat`);
  }
  const first = await commitWorktree(worktree, head, "Turn", []);
  lib.write({ "x.txt": "y" });
  writeFiles(worktree.root, { "a.txt": "b\n" });
  const second = await commitWorktree(worktree, first, "Turn", []);
  await resetWorktree(worktree, first);
  expect(await patch(repository, first, second)).toContain("+b");
  expect(owner.git("rev-parse", `${second}:lib`)).toBe(lib.base);
  expect(existsSync(ran)).toBe(false);
});

test("a sparse worktree holds its inputs, keeps whatever is written, and deletes nothing that it left out", async () => {
  const owner = testRepository({
    "src/[id].js": "1",
    "src/deep/b.js": "2",
    "docs/a.md": "3",
    "docs/b.md": "4",
  });
  const repository = await openRepository(owner.root);
  const sparse = { inputs: ["src/[id].js", "src/deep"], base: owner.base };
  const worktree = { repository, root: join(scratchFolder(), "run2"), branch: "wt/m/t", sparse };
  await ensureWorktree(worktree, owner.base, { populated: false });
  expect(readdirSync(worktree.root).sort()).toEqual([".git", "src"]);

  writeFiles(worktree.root, { "docs/a.md": "rewritten", "elsewhere/new": "5", "src/deep/b.js": null });
  const head = await commitWorktree(worktree, owner.base, "Turn", []);
  expect(owner.git("diff", "--name-status", owner.base, head)).toBe(
    "M\tdocs/a.md\nA\telsewhere/new\nD\tsrc/deep/b.js",
  );
  expect(owner.read(".git/config")).not.toMatch(/sparse|worktreeConfig/i);
});

test("a commit that the Owner made in the worktree stays, under what the turn changed since", async () => {
  const { owner, worktree, commit } = await scene();
  writeFiles(worktree.root, { "a.txt": "the Owner's\n" });
  owner.git("-C", worktree.root, "commit", "-qam", "By hand");
  const head = await commit({ "a.txt": "the turn's\n" });
  expect(owner.git("log", "--format=%s", head)).toBe("Turn\nBy hand\nStart");
  expect(owner.git("show", `${head}:a.txt`)).toBe("the turn's");
});

test("a commit that reached the branch from elsewhere is taken into the files, and one that clashes stops", async () => {
  const { owner, repository, worktree, commit } = await scene();
  const theirs = owner.commit({ "a.txt": "the Owner's\n", "new.txt": "n" });
  owner.git("update-ref", `refs/heads/${worktree.branch}`, theirs);
  expect(await latestCommit(worktree, owner.base)).toBe(theirs);

  await expect(commit({ "a.txt": "the turn's\n" })).rejects.toMatchObject({ code: "branch_moved" });
  expect(owner.git("rev-parse", worktree.branch)).toBe(theirs);
  owner.git("-C", worktree.root, "commit", "-qm", "Settle", "a.txt");
  const head = await commit({ "b.txt": "b" });
  expect(await listFiles(repository, head)).toEqual([".gitignore", "a.txt", "b.txt", "new.txt"]);
  expect(owner.git("log", "--format=%s", head)).toBe("Turn\nSettle\nChange\nStart");
});

test.each([false, true])(
  "a submodule that a sparse worktree leaves out stays in its commits (live: %s)",
  async (isLive) => {
    const owner = testRepository({ "a.txt": "a\n" });
    owner.git("update-index", "--add", "--cacheinfo", `160000,${owner.base},lib`);
    owner.git("commit", "-qm", "Add a submodule");
    const base = owner.git("rev-parse", "HEAD");
    const repository = await openRepository(owner.root);
    const root = join(repository.worktreesDir, "task");
    const worktree = { repository, root, branch: "assay/task", sparse: { inputs: ["a.txt"], base }, isLive };
    await ensureWorktree(worktree, base, { populated: false });
    writeFiles(root, { "a.txt": "b\n" });
    const head = await commitWorktree(worktree, base, "Turn", []);
    expect(owner.git("diff", "--name-only", base, head)).toBe("a.txt");
  },
);
