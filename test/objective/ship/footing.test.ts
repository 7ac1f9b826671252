import { expect, test } from "vitest";
import { footingOn } from "../../../src/objective/ship/footing.ts";
import { commitFiles } from "../../../src/platform/commits.ts";
import { snapshot } from "../../../src/platform/snapshot.ts";
import { testRepository } from "../../support/repository.ts";

/** A run that changes a.txt, begun after the Owner did `before`. The remote has only the first commit. */
async function begun(before: (owner: ReturnType<typeof testRepository>) => unknown) {
  const owner = testRepository({ "a.txt": "a\n", "b.txt": "b\n" });
  before(owner);
  const { commit: base } = await snapshot(owner);
  const head = await commitFiles(owner, base, { "a.txt": "run\n" }, "Turn");
  const footing = (alone = false, tip = owner.base) =>
    footingOn(owner, { name: "origin/main", tip }, { base, head }, alone);
  return { owner, head, footing };
}

test("the Owner's commits and uncommitted work are named and refused, or left out when asked", async () => {
  const { owner, footing } = await begun((owner) => {
    owner.commit({ "b.txt": "mine\n" }, "Try something");
    owner.write({ "notes.txt": "private\n" });
  });
  await expect(footing()).rejects.toMatchObject({
    code: "unpublished_base",
    message: expect.stringMatching(/1 commit \(\w+ Try something\), and uncommitted work in notes.txt/),
  });

  const { parent, tree, isChecked } = await footing(true);
  expect([parent, isChecked, owner.git("diff", "--name-only", parent, tree)]).toEqual([
    owner.base,
    false,
    "a.txt",
  ]);
});

test("a change that builds on the Owner's lines is never published alone", async () => {
  const { footing } = await begun((owner) => owner.write({ "a.txt": "mine\n" }));
  await expect(footing(true)).rejects.toThrow("cannot be parted from it in a.txt");
});

test("once the Owner has published that work, the checked files go on top of it", async () => {
  const { owner, head, footing } = await begun((owner) => owner.write({ "a.txt": "mine\n" }));
  const parent = owner.commit({});
  const tree = owner.git("rev-parse", `${head}^{tree}`);
  expect(await footing(false, owner.commit({ "c.txt": "later\n" }))).toEqual({
    parent,
    tree,
    isChecked: true,
  });
});

test("a target that has the change already, or another history, is refused", async () => {
  const { owner, footing } = await begun(() => {});
  const merged = owner.commit({ "a.txt": "run\n", "c.txt": "" });
  await expect(footing(false, merged)).rejects.toMatchObject({ code: "nothing_to_publish" });
  const foreign = owner.git("commit-tree", "-m", "Other", `${merged}^{tree}`);
  await expect(footing(true, foreign)).rejects.toMatchObject({ code: "no_base_branch" });
});
