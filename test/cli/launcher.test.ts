import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { launch } from "../support/cli.ts";
import { scratchFolder } from "../support/scratch.ts";

test("compiled code is kept, and the CLI starts all the same when it is damaged or cannot be kept", async () => {
  const home = scratchFolder();
  const expectToStart = async (ASSAY_HOME: string) =>
    expect(await launch(home, ["--version"], { ASSAY_HOME }).ended).toMatchObject({
      exitCode: 0,
      stdout: `${version}\n`,
      stderr: "",
    });

  await expectToStart(home);
  const folder = join(home, "cache", "compiled");
  const file = join(folder, readdirSync(folder)[0]);
  // V8 checks the start of its code, and would trust the rest.
  const damaged = readFileSync(file).fill(0xff, 1000);
  writeFileSync(file, damaged);
  await expectToStart(home);

  expect(readFileSync(file).equals(damaged)).toBe(false);
  await expectToStart(home);
  await expectToStart(join(file, "below a file"));
});
