import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Scope } from "../../src/verifier/reports/report.ts";
import { observed } from "./observed.ts";
import { scratchFolder } from "./scratch.ts";

/** Set ASSAY_TEST_MODULES to another `node_modules` to try other versions of the runners. */
const modules = resolve(process.env.ASSAY_TEST_MODULES ?? "node_modules");

/** Runs `script` through `npm test` in a project that has the real runners installed. */
export function npmTest(script: string, files: Record<string, string>, scope?: Scope) {
  const checkout = scratchFolder();
  symlinkSync(modules, join(checkout, "node_modules"), "junction");
  const manifest = JSON.stringify({ scripts: { test: script }, devDependencies: { chai: "*" } });
  return observed("npm test", { "package.json": manifest, ...files }, { checkout, scope });
}
