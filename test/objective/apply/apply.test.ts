import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openProject } from "../../../src/assay.ts";
import { planChanges } from "../../../src/objective/apply/files.ts";
import { applicablePatch } from "../../../src/platform/commits.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import { delivery, everythingIn, workOn } from "../../support/apply.ts";
import { testRepository } from "../../support/repository.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

const lines = (first, last) => `${first}\n2\n3\n4\n5\n6\n${last}\n`;
const usual = { "a.txt": lines("run", 7), "né w.txt": "new", "old.txt": null };
const all = Object.keys(usual);

/** By default, the work changes the first line of a.txt, adds a file and deletes one. */
function finished(work: object = usual, files = {}) {
  const owner = testRepository({ "a.txt": lines(1, 7), "old.txt": "old", "mine.txt": "mine", ...files });
  const story = delivery(
    owner,
    workOn(owner, owner.base, () => owner.write(work)),
  );
  return {
    ...story,
    owner,
    hook(name: string, script: string) {
      owner.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
      chmodSync(join(owner.root, ".git/hooks", name), 0o755);
    },
    async expectRefusal(code: string, words: string, options = {}) {
      const state = () => [
        everythingIn(owner.root),
        owner.git("ls-files", "-s"),
        owner.git("rev-parse", "HEAD"),
      ];
      const before = state();
      await expect(story.apply(options)).rejects.toMatchObject({
        code,
        message: expect.stringContaining(words),
      });
      expect(state()).toEqual(before);
    },
  };
}

test("merges with the Owner's later edits, keeps the earlier tree on a ref, and leaves the index alone", async () => {
  const { owner, apply } = finished();
  owner.write({ "a.txt": lines(1, "owner") });
  chmodSync(join(owner.root, "a.txt"), 0o600);
  expect((await apply()).files).toEqual(all);
  expect(owner.read("a.txt")).toBe(lines("run", "owner"));
  expect(statSync(join(owner.root, "a.txt")).mode & 0o777).toBe(0o600);
  expect(owner.git("diff", "--cached")).toBe("");
  expect(`${owner.git("show", "refs/assay/before-apply:a.txt")}\n`).toBe(lines(1, "owner"));
});

test("two changes that are applied at once both arrive", async () => {
  const { owner, apply } = finished();
  const other = delivery(
    owner,
    workOn(owner, owner.base, () => owner.write({ "a.txt": lines(1, "other") })),
  );
  await Promise.all([apply(), other.apply()]);
  expect(owner.read("a.txt")).toBe(lines("run", "other"));
});

describe("nothing changes", () => {
  test.for([
    ["on a conflict", usual, { "a.txt": lines("owner", 7) }, "a.txt"],
    ["for an ignored file", usual, { ".gitignore": "né*", "né w.txt": "precious" }, "né w.txt"],
    ["for an ignored folder", { data: "x" }, { ".gitignore": "data/", "data/db": "precious" }, "data/db"],
    [
      "for an ignored file where a folder comes",
      { "out/x": "x" },
      { ".gitignore": "out", out: "mine" },
      "out",
    ],
  ] as const)("%s", async ([, work, edits, named]) => {
    const { owner, expectRefusal } = finished(work);
    owner.write(edits);
    await expectRefusal("apply_conflict", named);
  });

  test("behind an ignored link", async () => {
    const { owner, expectRefusal } = finished({ "out/x": "x" }, { ".gitignore": "out" });
    symlinkSync(scratchFolder(), join(owner.root, "out"));
    await expectRefusal("apply_conflict", "out");
  });

  test.for(["--sparse-index", "--no-sparse-index"])("outside a sparse checkout (%s)", async (flag) => {
    const { owner, apply, expectRefusal } = finished(
      { ...usual, "far/b": "2" },
      { "far/b": "1", "off/c": "1" },
    );
    owner.git("sparse-checkout", "set", flag, "near");
    await expectRefusal("not_checked_out", "far/b");
    owner.git("sparse-checkout", "add", "far");
    await apply({ commit: true });
    expect([owner.read("far/b"), owner.git("show", "HEAD:off/c"), owner.git("status", "-s")]).toEqual([
      "2",
      "1",
      "",
    ]);
  });

  test("where a filter hides a part of the Owner's file from git", async () => {
    const { owner, expectRefusal } = finished(usual, { ".gitattributes": "a.txt filter=strip" });
    owner.git("config", "filter.strip.clean", "grep -v output");
    owner.write({ "a.txt": `${lines(1, 7)}output\n` });
    await expectRefusal("apply_conflict", "a.txt");
  });

  test("where an agent wrote a mask over a value of the Owner's", async () => {
    const { change, expectRefusal } = finished(
      { "db.yml": "password: [masked DB_PASSWORD]\n", "notes.md": "Shown as [masked X]\n" },
      { "db.yml": "password: teal-elk-19\n", "notes.md": "[masked X] or [masked Y]\n" },
    );
    Object.assign(change, { sawMasks: true });
    await expectRefusal("apply_conflict", "into: db.yml.");
  });

  test("for a submodule", async () => {
    const { owner, change, expectRefusal } = finished();
    owner.git("update-index", "--add", "--cacheinfo", `160000,${owner.base},sub`);
    change.head = owner.git("commit-tree", "-p", owner.base, "-m", "Add", owner.git("write-tree"));
    owner.git("reset", "-q");
    await expectRefusal("apply_unsupported", "sub");
  });

  test("on a branch that lacks the first commit, unless forced, while an amended branch is the same one", async () => {
    const { owner, apply, expectRefusal } = finished();
    owner.git("commit", "-q", "--amend", "-m", "Reworded");
    owner.git("switch", "-qc", "elsewhere");
    await expectRefusal("other_branch", "elsewhere", { commit: true });
    expect((await apply({ force: true })).files).toEqual(all);
    owner.git("switch", "-q", "main");
    expect((await apply()).files).toEqual([]);
  });
});

test("files go through checkout filters, and keep the Owner's line endings", async () => {
  const { owner, apply } = finished({ ...usual, "b.rot": "nop\n" }, { ".gitattributes": "*.rot filter=rot" });
  for (const way of ["clean", "smudge"]) owner.git("config", `filter.rot.${way}`, "tr a-z n-za-m");
  owner.git("config", "core.autocrlf", "input");
  owner.write({ "a.txt": lines(1, "owner").replaceAll("\n", "\r\n") });
  await apply();
  expect(owner.read("a.txt")).toBe(lines("run", "owner").replaceAll("\n", "\r\n"));
  expect(owner.read("b.rot")).toBe("abc\n");
});

test("where case is ignored, a file that is renamed is not in its own way", () => {
  const entry = { mode: "100644", id: "1" };
  const rename = [
    { path: "README", from: null, to: entry },
    { path: "readme", from: entry, to: null },
  ];
  const plan = (inode) =>
    planChanges(rename, { at: (path) => ({ kind: "file", inode: inode(path) }), leaves: () => [] }, []);
  expect(plan(() => "same")).toMatchObject({ obstacles: [], steps: rename.toReversed() });
  expect(plan((path) => path).obstacles).toEqual([{ path: "README", why: "in_the_way" }]);
});

describe("whether it is applied is told from the tree", () => {
  test("later edits to the same lines leave it applied", async () => {
    const { owner, apply, isApplied } = finished();
    expect(await isApplied()).toBe(false);
    await apply();
    owner.write({ "a.txt": lines("better", 7) });
    expect([await isApplied(), (await apply()).files]).toEqual([true, []]);
  });

  test("a discarded change is brought again, to the disk as well as to the commit", async () => {
    const { owner, apply, isApplied } = finished();
    await apply({ commit: true });
    owner.git("reset", "-q", "--hard", owner.base);
    expect(await isApplied()).toBe(false);
    expect(await apply({ commit: true })).toEqual({ files: all, commit: owner.git("rev-parse", "HEAD") });
    expect([owner.read("a.txt"), owner.git("status", "-s")]).toEqual([lines("run", 7), ""]);
  });

  test("a part that was taken out comes back only when asked for again", async () => {
    const { owner, apply, isApplied, expectRefusal } = finished();
    await apply();
    owner.git("checkout", "a.txt");
    expect(await isApplied()).toBe(false);
    await expectRefusal("taken_out", "a.txt", { commit: true });
    expect((await apply({ again: true })).files).toEqual(["a.txt"]);
    expect(await isApplied()).toBe(true);
  });

  test("after a rewind, only files of the diff are touched", async () => {
    const { owner, apply, change } = finished();
    const first = change.head;
    change.head = workOn(owner, first, () =>
      owner.write({ "a.txt": lines("later", 7), "later.txt": "later" }),
    );
    await apply();
    change.head = first;
    expect((await apply()).files).toEqual(["a.txt"]);
    expect([owner.read("a.txt"), owner.read("later.txt")]).toEqual([lines("run", 7), "later"]);
  });
});

describe("a commit", () => {
  test("holds the change alone", async () => {
    const { owner, apply } = finished();
    owner.write({ "a.txt": lines(1, "owner"), "mine.txt": "staged", "soon.txt": "soon" });
    owner.git("add", "mine.txt");
    owner.git("add", "-N", "soon.txt");
    expect((await apply({ commit: true })).commit).toBe(owner.git("rev-parse", "HEAD"));
    expect(`${owner.git("show", "HEAD:a.txt")}\n`).toBe(lines("run", 7));
    expect(owner.git("status", "--short")).toBe(" M a.txt\nM  mine.txt\n A soon.txt");
  });

  test("goes through the Owner's hooks, which may change it", async () => {
    const { owner, apply, hook } = finished();
    hook("pre-commit", "echo tidy >> a.txt; git add a.txt");
    hook("commit-msg", 'echo Hooked >> "$1"');
    await apply({ commit: true });
    expect(owner.git("show", "HEAD")).toMatch(/Hooked.*\+tidy/s);
    expect(owner.git("status", "--short")).toBe("");
  });

  test("that a hook refuses, or that cannot be signed, changes nothing", async () => {
    const { owner, hook, expectRefusal } = finished();
    owner.write({ "a.txt": lines(1, "owner") });
    hook("pre-commit", "echo Lint failed; exit 1");
    await expectRefusal("commit_refused", "Lint failed", { commit: true });
    hook("pre-commit", "exit 0");
    owner.git("config", "commit.gpgsign", "true");
    owner.git("config", "gpg.program", "false");
    await expectRefusal("commit_refused", "sign", { commit: true });
  });

  test("does not conclude the Owner's merge", async () => {
    const { owner, expectRefusal } = finished();
    owner.git(
      "merge",
      "--no-ff",
      "--no-commit",
      workOn(owner, owner.base, () => owner.write({ side: "side" })),
    );
    await expectRefusal("git_busy", "merge", { commit: true });
    expect(existsSync(join(owner.root, ".git/MERGE_HEAD"))).toBe(true);
  });
});

describe("after a crash, opening the project", () => {
  /** A hook copies the repository in the middle of the transaction, as a crash would leave it. */
  async function crashedIn(hookName: string) {
    const { owner, apply, hook } = finished();
    owner.write({ "a.txt": lines(1, "owner") });
    const before = everythingIn(owner.root);
    const root = join(scratchFolder(), "copy");
    hook(hookName, `cp -RPp . '${root}' && rm '${root}/.git/assay/apply-lease.json'`);
    await apply({ commit: true });
    const warnings: string[] = [];
    const reopen = () => openProject(root, { onWarning: (text) => warnings.push(text) });
    return { root, before, warnings, reopen };
  }

  test("undoes an apply whose commit was not made", async () => {
    const { root, before, warnings, reopen } = await crashedIn("pre-commit");
    expect(everythingIn(root)).not.toEqual(before);
    await reopen();
    await reopen();
    expect([everythingIn(root), warnings]).toEqual([before, [expect.stringContaining("as they were")]]);
  });

  test("keeps what the Owner has edited since", async () => {
    const { root, reopen } = await crashedIn("pre-commit");
    writeFiles(root, { "a.txt": lines("run", "later") });
    const edited = everythingIn(root);
    await reopen();
    expect(everythingIn(root)).toEqual(edited);
  });

  test("finishes one whose commit was made", async () => {
    const { root, reopen } = await crashedIn("post-commit");
    await reopen();
    expect(execFileSync("git", ["status", "-s"], { cwd: root }).toString()).toBe(" M a.txt\n");
  });
});

test("git applies the patch of binary files and of text that is not UTF-8", async () => {
  const work = {
    ...usual,
    "z.png": Buffer.from([0, 255, 1]),
    "latin.txt": Buffer.from("caf\xe9 2\n", "latin1"),
  };
  const { owner, change } = finished(work, { "latin.txt": Buffer.from("caf\xe9\n", "latin1") });
  const input = await applicablePatch(await openRepository(owner.root), owner.base, change.head);
  execFileSync("git", ["apply"], { cwd: owner.root, input });
  expect(input).toContain("+run");
  for (const name of ["z.png", "latin.txt"]) expect(readFileSync(join(owner.root, name))).toEqual(work[name]);
});
