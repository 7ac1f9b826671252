import { configureGlobal } from "fast-check";
import { afterAll } from "vitest";
import { isolateEnvironment, removeScratch } from "./scratch.ts";

configureGlobal({ seed: 20_260_101 });
isolateEnvironment();
afterAll(removeScratch);
