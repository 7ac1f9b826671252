import { expect, test } from "vitest";
import { openProject } from "../../../src/assay.ts";
import { settle, unwrap } from "../../../src/editor/engine-process/calls.ts";
import { allows, editorWords, inEditorWords, messageOf, reworded } from "../../../src/editor/remedies.ts";
import { escalations } from "../../../src/milestone/state/standing.ts";
import { footingOn } from "../../../src/objective/ship/footing.ts";
import { AssayError, errorWords } from "../../../src/protocol/errors.ts";
import { nextStep, worded } from "../../../src/protocol/next-steps.ts";
import { plainText, receipt } from "../../../src/protocol/receipt.ts";
import { questionSchema, stopReasonSchema } from "../../../src/protocol/run.ts";
import { finish, milestoneScene, packet } from "../../milestone/scene.ts";
import { testRepository } from "../../support/repository.ts";

test("the engine's advice names the editor's ways", async () => {
  const repository = testRepository({ "notes.txt": "one\n" });
  repository.write({ "notes.txt": "two\n" });
  const project = await openProject(repository.root);

  const verdict = await project.verify({ sandbox: "off" });
  expect(plainText(receipt(verdict))).toContain("--check");
  const inEditor = plainText(receipt(verdict, { host: editorWords }));
  expect(inEditor).not.toContain("--check");
  expect(inEditor).toContain("in .assay/config.yaml");

  const noMilestone = await project.milestones.bundle().catch((error) => error);
  expect(noMilestone.nextStep).toContain("`assay milestone");
  expect(inEditorWords(errorWords(noMilestone))).toContain("Execute as Milestone");
});

test("a refusal to publish names no flag, and offers to leave work out only where that can be done", async () => {
  const { root, base: tip, commit } = testRepository({ "notes.txt": "one\n" });
  const base = commit({ "notes.txt": "two\n" });
  const heads = [commit({ "other.txt": "new\n" }), commit({ "notes.txt": "three\n" }), tip];
  const refusals = await Promise.all(
    heads.map((head) =>
      footingOn(
        { root },
        { name: "origin/main", tip },
        { base: head === tip ? tip : base, head },
        false,
      ).catch((error) => error),
    ),
  );
  expect(refusals.map((error) => allows(error, "publish_alone"))).toEqual([true, false, false]);
  for (const error of refusals) {
    expect(error.nextStep).toContain("--base");
    expect(inEditorWords(errorWords(error))).not.toMatch(/--\w/);
  }
});

test("quoted text stays as it is, even where it reads like Assay's own advice", () => {
  const output = "Bring it back with --again. See `assay status`. ";
  expect(messageOf(worded(output, nextStep("start_run")))).toBe(`${output}Start an objective first.`);
});

test("the editor names the CLI only for what it cannot do itself", () => {
  const steps = Object.entries(editorWords).filter(([, words]) => /--\w|`assay /.test(words("x")));
  expect(steps.map(([step]) => step)).toEqual(["approve_final_requests", "redo_task"]);
});

test("a review bundle names the editor's ways, unfinished or complete", async () => {
  const { run, milestones } = await milestoneScene([packet("a")], { a: [{ status: 402 }, ...finish("a")] });
  for (const way of ["go on with Run Milestone", "bring it here with Apply Changes"]) {
    await run();
    const bundle = await milestones.bundle(editorWords);
    expect(bundle).toContain(way);
    expect(bundle).not.toContain("`assay ");
  }
});

test("a stored stop keeps its step, and shows its sentence when it has none that this version knows", () => {
  const shown = (reason: object) => messageOf(stopReasonSchema.parse({ code: "idle", ...reason }));
  const message = "Go on with `assay milestone run`.";
  const stop = worded("Go on with ", nextStep("run_milestone"), ".");
  expect(stop.message).toBe(message);
  expect(shown(stop)).toBe("Go on with Run Milestone.");
  expect(shown({ message })).toBe(message);
  expect(shown({ message, wording: [{ step: "from_a_later_version" }] })).toBe(message);
});

test("an error keeps its step on the way from the engine's process", async () => {
  const error = new AssayError("no_key", "There is no key.", nextStep("set_key", "SOME_KEY"));
  const sent = JSON.parse(JSON.stringify(await settle(() => Promise.reject(error))));
  expect(() => unwrap(sent)).toThrow(error);
  expect(sent.refusal.words.nextStep).toEqual({ step: "set_key", subject: "SOME_KEY" });
});

test("the sidebar words the choices of a stored escalation", () => {
  const question = questionSchema.parse(escalations.attempts({ id: "slugs", hash: "1" }, {}));
  expect(question.choices).toEqual(["Split it: assay milestone split slugs"]);
  const { milestone } = reworded({ kind: "milestone", milestone: { tasks: [{ question }] } });
  expect(milestone.tasks[0].question.choices).toEqual(["Split it"]);
});
