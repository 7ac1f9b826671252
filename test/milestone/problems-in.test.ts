import { join } from "node:path";
import { expect, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { testRepository } from "../support/repository.ts";

test.each([
  [".assay/config.yaml", "version: 1\r\nchekcs: {}\r\n", [[2, "`checks`"]]],
  [".assay/record.yaml", "# Decisions\nentires: []\n", [[2, "`entries`"]]],
  [".assay/config.yaml", "checks: { test: npm test }\n", []],
  ["other/.assay/config.yaml", "chekcs: {}\n", []],
])("unsaved text of %s has its problems on their lines", async (file, text, expected) => {
  const project = await openProject(testRepository({ "a.txt": "" }).root);
  expect(await project.problemsIn(join(project.root, file), text)).toEqual(
    expected.map(([line, likely]) => ({ line, message: expect.stringContaining(String(likely)) })),
  );
});
