import * as z from "zod";
import type { Check } from "../../contract/contract.ts";
import type { Report, Scope } from "../reports/report.ts";
import type { Overlay } from "./overlay.ts";

/** One run of one check. Its report's `scope` says how much of `files` and `untilFailure` took effect. */
export interface Trial extends Scope {
  check: Check;
  /** Results are cached by the tree, so any commit of it will do. */
  commit: string;
  /** For progress, such as "the base". */
  label: string;
  /** Files laid over the tree after its setup and before its build. They need no commit. */
  overlay?: Overlay;
  /** Tells a further run of the same trial from the first. Each value has its own place in the cache. */
  repeat?: number | string;
  /** In place of the check's own deadline. */
  timeoutMs?: number;
}

const tests = z.array(
  z.object({
    id: z.string(),
    name: z.string(),
    status: z.enum(["passed", "failed", "skipped"]),
    file: z.string().optional(),
    line: z.number().optional(),
    message: z.string().optional(),
    loadFailure: z.boolean().optional(),
    blocks: z.string().optional(),
    skippedParts: z.number().optional(),
    faults: z.array(z.object({ kind: z.string(), text: z.string() })).optional(),
  }),
);
const strings = z.array(z.string());
const scope = z.object({ files: strings.optional(), untilFailure: z.boolean().optional() }).optional();
const heard = {
  runners: strings,
  tests,
  disarmed: strings.optional(),
  isolated: z.boolean().optional(),
  scope,
};
const reportSchema: z.ZodType<Report> = z.discriminatedUnion("state", [
  z.object({ state: z.literal("none"), unheard: z.string().optional(), scope }),
  z.object({ state: z.literal("whole"), ...heard }),
  z.object({ state: z.literal("broken"), ...heard, problem: z.string() }),
]);

/** What happened when one check was run on one tree. It holds no judgement. */
export const checkRunSchema = z.object({
  /** Its name in the cache. */
  key: z.string(),
  /** When it ended, in milliseconds since 1970. */
  endedAt: z.number().optional(),
  /** How far it got. Any stage before `check` is one that failed. */
  stage: z.enum(["checkout", "setup", "build", "check"]),
  /** The command of that stage. */
  command: z.string(),
  exitCode: z.number().nullable(),
  trouble: z
    .enum(["timed_out", "tool_missing", "network", "disk_full", "outside_code", "no_browser", "port_taken"])
    .nullable(),
  report: reportSchema,
  /** Assay's reporter broke the command, so this is a run without it. */
  unobserved: z.boolean(),
  /** The end of the output. */
  output: z.string(),
  log: z.string(),
  /** Of the pages that loaded. */
  screenshots: z.array(z.object({ page: z.string(), viewport: z.string(), file: z.string() })).optional(),
});
export type CheckRun = z.infer<typeof checkRunSchema>;
export type Trouble = NonNullable<CheckRun["trouble"]>;

/** A run before it is stored, with all its output. */
export type Attempt = Omit<CheckRun, "key" | "endedAt" | "log" | "screenshots"> & {
  pictures?: { page: string; viewport: string; png: Buffer }[];
  /** For the log alone. */
  details?: string;
};
