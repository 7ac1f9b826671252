import * as z from "zod";
import { digest } from "../platform/digest.ts";
import { mentionsIn } from "./ties.ts";

export const criterionSchema = z.object({
  /** `C1`, `C2`… */
  id: z.string(),
  text: z.string(),
  /** For the Owner to check by hand. */
  human: z.boolean(),
  /** Ids of checks that should hold a witness for it. */
  checks: z.array(z.string()),
  /** Ids of checks that only have to keep passing. */
  preserves: z.array(z.string()),
  /** It names no check: as the whole of a plain objective, it is tied to every one. */
  implicit: z.literal(true).optional(),
  /** The commit that was complete when the Owner asked for this. Only what failed there can prove it. */
  since: z.string().optional(),
  /** Worded after work on another objective, whose witnesses it may hold. Only the evaluator can tell which fit. */
  reworded: z.literal(true).optional(),
});
export type Criterion = z.infer<typeof criterionSchema>;

/** What a rendered check measures. Sizes are written `WIDTHxHEIGHT`. */
const renderSchema = z.object({
  url: z.string(),
  pages: z.array(z.string()),
  viewports: z.array(z.string()),
  require: z.array(
    z.object({
      selector: z.string(),
      text: z.string().nullable(),
      minSize: z.string().nullable(),
      pages: z.array(z.string()),
      viewports: z.array(z.string()),
    }),
  ),
  ignore: z.array(z.string()),
  skip: z.array(z.enum(["console", "requests", "overflow", "accessibility"])),
  startTimeoutMs: z.number(),
  waitMs: z.number(),
});
export type Render = z.infer<typeof renderSchema>;

const checkSchema = z.object({
  id: z.string(),
  /** A shell command. */
  run: z.string(),
  origin: z.enum(["declared", "detected"]),
  /** A declared check is a `test`. */
  kind: z.enum(["test", "lint", "types", "build"]),
  /** Relative to the repository's root, with forward slashes; `.` for the root. */
  cwd: z.string(),
  /** Globs. When there are any, the check runs only if a changed file matches one. */
  when: z.array(z.string()),
  expect: z.enum(["pass", "no-new-failures"]),
  timeoutMs: z.number(),
  covers: z.string().nullable(),
  /** A declared report: at the glob `path`, else at `$ASSAY_REPORT`. */
  report: z.object({ format: z.enum(["junit", "tap"]), path: z.string().nullable() }).nullable(),
  hidden: z.string().nullable(),
  /** Then `run` starts the app. */
  render: renderSchema.optional(),
  /** Added for one verdict. It counts against a change only for what the change broke. */
  extra: z.literal(true).optional(),
});
export type Check = z.infer<typeof checkSchema>;

/** What one revision must achieve and how that is checked. Only the Owner changes it. */
export const contractSchema = z.object({
  /** The objective, or the whole text of the plan. */
  objective: z.string(),
  criteria: z.array(criterionSchema),
  checks: z.array(checkSchema),
  /** The base has no checks of the project's own, so those detected on the candidate join `checks`. */
  detectsLate: z.literal(true).optional(),
  /** The checks that flags took the place of. */
  replaced: z.array(checkSchema.pick({ id: true, run: true })).optional(),
  /** Null when undeclared: then each commit gets the setup that is detected on it. */
  setup: z.array(z.string()).nullable(),
  build: z.array(z.string()),
  copy: z.array(z.string()),
  env: z.array(z.string()),
  reach: z.array(z.string()),
  /** Absolute, or from `~/`. Left out when empty, so that a contract stored without it keeps its hash. */
  read: z.array(z.string()).optional(),
  protect: z.array(z.string()),
  inputs: z.array(z.string()),
  mayChange: z.array(z.string()),
  /** `none`: the objective is a question to answer. */
  changes: z.enum(["any", "none"]),
});
export type Contract = z.infer<typeof contractSchema>;

/** What a contract asks of the Owner's machine. */
export const accessKinds = ["copy", "env", "reach", "read"] as const;
export const noAccess = { copy: [], env: [], reach: [], read: undefined } satisfies Partial<Contract>;

/** Parsing first puts the keys in the schema's order, so equal contracts hash alike. */
export function contractHash(contract: Contract): string {
  return digest(contractSchema.parse(contract));
}

/** An implicit criterion is also tied to the `checks` that were detected after the contract was made. */
export function tiedCriteria(contract: Contract, checks: { id: string }[]): Criterion[] {
  const late = lateChecks(contract, checks).map(({ id }) => id);
  return contract.criteria.map((criterion) =>
    isImplicit(criterion, contract)
      ? { ...criterion, checks: [...criterion.checks, ...late], implicit: true }
      : criterion,
  );
}

/** Ids of the checks that a criterion names. Those must be green: skipped or forgiven will not do. */
export function namedChecks(contract: Contract): string[] {
  const naming = contract.criteria.filter((criterion) => !isImplicit(criterion, contract));
  return [...new Set(naming.flatMap(({ checks, preserves }) => [...checks, ...preserves]))];
}

/** Those of `checks` that were detected on the candidate. */
export function lateChecks<Each extends { id: string }>(contract: Contract, checks: Each[]): Each[] {
  return checks.filter(({ id }) => !contract.checks.some((check) => check.id === id));
}

/** A contract stored without the mark shows it by ties that its text does not make. */
function isImplicit({ implicit, text, checks, preserves }: Criterion, { objective }: Contract): boolean {
  const isTied = checks.length + preserves.length > 0;
  return implicit ?? (isTied && text === objective && mentionsIn({ text, line: 1 }).length === 0);
}
