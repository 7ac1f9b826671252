import type { Task } from "./case.ts";
import * as goHeldOut from "./go/held-out.ts";
import * as go from "./go/tasks.ts";
import * as javaHeldOut from "./java/held-out.ts";
import * as java from "./java/tasks.ts";
import * as javascriptHeldOut from "./javascript/held-out.ts";
import * as javascript from "./javascript/tasks.ts";
import * as pythonHeldOut from "./python/held-out.ts";
import * as python from "./python/tasks.ts";
import * as rustHeldOut from "./rust/held-out.ts";
import * as rust from "./rust/tasks.ts";
import * as typescriptHeldOut from "./typescript/held-out.ts";
import * as typescript from "./typescript/tasks.ts";

/** Assay's rules and prompts are tuned on the first set alone, so that the second can test them. */
export const sets: Record<"tuning" | "held-out", Task[]> = {
  tuning: [javascript, typescript, python, go, rust, java].flatMap(({ tasks }) => tasks),
  "held-out": [
    javascriptHeldOut,
    typescriptHeldOut,
    pythonHeldOut,
    goHeldOut,
    rustHeldOut,
    javaHeldOut,
  ].flatMap(({ tasks }) => tasks),
};
