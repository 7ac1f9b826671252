import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { diffOf } from "../../../src/objective/ship/diff.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import { testRepository } from "../../support/repository.ts";
import { scratchFolder } from "../../support/scratch.ts";

async function change() {
  const owner = testRepository({ "src/a b.js": "1\n2\n", "old.txt": "kept\n", "same.txt": "" });
  owner.git("mv", "old.txt", "new.txt");
  const head = owner.commit({ "src/a b.js": "1\n3\n4\n", "src/[id].md": "x\n", "srcs/é.png": "\0" });
  owner.git("reset", "-q", "--hard", owner.base);
  const repository = await openRepository(owner.root);
  const warnings: string[] = [];
  const diff = (paths: string[], from = owner.root) =>
    diffOf(
      repository,
      { base: owner.base, head },
      paths.map((path) => join(from, path)),
      (text) => warnings.push(text),
    );
  return { owner, diff, warnings };
}

test("lines are counted by file, with renames and binary files", async () => {
  expect((await (await change()).diff([])).stat).toEqual([
    { path: "new.txt", renamedFrom: "old.txt", added: 0, removed: 0 },
    { path: "src/[id].md", renamedFrom: null, added: 1, removed: 0 },
    { path: "src/a b.js", renamedFrom: null, added: 2, removed: 1 },
    { path: "srcs/é.png", renamedFrom: null, added: null, removed: null },
  ]);
});

test("a file, a folder or a glob narrows the files, the patch and the counts, also through a link", async () => {
  const { diff, owner, warnings } = await change();
  const link = join(scratchFolder(), "link");
  symlinkSync(owner.root, link);
  for (const [path, expected, from] of [
    ["src", ["src/[id].md", "src/a b.js"]],
    ["src/[id].md", ["src/[id].md"], link],
    ["**/*.js", ["src/a b.js"]],
    ["old.txt", ["old.txt"]],
  ] as const) {
    const { files, patch, stat } = await diff([path], from);
    expect([files, stat].map((list) => list.map(({ path }) => path))).toEqual([expected, expected]);
    expect(patch.match(/^diff /gm)).toHaveLength(expected.length);
  }
  expect(await diff(["."])).toEqual(await diff([]));
  expect(warnings).toEqual([]);
});

test("a path outside the change is named, and is an error when no other is left", async () => {
  const { diff, warnings } = await change();
  await expect(diff(["same.txt"])).rejects.toMatchObject({
    code: "not_in_change",
    message: "The run changes nothing in same.txt.",
    nextStep: expect.stringContaining("src/a b.js"),
  });
  await expect(diff(["../x"])).rejects.toThrow("is outside the repository");

  expect((await diff(["same.txt", "new.txt"])).files).toEqual([{ path: "new.txt", change: "added" }]);
  expect(warnings).toEqual(["The run changes nothing in same.txt."]);
});
