import { expect, test } from "vitest";
import { readBlobText } from "../../src/platform/commits.ts";
import { mergeTrees, unresolved } from "../../src/platform/merge.ts";
import { testRepository } from "../support/repository.ts";

test("a conflict is marked in one style, and stays unresolved under another name", async () => {
  const owner = testRepository({ "a.txt": "base\n" });
  const place = { root: owner.root };
  owner.git("config", "merge.conflictStyle", "diff3");
  const ours = owner.commit({ "a.txt": "ours\n" });
  const { tree, conflicts } = await mergeTrees(
    place,
    owner.base,
    ours,
    owner.commit({ "a.txt": "theirs\n" }),
  );
  const marked = await readBlobText(place, tree, "a.txt");
  expect(marked).toMatch(/^<{7} \w+\nours\n={7}\ntheirs\n>{7} \w+\n$/);

  owner.git("mv", "a.txt", "b.txt");
  expect(await unresolved(place, ours, owner.commit({ "b.txt": marked }), conflicts)).toEqual(["b.txt"]);
  expect(await unresolved(place, ours, owner.commit({ "b.txt": "both\n" }), conflicts)).toEqual([]);
});
