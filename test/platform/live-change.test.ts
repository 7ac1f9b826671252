import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { liveChange, liveLimits } from "../../src/platform/live-change.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { commitWorktree, ensureWorktree, placeOf, resetWorktree } from "../../src/platform/worktree.ts";
import { testRepository } from "../support/repository.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

async function scene() {
  const owner = testRepository({
    "a.txt": "a\n",
    "b.txt": "b\n",
    "lib/c.txt": "c\n",
    ".gitignore": "*.log\n",
  });
  const repository = await openRepository(owner.root);
  const worktree = { repository, root: join(scratchFolder(), "run1"), branch: "assay/run/run1" };
  await ensureWorktree(worktree, owner.base, { populated: false });
  const look = async (head = owner.base) => {
    const { files, uncommitted, unlisted } = await liveChange(worktree, { base: owner.base, head }, ["deps"]);
    return {
      files: files.map(({ change, path }) => `${change} ${path}`),
      texts: Object.fromEntries([...uncommitted].map(([path, content]) => [path, content.toString()])),
      unlisted,
    };
  };
  const write = (files: Record<string, string>) => writeFiles(worktree.root, files);
  return { owner, worktree, look, write, at: (path: string) => join(worktree.root, path) };
}

test("it has what the next commit will, and leaves the index and the repository as they are", async () => {
  const { owner, worktree, look, write, at } = await scene();
  write({ "a.txt": "x\n", "lib/c.txt": "c\n", "new é.txt": "n", "x.log": "x", "deps/lib.js": "l" });
  rmSync(at("b.txt"));
  const stored = () => [readFileSync(join(placeOf(worktree).gitDir, "index")), owner.git("count-objects")];
  const before = stored();

  expect(await look()).toEqual({
    files: ["modified a.txt", "deleted b.txt", "added new é.txt"],
    texts: { "a.txt": "x\n", "b.txt": "absent", "new é.txt": "n" },
    unlisted: 0,
  });
  expect(stored()).toEqual(before);
});

test("it adds to earlier turns, and drops what this one has put back", async () => {
  const { owner, worktree, look, write, at } = await scene();
  write({ "a.txt": "x\n", "b.txt": "y\n", "gone.txt": "g", "kept.txt": "k" });
  rmSync(at("lib/c.txt"));
  const head = await commitWorktree(worktree, owner.base, "Turn", []);
  expect((await look(head)).texts).toEqual({});

  write({ "a.txt": "a\n", "kept.txt": "more", "lib/c.txt": "other\n" });
  rmSync(at("gone.txt"));
  expect((await look(head)).files).toEqual(["modified b.txt", "added kept.txt", "modified lib/c.txt"]);
});

test("no link leads out of the worktree, and a pipe is not waited for", async () => {
  const { look, at } = await scene();
  const outside = scratchFolder();
  writeFiles(outside, { "c.txt": "private" });
  for (const path of ["a.txt", "b.txt", "lib"]) rmSync(at(path), { recursive: true });
  symlinkSync(join(outside, "c.txt"), at("a.txt"));
  symlinkSync(outside, at("lib"));
  execFileSync("mkfifo", [at("b.txt")]);

  expect((await look()).texts).toEqual({
    "a.txt": join(outside, "c.txt"),
    "b.txt": "absent",
    lib: outside,
    "lib/c.txt": "absent",
  });
});

test("no filter runs, and the worktree's own .git is not heeded", async () => {
  const { owner, worktree, look, write, at } = await scene();
  const trace = join(scratchFolder(), "ran");
  owner.git("config", "filter.note.clean", `touch ${trace}; cat`);
  owner.git("config", "filter.note.required", "true");
  rmSync(at(".git"));
  owner.git("-C", worktree.root, "init", "-q");
  owner.git("-C", worktree.root, "config", "core.fsmonitor", `touch ${trace}`);
  write({ ".gitattributes": "* filter=note\n", "a.txt": "x\n" });
  // An index that is older than its files makes git read them.
  utimesSync(join(placeOf(worktree).gitDir, "index"), 1, 1);

  expect((await look()).files).toEqual(["added .gitattributes", "modified a.txt"]);
  expect(existsSync(trace)).toBe(false);
});

test("a file that git laid through a filter is listed only once it is written", async () => {
  const { owner, worktree, write, at } = await scene();
  for (const way of ["clean", "smudge"]) owner.git("config", `filter.crypt.${way}`, "tr a-z n-za-m");
  const head = owner.commit({ ".gitattributes": "*.key filter=crypt\n", "api.key": "private\n" });
  await resetWorktree(worktree, head);
  const paths = async () =>
    (await liveChange(worktree, { base: head, head }, [])).files.map(({ path }) => path);

  expect(readFileSync(at("api.key"), "utf8")).toBe("private\n");
  expect(await paths()).toEqual([]);
  write({ "api.key": "another\n" });
  expect(await paths()).toEqual(["api.key"]);
});

test("a large file is listed but not read, and files past the limit are counted", async () => {
  const { look, write } = await scene();
  write({ "a.txt": "x".repeat(liveLimits.fileBytes + 1) });
  write(Object.fromEntries(Array.from({ length: liveLimits.files + 2 }, (_, n) => [`out/${n}.js`, ""])));

  const { files, texts, unlisted } = await look();
  expect([texts["a.txt"], files.length, unlisted]).toEqual(["unread", liveLimits.files, 3]);
});
