import { expect } from "vitest";
import { openPage, pageTest } from "./support/host.ts";
import {
  activityOf,
  asking,
  challenged,
  changedTest,
  choices,
  complete,
  running,
  runPage,
} from "./support/views.ts";

pageTest("a question comes first and usage last, and the cost shows even when that is folded", async () => {
  const sidebar = await openPage("sidebar", runPage({ ...complete(), question: asking().question }));
  const order = await sidebar.page
    .locator("main > :is(.section, .question)")
    .evaluateAll((sections) => sections.map(({ ariaLabel }) => ariaLabel));
  expect(order).toEqual([
    "Question",
    "Criteria",
    "Evidence",
    "Answer",
    "Todos",
    "Activity",
    "Verdicts",
    "Usage",
  ]);
  await sidebar.page.locator("summary", { hasText: "Usage" }).click();
  expect(await sidebar.text("Usage")).toMatch(/^USAGE\s+\$0\.42 · 2 requests$/);
});

pageTest(
  "a double click answers once, even when the next question has taken the place of the first",
  async () => {
    const run = asking();
    const sidebar = await openPage("sidebar", runPage(run));
    const { mouse, keyboard } = sidebar.page;
    const answer = { type: "answer", runId: run.id, answer: { type: "choice", text: choices[0] } };
    await sidebar.button(choices[0]).dblclick();
    expect(await sidebar.sent()).toEqual([{ ...answer, questionId: "q1" }]);

    await sidebar.show(runPage({ ...run, question: { ...run.question, id: "q2" } }));
    await mouse.down({ clickCount: 2 });
    await mouse.up({ clickCount: 2 });
    expect(await sidebar.sent()).toEqual([]);
    await keyboard.press("Enter");
    expect(await sidebar.sent()).toEqual([{ ...answer, questionId: "q2" }]);
  },
);

pageTest("a double click removes one Todo, and turns two pages of activity", async () => {
  const page = runPage(running());
  page.shown.activity.hasEarlier = true;
  const sidebar = await openPage("sidebar", page);
  await sidebar.button(/^Remove: Find/).dblclick();
  await sidebar.button("Earlier").dblclick();
  expect((await sidebar.sent()).map(({ type }) => type)).toEqual([
    "editTodos",
    "showActivity",
    "showActivity",
  ]);
});

pageTest("a changed test is summed up, and opens in the editor's diff", async () => {
  const run = changedTest();
  const sidebar = await openPage("sidebar", runPage(run));
  await sidebar.unfold();
  expect(await sidebar.text("Question")).not.toMatch(/diff --git|@@/);
  expect(await sidebar.text("Evidence")).toContain("The change edits test/billing");
  expect(await sidebar.page.getByRole("deletion").innerText()).toContain("[334, 333, 333]");
  expect(await sidebar.page.getByRole("insertion").innerText()).toContain("[333, 333, 333]");
  await sidebar.button("Review in the Diff").click();
  await sidebar.button("Approve").click();
  expect(await sidebar.sent()).toEqual([
    { type: "command", command: "reviewQuestion", runId: run.id },
    { type: "answer", runId: run.id, questionId: run.question.id, answer: { type: "approve" } },
  ]);
});

pageTest("a counter-example opens from the evidence, and from a question that disputes it", async () => {
  const run = challenged();
  const dispute = { category: "approval", evidence: ["assert(sum(1, 1))\n\nIt fails with:\n3 is not 2"] };
  const question = { ...asking("The agent disputes `adds ones`.").question, ...dispute };
  const sidebar = await openPage("sidebar", runPage({ ...run, question }));
  for (const button of await sidebar.button("Open test/ones.test.js").all()) await button.click();
  const { commit, contract } = run.verdict;
  const opened = { type: "showCounterExample", verdict: { commit, contract }, index: 0 };
  expect(await sidebar.sent()).toEqual([opened, opened]);
});

pageTest("the title is the whole objective if that is short, and else shows that it goes on", async () => {
  const run = running();
  const sidebar = await openPage("sidebar", runPage(run));
  const titles = [];
  for (const objective of [run.objective, run.objective.repeat(2), `${run.name}.`, "plans/bill.md"]) {
    await sidebar.show(runPage({ ...run, objective }));
    titles.push(await sidebar.page.locator("h1").innerText());
  }
  expect(titles).toEqual([run.objective, `${run.name}…`, run.name, run.name]);
});

pageTest("activity keeps its newest entry in view when the sidebar gets narrower", async () => {
  const notes = Array(30).fill({ kind: "step", text: "Running the check on the change, and on the base" });
  const sidebar = await openPage("sidebar", runPage(running(), activityOf(notes)), 400);
  const list = sidebar.page.getByRole("list", { name: "Entries" });
  await sidebar.resize(220);
  await expect
    .poll(() =>
      list.evaluate(({ scrollHeight, scrollTop, clientHeight }) => scrollHeight - scrollTop - clientHeight),
    )
    .toBeLessThan(2);
});
