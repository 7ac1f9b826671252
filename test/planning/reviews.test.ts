import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { planToExecute } from "../../src/planning/reviews.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { assayIn } from "../support/cli.ts";
import { brokenSum, testRepository } from "../support/repository.ts";

const text = "# Sum\n## Acceptance criteria\n- It adds (check: test)\n";

async function reviewed() {
  const repository = testRepository({ ...brokenSum, "plän 1.md": text });
  const project = await openProject(repository.root);
  const path = join(repository.root, "plän 1.md");
  return { ...repository, project, plans: project.plans, path, id: (await project.plans.read(path)).id };
}

test("unsaved text is read without running a command, and has an id of its own", async () => {
  const { plans, path, id, root } = await reviewed();
  const command = `touch ${join(root, "ran")}`;
  const unsaved = await plans.read(path, `---\nbuild: [make]\nchecks:\n  test: ${command}\n---\n${text}`);
  expect(unsaved.contract).toMatchObject({
    criteria: [{ id: "C1", line: 8 }],
    commands: [{ command: "make" }, { id: "project:test", command: "npm test" }, { id: "test", command }],
  });
  expect(existsSync(join(root, "ran"))).toBe(false);
  await expect(plans.decide(unsaved.id, { type: "run" })).rejects.toMatchObject({ code: "stale_review" });
  expect((await plans.read(path, text.replaceAll("\n", "\r\n"))).id).toBe(id);
});

test("of decisions from several processes, one wins", async () => {
  const { root, plans, id } = await reviewed();
  const racers = await Promise.all([1, 2, 3].map(() => assayIn(root, "plan", "--discard", "plän 1.md")));
  expect(racers.map(({ exitCode }) => exitCode).sort()).toEqual([0, 2, 2]);
  await expect(plans.decide(id, { type: "run" })).rejects.toMatchObject({ code: "already_decided" });
});

test("a start is refused when the file has changed since its review", async () => {
  const { project, write, path, id } = await reviewed();
  write({ "plän 1.md": `${text}- It also multiplies\n` });
  await expect(project.lane().start({ plan: path, reviewId: id })).rejects.toMatchObject({
    code: "stale_review",
  });
});

test.each(["", "nonsense", "a.AAAA"])("the id %j is stale", async (id) => {
  const { plans } = await reviewed();
  await expect(plans.decide(id, { type: "discard" })).rejects.toMatchObject({ code: "stale_review" });
});

test("a review is executed in the way that was decided, and the plan can be started afresh", async () => {
  const { root, plans, path, id } = await reviewed();
  const repository = await openRepository(root);
  expect((await plans.decide(id, { type: "run" })).decision).toBe("run");
  expect(() => planToExecute(repository, path, "milestone", id)).toThrow(/already been executed/);
  expect(planToExecute(repository, path, "run", id).text).toBe(text);
  expect(planToExecute(repository, path, "milestone").text).toBe(text);
});
