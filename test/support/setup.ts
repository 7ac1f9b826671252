import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { configureGlobal } from "fast-check";
import { afterAll } from "vitest";
import { isolateEnvironment, removeScratch } from "./scratch.ts";

configureGlobal({ seed: 20_260_101 });
isolateEnvironment();
afterAll(removeScratch);

// secretlint's profiler searches all earlier marks for each new one. The build leaves it out, and here it gets none.
performance.mark = () => {};

// Every test file has a new home, and would else start by compiling the CLI again.
const { ASSAY_TEST_CLI, ASSAY_HOME = "" } = process.env;
if (ASSAY_TEST_CLI) {
  const [shared, cache] = [join(dirname(ASSAY_TEST_CLI), "compiled"), join(ASSAY_HOME, "cache")];
  for (const folder of [shared, cache]) mkdirSync(folder, { recursive: true });
  symlinkSync(shared, join(cache, "compiled"), "junction");
}
