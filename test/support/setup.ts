import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { secretLintProfiler } from "@secretlint/profiler";
import { configureGlobal } from "fast-check";
import { afterAll } from "vitest";
import { isolateEnvironment, removeScratch } from "./scratch.ts";

configureGlobal({ seed: 20_260_101 });
isolateEnvironment();
afterAll(removeScratch);
// The build leaves this profiler out too: with it, each scan takes longer than the one before.
secretLintProfiler.mark = () => {};

// Every test file has a new home, and would else start by compiling the CLI again.
const { ASSAY_TEST_CLI, ASSAY_HOME = "" } = process.env;
if (ASSAY_TEST_CLI) {
  const [shared, cache] = [join(dirname(ASSAY_TEST_CLI), "compiled"), join(ASSAY_HOME, "cache")];
  for (const folder of [shared, cache]) mkdirSync(folder, { recursive: true });
  symlinkSync(shared, join(cache, "compiled"), "junction");
}
