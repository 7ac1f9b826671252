import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openProject } from "../../../src/assay.ts";
import { messageFor } from "../../../src/objective/ship/change.ts";
import { call, say, write } from "../../support/model-server.ts";
import { finish, milestoneScene, packet } from "../scene.ts";

test("a milestone is applied in parts over the Owner's packets, and its commit ends it", async () => {
  const ask = call("ask_owner", { question: "Round the result?", choices: ["yes", "no"] });
  const { owner, choices } = await milestoneScene([packet("a"), packet("b")], {
    a: finish("a"),
    b: [ask, ...finish("b")],
  });
  const warnings: string[] = [];
  const { milestones } = await openProject(owner.root, { onWarning: (text) => warnings.push(text) });
  owner.write({ "c.txt": "mine\n", "notes.md": "new\n" });
  await milestones.run(choices);

  await expect(milestones.apply({})).rejects.toMatchObject({ code: "unfinished_work" });
  expect((await milestones.apply({ force: true })).files).toEqual([
    ".assay/tasks/a.yaml",
    ".assay/verdicts/a.json",
    "a.txt",
  ]);
  await milestones.answer({ type: "say", text: "no" });
  const { branch } = await milestones.run(choices);
  // Neither the packets nor what was applied are called left out, or taken for edits.
  const leftOut = expect.stringContaining("leaves out your uncommitted work in c.txt, notes.md. ");
  expect(warnings).toEqual([leftOut, leftOut]);

  expect((await milestones.diff([join(owner.root, "b.txt")])).stat).toMatchObject([
    { path: "b.txt", added: 1 },
  ]);
  const { stat } = await milestones.diff([join(owner.root, ".assay/verdicts")]);
  expect(stat.map(({ added }) => added <= 15)).toEqual([true, true]);
  expect(JSON.parse(owner.git("show", `${branch}:.assay/verdicts/b.json`))).toMatchObject({
    outcome: "pass",
    commit: owner.git("rev-parse", `${branch}^`),
    criteria: [{ id: "C1", state: "proven" }],
    witnesses: [{ check: "b" }],
  });

  owner.write({ "a.txt": "" });
  await expect(milestones.apply({ commit: true })).rejects.toMatchObject({ code: "taken_out" });
  expect(await milestones.apply({ commit: true, again: true })).toMatchObject({
    subject: "Finish 2 tasks: a, b",
  });
  expect(owner.git("diff", branch, "HEAD")).toBe("");
  expect(owner.git("status", "--porcelain").split(/\s+/).filter(Boolean)).toEqual([
    "M",
    "c.txt",
    "??",
    "notes.md",
  ]);
  expect(await milestones.apply({ commit: true })).toEqual({ files: [], commit: null });

  owner.write(packet("c"));
  expect((await milestones.run(choices)).tasks.map(({ id }) => id)).toEqual(["c"]);
});

test.each(["staged", "committed"])(
  "a milestone is committed over packets that the Owner has %s",
  async (how) => {
    const { owner, milestones, run } = await milestoneScene([packet("a")], { a: finish("a") });
    const { branch } = await run();
    owner.git("add", ".assay/tasks");
    if (how === "committed") owner.git("commit", "-m", "Add the packets");

    await milestones.apply({ commit: true });
    expect([owner.git("diff", branch, "HEAD"), owner.git("status", "--porcelain")]).toEqual(["", ""]);
  },
);

test("neither a mask over the Owner's value nor a packet over their later edit is delivered", async () => {
  const { owner, milestones, run } = await milestoneScene([], {
    a: [write("c.txt", "[masked API_TOKEN]\n"), write("a.txt", "done\n"), say("Finished.")],
  });
  owner.commit({ ".assay/config.yaml": "env: [API_TOKEN]\n" });
  owner.write(packet("a", { inputs: ["a.txt", "c.txt"] }));
  expect((await run({ allowRequests: true })).status).toBe("complete");

  const message = expect.stringMatching(/masked.*c\.txt/);
  await expect(milestones.publish({})).rejects.toMatchObject({ code: "writes_mask", message });
  await expect(milestones.apply({})).rejects.toMatchObject({ message });

  owner.write(packet("a", { constraints: ["Mine"] }));
  await expect(milestones.apply({})).rejects.toThrow(/conflicts with yours in: .assay\/tasks\/a.yaml/);
  expect(readFileSync(join(owner.root, ".assay/tasks/a.yaml"), "utf8")).toContain("Mine");
});

const exports = "Add to_json(doc, indent) in src/export.py";
const tail = "returns every field of the document as text that other programs can read back";

test.each([
  [`${exports}.`, exports],
  [`${exports}. It ${tail}.`, exports],
  [`${exports}, which ${tail}.`, exports],
  [`${exports} and call it from the command that saves a file`, null],
])("the commit for %j has a whole subject, and loses no word", (objective, subject) => {
  const message = messageFor(objective, "Task: json");
  expect(message.split("\n")[0]).toBe(subject ?? objective);
  expect(message).toContain(objective.replace(/\.$/, ""));
  expect(message).toMatch(/\n\nTask: json\n$/);
});
