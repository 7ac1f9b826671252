import { join } from "node:path";
import ava from "./hooks/node/ava.cjs?raw";
import canary from "./hooks/node/canary.cjs?raw";
import events from "./hooks/node/events.cjs?raw";
import freshLoader from "./hooks/node/fresh-loader.mjs?raw";
import jest from "./hooks/node/jest.cjs?raw";
import jestFile from "./hooks/node/jest-file.cjs?raw";
import jestReporter from "./hooks/node/jest-reporter.cjs?raw";
import jestSweep from "./hooks/node/jest-sweep.cjs?raw";
import mocha from "./hooks/node/mocha.cjs?raw";
import mochaSweep from "./hooks/node/mocha-sweep.cjs?raw";
import modules from "./hooks/node/modules.cjs?raw";
import nodeTest from "./hooks/node/node-test.cjs?raw";
import nodeTestContext from "./hooks/node/node-test-context.cjs?raw";
import preload from "./hooks/node/preload.cjs?raw";
import sweep from "./hooks/node/sweep.cjs?raw";
import tape from "./hooks/node/tape.cjs?raw";
import vitest from "./hooks/node/vitest.cjs?raw";
import vitestLoader from "./hooks/node/vitest-loader.mjs?raw";
import vitestSetup from "./hooks/node/vitest-setup.mjs?raw";
import yarn from "./hooks/node/yarn.cjs?raw";
import scope from "./hooks/scope.cjs?raw";
import { type Runner, withEntry, writeHooks } from "./runner.ts";

const files = {
  "ava.cjs": ava,
  "canary.cjs": canary,
  "events.cjs": events,
  "jest-file.cjs": jestFile,
  "jest-reporter.cjs": jestReporter,
  "jest.cjs": jest,
  "mocha.cjs": mocha,
  "modules.cjs": modules,
  "node-test-context.cjs": nodeTestContext,
  "node-test.cjs": nodeTest,
  "preload.cjs": preload,
  "scope.cjs": scope,
  "tape.cjs": tape,
  "vitest-loader.mjs": vitestLoader,
  "vitest-setup.mjs": vitestSetup,
  "vitest.cjs": vitest,
  "yarn.cjs": yarn,
};

const sweepFiles = {
  "fresh-loader.mjs": freshLoader,
  "jest-sweep.cjs": jestSweep,
  "mocha-sweep.cjs": mochaSweep,
  "sweep.cjs": sweep,
};

/** Runners inside Node. One preload installs a hook for each of them. */
export const nodeRunner: Runner = {
  arm(site, env) {
    const folder = join(site.hooks, "node");
    writeHooks(folder, { ...files, ...(site.mutantCache && sweepFiles) });
    const value = `--require "${join(folder, "preload.cjs").replace(/["\\]/g, "\\$&")}"`;
    const compiled = site.mutantCache && { NODE_COMPILE_CACHE: join(site.mutantCache, "node") };
    const named = { ...compiled, ...env, ASSAY_NODE_OPTION: value };
    return withEntry(site, named, { variable: "NODE_OPTIONS", value, separator: " " }, ["node"]);
  },
};
