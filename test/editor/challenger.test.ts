import { expect, test } from "vitest";
import { example, examplePath, fit } from "../support/challenge.ts";
import { call, handIn, say, write } from "../support/model-server.ts";
import { browserPage, editorUrl } from "./support/driver.ts";
import { brokenProject, objective } from "./support/scenario.ts";
import { Workbench } from "./support/workbench.ts";

test("a disputed test can be read where you decide, and opens as a test with its failure", async () => {
  const dispute = call("update_objective", { status: "complete", reason: "Ones are special." });
  const untested = write("twice.js", "export const twice = (n) => n * 2;\n");
  const finish = say("Finished.");
  // It is sent back once for the loose lines, and then for the test.
  const agent = [fit, untested, finish, finish, dispute, say("sum adds.")];
  const project = await brokenProject(agent, {}, [handIn(example)]);
  expect((await project.runFromCli(objective, "--challenge", "on", "--mutate", "5m")).exitCode).toBe(3);
  const window = new Workbench(await browserPage());
  await window.page.goto(editorUrl({ folder: project.root }));
  await expect.poll(() => window.badge()).toBe("1");
  await window.showAssay();

  await expect
    .poll(() => window.section("Question"))
    .toMatch(/disputes[\s\S]*sum\(1, 1\)[\s\S]*It fails with[\s\S]*Ones are special/);
  const source = window.sidebar.locator(".question pre");
  expect(await source.evaluate((block) => block.scrollWidth - block.clientWidth)).toBe(0);
  expect(await window.section("Evidence")).toMatch(
    /of 2 changed lines[\s\S]*twice\.js:1[\s\S]*Counter-example[\s\S]*Open test\//,
  );
  expect(await window.section("Usage")).toMatch(/Challenger \d/);
  expect(await window.violations()).toEqual([]);
  await window.photograph("disputed");

  await window.press(`Open ${examplePath}`);
  await window.line(/adds\sother\snumbers/).waitFor();
  await window.expectStatusBar("Ln 4,");
  await expect
    .poll(() => window.page.locator(".review-widget").innerText())
    .toMatch(/Counter-example[\s\S]*"adds other numbers" fails[\s\S]*3 !== 2/);
  await window.photographWindow("counter-example");

  await window.click("Approve");
  await window.expectState("complete");
  await expect.poll(() => window.section("Evidence")).toContain("Dismissed");
});
