import { expect, test } from "vitest";
import { momentSchema } from "../../../src/objective/machine/state.ts";
import { story, todo } from "../story.ts";

const followUp = (text = "Also zero") => story().finish().command("say", { text }).resume();
const idle = { worked: false };

test("a reply that changes no file is an answer, and the verdict stands", () => {
  const it = followUp("Why?").reply("Because.", idle);
  expect(it.view).toMatchObject({
    status: "complete",
    revision: 1,
    answer: "Because.",
    answerTo: "Why?",
    evaluations: 1,
    criteria: [{ state: "proven" }],
  });
  expect(it.effects.some(({ activity }) => activity?.text === "Because.")).toBe(true);
});

test("every answer stays in the log, whatever follows it", () => {
  const it = followUp("Why?").reply("Because.", idle);
  const answers = it.effects.flatMap(({ activity }) => (activity?.kind === "answer" ? activity.text : []));
  expect(answers).toEqual(["Done.", "Because."]);
});

test("the stated confidence is that of the work, and not of a mere reply", () => {
  const claim = (confidence: number) => ({ kind: "claimed", text: "So.", confidence });
  const it = story().endTurn(claim(0.6)).checks("pass").evaluator("met").reply("Done.", idle);
  it.command("say", { text: "Why?" }).resume().endTurn(claim(1), idle);
  expect(it.view).toMatchObject({ status: "complete", confidence: 0.6 });
  expect(it.command("say", { text: "Also zero" }).resume().reply().view.confidence).toBeNull();
});

test("a claim without words is asked for its reply", () => {
  const it = followUp().endTurn({ kind: "claimed", text: "", confidence: 1 }, idle);
  expect(it.doing).toBe("answer");
  expect(it.reply("It does.", idle).view).toMatchObject({ status: "complete", answerTo: "Also zero" });
});

test("a change makes the message a criterion, and that turn is checked", () => {
  const it = followUp().writeTodos(todo("1", "completed")).reply();
  expect([it.doing, it.run.revision]).toEqual(["check", 2]);
  expect(it.run.contract.criteria[1]).toMatchObject({ text: "Also zero", since: "head1" });
  expect(it.checks("pass").evaluator("met").reply("Done.", idle).view.answerTo).toBeNull();
});

test("what a killed turn changed makes it a criterion too", () => {
  const it = followUp().send({ type: "recovered", head: "left" }).advance().reply("Done.", idle);
  expect([it.doing, it.run.contract.criteria.length]).toEqual(["check", 2]);
});

test("messages before the first change are one criterion, and an answered one is none", () => {
  const it = followUp("Why?").reply("Because.", idle);
  it.command("say", { text: "Also zero" }).command("say", { text: "And one" }).resume().reply();
  expect(it.run.contract.criteria.slice(1)).toMatchObject([{ text: "Also zero\n\nAnd one" }]);
});

test("the verdict does not stand over the Owner's new Todos or a higher requirement", () => {
  const listed = story().finish().command("say", { text: "Why?" });
  listed.command("todos", { todos: [todo("1", "completed")] }).resume();
  expect(listed.reply("Because.", idle).doing).toBe("check");

  const strict = story().finish().command("say", { text: "Why?" });
  strict.run.evidence.verdict.criteria[0].state = "judged";
  expect(strict.resume({ require: "proven" }).reply("Because.", idle).doing).toBe("check");
});

test("an edit of a complete run dates what it newly asks for, however often it is edited", () => {
  const it = story().finish();
  const { objective } = it.run.contract;
  it.command("edit", { objective: `- ${objective}\n- Divide` });
  it.command("edit", { objective: `- ${objective}\n- Multiply` });
  expect(it.run.contract.criteria.map(({ since }) => since)).toEqual([undefined, "head1"]);
});

test("a rewind takes the follow-up and the Owner's words back with it", () => {
  const it = story().reply();
  const moment = momentSchema.parse(it.run);
  it.checks("pass").evaluator("met").reply("Done.", idle).command("say", { text: "Also zero" });
  it.send({ type: "rewound", moment, session: 2 });
  expect(it.run).toMatchObject({
    reopened: { followUp: null, commit: null },
    conversation: { ownerWords: { latest: [] } },
  });
});

test("an edit in mid-run marks what it words anew, and a later edit keeps the mark", () => {
  const it = story().reply();
  const objective = `- ${it.run.contract.objective}\n- Divide`;
  it.command("edit", { objective }).command("edit", { objective: `${objective}\n- Multiply` });
  expect(it.run.contract.criteria.map(({ reworded }) => reworded)).toEqual([undefined, true, true]);
});
