import { join } from "node:path";
import events from "./hooks/node/events.cjs?raw";
import nodeTest from "./hooks/node/node-test.cjs?raw";
import preload from "./hooks/node/preload.cjs?raw";
import { type Runner, writeHooks } from "./runner.ts";
import { withEntry } from "./shims.ts";

const files = { "preload.cjs": preload, "events.cjs": events, "node-test.cjs": nodeTest };

/** Runners inside Node. One preload installs a hook for each of them. */
export const nodeRunner: Runner = {
  arm(site, env) {
    const folder = join(site.hooks, "node");
    writeHooks(folder, files);
    const value = `--require "${join(folder, "preload.cjs").replace(/["\\]/g, "\\$&")}"`;
    const named = { ...env, ASSAY_NODE_OPTION: value };
    return withEntry(site, named, { variable: "NODE_OPTIONS", value, separator: " " }, ["node"]);
  },
};
