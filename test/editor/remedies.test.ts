import { expect, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { inEditorWords, nextStepFor } from "../../src/editor/remedies.ts";
import { plainText, receipt } from "../../src/protocol/receipt.ts";
import { testRepository } from "../support/repository.ts";

test("the engine's advice names the editor's ways, and a project's own flags stay", async () => {
  const repository = testRepository({ "notes.txt": "one\n" });
  repository.write({ "notes.txt": "two\n" });
  const project = await openProject(repository.root);

  const unchecked = plainText(receipt(await project.verify({ sandbox: "off" })));
  expect(unchecked).toContain("--check");
  expect(inEditorWords(unchecked)).not.toContain("--check");
  expect(inEditorWords(unchecked)).toContain("in .assay/config.yaml");

  const noMilestone = await project.milestones.bundle().catch((error) => error);
  expect(noMilestone.nextStep).toContain("`assay milestone");
  expect(nextStepFor(noMilestone)).toContain("Execute as Milestone");

  const output = "Run prettier with --check --base main";
  expect(inEditorWords(output)).toBe(output);
});
