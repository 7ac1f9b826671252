import { expect } from "vitest";
import { listOf } from "../../src/protocol/overview.ts";
import type { RunView } from "../../src/protocol/run.ts";
import { openPage, pageTest } from "./support/host.ts";
import { activityOf, asking, complete, running, runPage } from "./support/views.ts";

const first = { ...complete(), id: "first", name: "Round the shares", startedAt: 1 };
const second = { ...asking(), id: "second", lane: "run-2", startedAt: 2 };
const old = { ...complete(), id: "old", name: "Export a bill", past: true, proven: true };

function showing(run: RunView) {
  const page = runPage(run);
  const overview = { shown: page.shown, runs: [first, second], past: [old], unreadable: [], milestone: null };
  return { ...page, runs: listOf(overview) };
}

pageTest("each run has its own buttons and draft, and the list keeps the focus between them", async () => {
  const sidebar = await openPage("sidebar", showing(first));
  const box = sidebar.page.getByRole("textbox", { name: "Message the agent" });
  expect(await sidebar.text("Runs")).toMatch(
    /1 needs you.*needs your answer.*ready to apply · \$0\.42.*Export/s,
  );
  expect([await sidebar.clipped(220, 400), await sidebar.violations()]).toEqual([[], []]);
  await sidebar.photograph("runs");
  await box.fill("For the first");
  await sidebar.button("Apply Changes").click();
  await sidebar.button(/^Split a bill/).press("Enter");
  expect(await sidebar.sent()).toEqual([
    { type: "typing", isTyping: true },
    { type: "typing", isTyping: false },
    { type: "command", command: "applyChanges", runId: "first" },
    { type: "showRun", runId: "second", lane: "run-2" },
  ]);

  await sidebar.show(showing(second));
  expect(await sidebar.page.locator(":focus").getAttribute("aria-current")).toBe("true");
  expect(await box.inputValue()).toBe("");
  await sidebar.show(showing(first));
  expect(await box.inputValue()).toBe("For the first");
  await sidebar.show(showing(old));
  expect(await box.count()).toBe(0);
});

pageTest("the header says what the agent is doing now, and that its last try failed", async () => {
  const run = running();
  const activity = activityOf([{ kind: "tool", text: "write src/billing/split.js", turn: run.turn }]);
  const sidebar = await openPage("sidebar", runPage(run, activity));
  expect(await sidebar.page.locator("header").innerText()).toMatch(
    /Running · last try failed.*Hand the remaining cents.*write src\/billing\/split\.js/s,
  );
  await sidebar.photograph("doing-now");
});
