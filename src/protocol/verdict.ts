import * as z from "zod";
import { storedCode } from "./codes.ts";

export const outcomeSchema = z.enum(["pass", "fail", "review", "inconclusive"]);
export type Outcome = z.infer<typeof outcomeSchema>;

const criterionStateSchema = z.enum(["proven", "self-tested", "judged", "unproven", "failed", "human"]);
export type CriterionState = z.infer<typeof criterionStateSchema>;

/** The least that the Owner accepts for every criterion, or with `held` for every changed line. */
export const requirementSchema = z.enum(["proven", "self-tested", "held"]);
export type Requirement = z.infer<typeof requirementSchema>;

/** One, or several that must all be met. */
export const requirementsSchema = z.union([requirementSchema, z.array(requirementSchema)]);
export type Requirements = z.infer<typeof requirementsSchema>;

export function eachRequirement(require: Requirements | null | undefined): Requirement[] {
  return [...new Set([require ?? []].flat())];
}

/** As the Owner would type them. */
export function requireFlags(require: Requirements): string {
  return eachRequirement(require)
    .map((each) => `--require ${each}`)
    .join(" ");
}

const testFailureSchema = z.object({
  test: z.string(),
  change: z.enum(["regressed", "new", "still_failing", "not_run"]),
  message: z.string(),
  /** Relative to the repository's root. */
  file: z.string().optional(),
  line: z.number().optional(),
});
export type TestFailure = z.infer<typeof testFailureSchema>;

/** One page at one viewport. Each side is the absolute path of a PNG, or null where the page did not load. */
const screenshotPairSchema = z.object({
  page: z.string(),
  viewport: z.string(),
  base: z.string().nullable(),
  candidate: z.string().nullable(),
});
export type ScreenshotPair = z.infer<typeof screenshotPairSchema>;

/** Something that a check lacks, under the key of the config that would give it. */
const needSchema = z.object({
  kind: z.enum(["copy", "env", "reach", "read", "build"]),
  subject: z.string(),
});
export type Need = z.infer<typeof needSchema>;

export const checkResultSchema = z.object({
  id: z.string(),
  command: z.string(),
  /** `skipped`: the check decides nothing for this change, and a gap says why. */
  outcome: z.enum([...outcomeSchema.options, "skipped"]),
  /** One sentence on why the outcome is what it is. */
  summary: z.string(),
  coverage: z.string(),
  /** Null when the check gave no report and counts by its exit code. */
  tests: z.object({ passed: z.number(), failed: z.number(), skipped: z.number() }).nullable(),
  /** How many of the tests that pass did so on the base too. */
  stillPassing: z.number().optional(),
  /** The first few; `tests` has the count. */
  failures: z.array(testFailureSchema),
  /** The end of the output, for a check that did not pass. */
  output: z.string(),
  /** The file with the stored output. */
  log: z.string().nullable(),
  /** Then `output` is that of setup. */
  setupFailed: z.boolean().optional(),
  /** What it is inconclusive for want of. */
  needs: z.array(needSchema).optional(),
  /** Only a rendered check has them. */
  screenshots: z.array(screenshotPairSchema).optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

export const witnessSchema = z.object({
  check: z.string(),
  test: z.string(),
  origin: z.enum(["base", "owner", "change", "challenger"]),
  /** It had no result of its own before the change: its file did not load, or nothing was built. */
  unloaded: z.boolean().optional(),
  /** It failed on this later commit, and speaks only for the criteria that were added there. */
  since: z.string().optional(),
  /** A lint, types or build check that no criterion names. It proves nothing unless the evaluator cites it. */
  incidental: z.boolean().optional(),
  /** On the first witness from each file of the Challenger's, which no commit holds: the start of that file. */
  source: z.string().optional(),
});
export type Witness = z.infer<typeof witnessSchema>;

export type FindingKind =
  // From comparing the runs of a check.
  | "guarded-change"
  | "allowed-change"
  | "test-gone"
  | "disarmed"
  | "flaky"
  | "still-failing"
  | "step-unseen"
  | "load-failure"
  | "base-unread"
  | "packaging-broken"
  // From reading the change.
  | "empty-change"
  | "unexpected-change"
  | "test-silenced"
  | "assertions-lost"
  | "assertions-folded"
  | "inline-test-changed"
  | "protected-path"
  | "attributes-changed"
  | "config-changed"
  | "secret-added"
  | "suppression-added"
  | "test-literal"
  | "not-inspected"
  // From the Challenger.
  | "counter-example"
  // From what the Owner requires of a criterion.
  | "below_requirement";

const namesSchema = z.object({ names: z.array(z.string()), count: z.number() });

export const findingSchema = z.object({
  /** Derived from what was found, so that accepting it covers exactly that. */
  id: z.string(),
  kind: storedCode<FindingKind>(),
  message: z.string(),
  /** Only `review` findings hold a verdict back. */
  severity: z.enum(["review", "accepted", "info"]),
  file: z.string().optional(),
  /** What the Owner needs in order to decide, such as a diff. */
  detail: z.string().optional(),
  /** The tests that it is about: the first few names, and how many there are. Read them with `listedTests`. */
  tests: namesSchema.optional(),
  /** Some of those tests failed on the base too. */
  failedBefore: z.boolean().optional(),
  /** The id that it shares with the other findings of its cause. Accepting that accepts exactly those. */
  group: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** What the change did to existing tests, and to what runs them. */
const rewritesSchema = z.object({
  /** The first few of `count`. `line` is in the old file, and a side is empty where there is no such line. */
  lines: z.array(z.object({ file: z.string(), line: z.number(), before: z.string(), after: z.string() })),
  count: z.number(),
  /** Files that were deleted, and not moved. */
  deleted: namesSchema,
});
export type Rewrites = z.infer<typeof rewritesSchema>;

/** A changed line that could break with no test noticing. `tried` says how, in words for people and models. */
const looseLineSchema = z.object({
  file: z.string(),
  line: z.number(),
  why: z.enum(["not-run", "mutation", "revert"]),
  tried: z.string(),
});
export type LooseLine = z.infer<typeof looseLineSchema>;

/** Each changed line that holds behaviour is held, untried or loose. `loose` lists the worst, so count with `looseCount`. */
export const linesSchema = z.object({
  changed: z.number(),
  held: z.number(),
  untried: z.number(),
  /** Nothing is left to try, so more time would not settle the untried lines. */
  isExhausted: z.boolean().optional(),
  loose: z.array(looseLineSchema),
  /** The first few runs of held lines, each from its first line to its last. */
  heldRanges: z
    .array(z.object({ file: z.string(), ranges: z.array(z.tuple([z.number(), z.number()])) }))
    .optional(),
});
export type Lines = z.infer<typeof linesSchema>;

export function looseCount({ changed, held, untried }: Lines): number {
  return changed - held - untried;
}

/** A test of the Challenger's that fails on the change. It is a `regression` if it passes on the base. */
const counterExampleSchema = z.object({
  test: z.string(),
  file: z.string(),
  /** The check that runs it. */
  check: z.string().optional(),
  kind: z.enum(["regression", "unmet"]),
  /** False only when the evaluator has dismissed it, or the Owner has set it aside. */
  upheld: z.boolean(),
  /** How it fails on the change. */
  failure: z.string(),
  /** The reason for the ruling. It is there once there is one, and may be empty. */
  why: z.string().optional(),
});
export type CounterExample = z.infer<typeof counterExampleSchema>;

export const testFileSchema = z.object({
  path: z.string(),
  text: z.string(),
  /** It also holds a test that fails or is flaky, and is no counter-example. */
  failsOtherwise: z.boolean().optional(),
});
export type TestFile = z.infer<typeof testFileSchema>;

export const challengeSchema = z.object({
  tests: z.number(),
  counterExamples: z.array(counterExampleSchema),
  /** The source of the counter-examples. */
  files: z.array(testFileSchema).optional(),
  /** In a run: the tests that were upheld against an earlier commit, and pass on this one. */
  mended: z.array(z.string()).optional(),
});
export type Challenge = z.infer<typeof challengeSchema>;

const check = z.string();
const strings = z.array(z.string());

/** Something that a verdict leaves unknown. Each holds no more than its sentence does. */
const gapSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["exit-code-only", "base-unfinished", "own-witnesses"]), check }),
  z.object({ kind: z.enum(["forgiven", "unloaded", "idle-tests"]), check, tests: z.string() }),
  z.object({ kind: z.literal("red-base"), check, needs: z.array(needSchema), isCertain: z.boolean() }),
  z.object({ kind: z.literal("skipped-check"), check, summary: z.string() }),
  z.object({ kind: z.literal("replaced-check"), check, command: z.string() }),
  z.object({ kind: z.literal("late-checks"), commands: strings }),
  z.object({ kind: z.enum(["no-witness", "self-tested"]), criterion: z.string() }),
  z.object({ kind: z.literal("idle-checks"), criterion: z.string(), checks: strings }),
  z.object({ kind: z.literal("unrun-tests"), paths: strings, others: z.number(), isCertain: z.boolean() }),
  z.object({ kind: z.literal("unseen-interface"), path: z.string(), others: z.number() }),
  z.object({ kind: z.literal("dirty-submodule"), path: z.string() }),
  z.object({ kind: z.enum(["no-checks", "no-sandbox", "unrun-change", "unrun-follow-up"]) }),
  // Only for people: nothing depends on what it says.
  z.object({ kind: z.literal("note"), text: z.string() }),
]);
export type Gap = z.infer<typeof gapSchema>;

/** Holds for one commit and one contract. Its lists are bounded, because the journal stores it. */
export const verdictSchema = z.object({
  version: z.literal(1),
  outcome: outcomeSchema,
  proven: z.boolean(),
  base: z.string(),
  commit: z.string(),
  contract: z.string(),
  criteria: z.array(z.object({ id: z.string(), text: z.string(), state: criterionStateSchema })),
  checks: z.array(checkResultSchema),
  /** The first few of each check and origin. */
  witnesses: z.array(witnessSchema),
  /** How many there are, listed or not. */
  witnessCount: z.number().optional(),
  /** The same, with a test that several checks run counted once. */
  fixedCount: z.number().optional(),
  /** Null when they were not measured. */
  lines: linesSchema.nullable().default(null),
  /** Null when there was none. */
  challenge: challengeSchema.nullable().default(null),
  rewrites: rewritesSchema.optional(),
  /** How many files changed. Guarded files are tests and whatever else decides how checks run. */
  change: z.object({ files: z.number(), sourceFiles: z.number(), guardedFiles: z.number() }).optional(),
  /** The source differs in nothing but comments: from the base, or from the work that a follow-up began on. */
  sameCodeAs: z.enum(["base", "completed"]).optional(),
  /** The project has test files, and a check that runs tests counts by its exit code. */
  unreportedTests: z.boolean().optional(),
  /** In a run: the check whose failure went back at once, with the rest left undecided. */
  stoppedBy: z.string().optional(),
  findings: z.array(findingSchema),
  /** The sentences of `typedGaps`. */
  gaps: z.array(z.string()),
  /** Read them with `gapsOf`: they are all notes if another version stored a kind that this one lacks. */
  typedGaps: z.array(gapSchema).optional().catch(undefined),
  sandboxed: z.boolean(),
  timing: z.object({ totalMs: z.number(), commandMs: z.number() }),
});
export type Verdict = z.infer<typeof verdictSchema>;

/** Enough of a verdict to show its checks. */
export type CheckedCommit = Pick<Verdict, "base" | "commit" | "contract" | "checks">;

/** Something Assay observed, which the evaluator may cite by its id. */
const citedEvidenceSchema = z.object({
  id: z.string(),
  kind: z.enum(["check", "witness", "tool", "diff"]),
  label: z.string(),
  /** Set for a check or a witness. */
  check: z.string().optional(),
  /** Set for a witness. */
  test: z.string().optional(),
});
export type CitedEvidence = z.infer<typeof citedEvidenceSchema>;

const evaluationEntrySchema = z.object({
  criterion: z.string(),
  requirement: z.string(),
  met: z.boolean(),
  failureMode: z.string(),
  evidence: z.array(citedEvidenceSchema),
});
export type EvaluationEntry = z.infer<typeof evaluationEntrySchema>;

/** The evaluator's answer after code has audited it: `met` here is an accepted `met`. */
export const evaluationSchema = z.object({
  verdict: z.enum(["met", "continue", "impossible", "unavailable"]),
  /** Speaks of the task, never of the protocol, so it can go to the Executor. */
  reason: z.string(),
  checks: z.array(evaluationEntrySchema),
  /** A ruling on each counter-example that it was shown. */
  challenges: z
    .array(z.object({ test: z.string(), file: z.string(), upheld: z.boolean(), why: z.string() }))
    .optional(),
  /** Requirements that still lack proof. */
  unmet: z.array(z.string()),
  /** Why there is no answer, when `unavailable`. */
  failure: z.string().nullable(),
});
export type Evaluation = z.infer<typeof evaluationSchema>;
