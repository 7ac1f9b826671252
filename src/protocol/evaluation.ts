import * as z from "zod";

/** Something Assay observed, which the evaluator may cite by its id. */
export const citedEvidenceSchema = z.object({
  id: z.string(),
  kind: z.enum(["check", "witness", "tool", "diff"]),
  label: z.string(),
  /** Set for a check or a witness. */
  check: z.string().optional(),
  /** Set for a witness. */
  test: z.string().optional(),
});
export type CitedEvidence = z.infer<typeof citedEvidenceSchema>;

export const evaluationEntrySchema = z.object({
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
  /** Requirements that still lack proof. */
  unmet: z.array(z.string()),
  /** Why there is no answer, when `unavailable`. */
  failure: z.string().nullable(),
});
export type Evaluation = z.infer<typeof evaluationSchema>;
