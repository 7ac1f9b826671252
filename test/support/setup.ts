import { configureGlobal } from "fast-check";
import { afterAll } from "vitest";
import { isolateEnvironment, removeScratch } from "./scratch.ts";

configureGlobal({ seed: 20_260_101 });
isolateEnvironment();
afterAll(removeScratch);

// secretlint's profiler searches all earlier marks for each new one. The build leaves it out, and here it gets none.
performance.mark = () => {};
