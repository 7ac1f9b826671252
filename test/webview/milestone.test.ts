import { expect } from "vitest";
import { openPage, pageTest } from "./support/host.ts";
import {
  blockedMilestone,
  failingCheck,
  failingTest,
  milestonePage,
  parallelMilestone,
  task,
  testFile,
} from "./support/views.ts";

pageTest("a task that has used its attempts shows its failing test, one click from its line", async () => {
  const snapshot = blockedMilestone();
  const sidebar = await openPage("sidebar", snapshot);
  expect(await sidebar.text("Question of shares")).toContain(failingTest);
  expect(await sidebar.text("Question of shares")).not.toMatch(/Do not weaken|smaller ones/);
  await sidebar.button(`${testFile}:12`).click();
  const { commit, contract } = snapshot.shown.milestone.tasks[1].verdict;
  expect(await sidebar.sent()).toEqual([
    { type: "showFailure", check: { commit, contract, id: "test" }, index: 0 },
  ]);
});

pageTest("a milestone that its final check blocks shows the failing test and its log", async () => {
  const finalCheck = { commit: "tip", outcome: "fail", checks: [failingCheck], failures: [] };
  const reason = { code: "final_check_failed", message: "Check `test` fails on the final commit." };
  const tasks = [task("totals", { state: "verified" })];
  const sidebar = await openPage("sidebar", milestonePage(tasks, { status: "blocked", reason, finalCheck }));
  expect(await sidebar.text("Why it stopped")).toContain(failingTest);
  await sidebar.button("Log").click();
  expect(await sidebar.sent()).toEqual([
    { type: "showLog", check: { commit: "tip", contract: "final", id: "test" } },
  ]);
});

pageTest("tasks side by side are all shown, a retry says why, and any of them opens", async () => {
  const sidebar = await openPage("sidebar", parallelMilestone());
  const tasks = await sidebar.text("Tasks");
  expect(tasks.match(/Running/g)).toHaveLength(3);
  expect(tasks).toContain(`Attempt 1: npm test failed. Failing: “${failingTest}”.`);
  expect(await sidebar.page.getByRole("button", { pressed: true }).innerText()).toBe("totals");
  await sidebar.button("Running export").click();
  await sidebar.unfold();
  await sidebar.button("Show the Run of shares").click();
  expect(await sidebar.sent()).toEqual([
    { type: "showTask", task: "export" },
    { type: "showTask", task: "shares" },
  ]);
});

pageTest("an attempt that is over can be read, and takes no message or Todo", async () => {
  const snapshot = parallelMilestone();
  const sidebar = await openPage("sidebar", snapshot);
  const inputs = sidebar.page.getByRole("textbox").or(sidebar.button("Add a Todo"));
  expect(await inputs.count()).toBe(2);
  const reason = { code: "attempt_failed", message: "Attempt 1 is over." };
  Object.assign(snapshot.shown.atWork.run, { status: "paused", state: "paused", doing: null, reason });
  await sidebar.show(snapshot);
  expect(await sidebar.text("Task at work")).toContain("Task totals · its attempt is over");
  expect(await inputs.count()).toBe(0);
});
