import { join } from "node:path";
import { expect, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { say } from "../support/model-server.ts";
import { installPlannotator, prints } from "../support/plannotator.ts";
import { type EditorWindow, openWindow } from "./support/driver.ts";
import { acceptMissingSandbox, brokenProject, fixes, heldBack, selectServer } from "./support/scenario.ts";
import { Workbench } from "./support/workbench.ts";

const plan = `---
checks:
  sums: node --test
---
# Make sum add

\`sum\` **subtracts** today. Keep <img src="x">, ![a chart](https://example.com/c.png) and
[this](command:workbench.action.closeWindow) as text.

| Call | Result |
| --- | --- |
| \`sum(2, 3)\` | 5 |

## Open questions
- Should it take more than two numbers?

## Acceptance criteria
- \`sum(2, 3)\` is 5 (check: sums)
`;

const shown = (window: EditorWindow, part: string) => () =>
  window.review.locator(`[aria-label="${part}"]`).innerText();
const press = (window: EditorWindow, name: string) => window.review.getByText(name, { exact: true }).click();

/** Both clicks are sent before the page can hear of the first. */
const pressTwice = (window: EditorWindow, name: string) =>
  window.review.getByText(name, { exact: true }).evaluate((button: HTMLElement) => {
    button.click();
    button.click();
  });

async function expectNoError(window: EditorWindow) {
  expect(await window.review.getByRole("alert").count()).toBe(0);
  expect(await window.page.locator(".notification-list-item .codicon-error").count()).toBe(0);
}

test("an idea outlasts a failure and a cancel, and its plan is edited, reviewed and executed", async () => {
  const planning = heldBack(say("Too late."));
  const project = await brokenProject([{ status: 404 }, planning.step, say(plan), ...fixes]);
  const window = new Workbench((await openWindow(project.root)).page);
  await selectServer(window, project.server.baseUrl);
  await window.command("Plan");
  await window.type("What is the idea", "Fix sum");
  await acceptMissingSandbox(window);
  const planAgain = async (after: string) => {
    const notification = window.page.locator(".notification-list-item", { hasText: after });
    await notification.getByRole("button", { name: "Plan Again" }).click();
    await expect.poll(() => window.page.locator(".quick-input-box input").inputValue()).toBe("Fix sum");
    await window.type("What is the idea", "Fix sum");
  };
  await planAgain("does not know the model");
  await planning.reached;
  await window.pressInNotification("Cancel");
  await planAgain("Planning was cancelled");

  await expect.poll(shown(window, "Commands")).toContain("fails in 1 test");
  expect(await shown(window, "For you to decide")()).toContain("more than two numbers");
  expect(await shown(window, "Plan")()).toContain('<img src="x">');
  expect(await window.review.locator("main :is(img, a)").count()).toBe(0);
  expect(await window.violations(window.review)).toEqual([]);
  await window.photographWindow("plan");

  await window.append("- Adding zero changes nothing (preserves: sums)");
  await expect.poll(shown(window, "Contract")).toContain("Adding zero changes nothing");
  expect(await shown(window, "Commands")()).not.toContain("fails");

  await pressTwice(window, "Execute");
  await window.type("more than two numbers", "Two will do");
  await window.expectStatusBar("Assay plan: complete · Make sum add");
  expect(JSON.stringify(project.server.requests.agent.at(-1))).toContain("Answer: Two will do");
  expect((await project.status()).criteria).toHaveLength(2);
  await expect.poll(() => window.review.locator("header").innerText()).toContain("Executed as a run");
  await expectNoError(window);
});

test("a review runs nothing unasked, keeps its feedback over a reload, and refuses a second decision", async () => {
  const project = await brokenProject([say("Unused.")]);
  const path = join(project.root, "idea.md");
  project.write({ "idea.md": plan });
  const window = await openWindow(project.root);
  await window.openFile("idea.md");
  await window.command("Review Plan");
  await expect.poll(shown(window, "Found by code")).toContain("The checks have not been run");

  await window.review.getByRole("button", { name: "more than two numbers" }).click();
  await window.expectStatusBar("Ln 15,");
  await expect.poll(() => window.problems()).toContain("more than two numbers");

  await press(window, "Rework…");
  await window.review.getByRole("textbox").fill("Cover negative numbers");
  await window.photographWindow("rework");
  await window.reload();
  await expect.poll(() => window.review.getByRole("textbox").inputValue()).toBe("Cover negative numbers");
  await press(window, "Cancel");

  const { plans } = await openProject(project.root);
  // The page drops the button if it hears of the decision, and a press may be on its way by then.
  const execute = await window.review.getByText("Execute", { exact: true }).elementHandle();
  await plans.decide((await plans.read(path)).id, { type: "discard" });
  await execute.dispatchEvent("click");
  await expect.poll(() => window.review.getByRole("alert").innerText()).toContain("decided on already");
  expect(Object.values(project.server.requests).flat()).toEqual([]);
  expect(await shown(window, "Commands")()).not.toContain("on the base:");
});

const settled = plan.replace(/## Open questions\n.*\n\n/, "");

test("Rework is cancelled on the page, and Plannotator's approval executes beside a finished run", async () => {
  const reworking = heldBack(say("Too late."));
  const project = await brokenProject([...fixes, reworking.step, ...fixes], {
    "scriptedModel.programs": ".git/bin",
  });
  installPlannotator(project.root, prints("approved", "Keep it short"));
  project.write({ "idea.md": settled });
  const [window] = await Promise.all([openWindow(project.root), project.runFromCli()]);
  const finished = await project.status();
  await selectServer(window, project.server.baseUrl);
  await window.openFile("idea.md");
  await window.command("Review Plan");
  const state = () => window.review.getByRole("status").innerText();

  await press(window, "Rework…");
  await window.review.getByRole("textbox").fill("Cover negative numbers");
  await pressTwice(window, "Rework");
  await acceptMissingSandbox(window);
  await reworking.reached;
  await expect.poll(state).toContain("The Planner is reworking it");
  await press(window, "Cancel");
  await expect.poll(state).toContain("Waiting for your decision");
  expect(project.server.requests.agent).toHaveLength(fixes.length + 1);
  expect(await window.review.getByRole("textbox").inputValue()).toBe("Cover negative numbers");
  await press(window, "Cancel");

  await pressTwice(window, "Review in Plannotator");
  await window.expectStatusBar("Assay plan: complete · Make sum add");
  expect(project.server.requests.agent.at(-1)?.text).toContain("Keep it short");
  await expectNoError(window);
  expect(await project.status()).toMatchObject({ id: finished.id, status: "complete", applied: false });
  expect((await openProject(project.root)).history().map(({ past }) => past)).toEqual([false, false]);
});

test("a milestone says that it is pausing while the Planner works, and a stop there is no error", async () => {
  const splitting = heldBack(say("Too late."));
  const project = await brokenProject([splitting.step]);
  project.write({ "idea.md": settled });
  const window = await openWindow(project.root);
  await selectServer(window, project.server.baseUrl);
  await window.openFile("idea.md");
  await window.command("Review Plan");

  await pressTwice(window, "Execute as Milestone");
  await acceptMissingSandbox(window);
  await splitting.reached;
  await window.click("Pause");
  await expect
    .poll(() => window.sidebar.locator("main").innerText())
    .toContain("Pausing once the Planner has finished");
  await window.click("Stop Now");

  await window.expectNotification("The plan can be executed again");
  await expect
    .poll(() => window.review.getByRole("status").innerText())
    .toContain("Waiting for your decision");
  await expectNoError(window);
  expect(project.server.requests.agent).toHaveLength(1);
});
