import { join } from "node:path";
import { expect, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { say } from "../support/model-server.ts";
import { type EditorWindow, openWindow } from "./support/driver.ts";
import { acceptMissingSandbox, brokenProject, fixes, selectServer } from "./support/scenario.ts";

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

test("a drafted plan is edited, reviewed and executed to completion", async () => {
  const project = await brokenProject([say(plan), ...fixes]);
  const window = await openWindow(project.root);
  await selectServer(window, project.server.baseUrl);
  await window.command("Plan");
  await window.type("What is the idea", "Fix sum");
  await acceptMissingSandbox(window);

  await expect.poll(shown(window, "Commands")).toContain("fails in 1 test");
  expect(await shown(window, "For you to decide")()).toContain("more than two numbers");
  expect(await shown(window, "Plan")()).toContain('<img src="x">');
  expect(await window.review.locator("main :is(img, a)").count()).toBe(0);
  expect(await window.violations(window.review)).toEqual([]);
  await window.photographWindow("plan");

  await window.append("- Adding zero changes nothing (preserves: sums)");
  await expect.poll(shown(window, "Contract")).toContain("Adding zero changes nothing");
  expect(await shown(window, "Commands")()).not.toContain("fails");

  await press(window, "Execute");
  await window.type("more than two numbers", "Two will do");
  await window.expectStatusBar("Assay plan: complete · Make sum add");
  expect(JSON.stringify(project.server.requests.agent.at(-1))).toContain("Answer: Two will do");
  expect((await project.status()).criteria).toHaveLength(2);
  await expect.poll(() => window.review.locator("header").innerText()).toContain("Executed as a run");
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
  await plans.decide((await plans.read(path)).id, { type: "discard" });
  await press(window, "Execute");
  await expect.poll(() => window.review.getByRole("alert").innerText()).toContain("decided on already");
  expect(Object.values(project.server.requests).flat()).toEqual([]);
  expect(await shown(window, "Commands")()).not.toContain("on the base:");
});
