import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readScreenshot } from "../../../src/objective/store/screenshots.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import { testRepository } from "../../support/repository.ts";
import { writeFiles } from "../../support/scratch.ts";

const png = Buffer.from("89504e470d0a1a0a00", "hex");

test("only a PNG among Assay's own files is read as a screenshot", async () => {
  const { root } = testRepository({ "logo.png": png });
  const repository = await openRepository(root);
  writeFiles(repository.stateDir, { "page.png": png, "text.png": "<svg/>" });
  symlinkSync(join(root, "logo.png"), join(repository.stateDir, "link.png"));
  const read = (name: string) => readScreenshot(repository, join(repository.stateDir, name));

  expect(await read("page.png")).toEqual(png);
  for (const name of ["text.png", "link.png", "../../logo.png"]) expect(await read(name)).toBeNull();
  rmSync(join(repository.stateDir, "page.png"));
  expect(await read("page.png")).toBeNull();
});
