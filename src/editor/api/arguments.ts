import * as z from "zod";
import type { PlanDecision } from "../../protocol/planning.ts";
import { parseArgument } from "../../protocol/verify-tool.ts";

const decisionSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.enum(["run", "milestone", "discard"]) }),
  z.strictObject({ type: z.literal("rework"), feedback: z.string().trim().min(1) }),
]);

/** The run that a command's first argument names, or null for the milestone. Menus pass things that name neither. */
export function runId(value: unknown): string | null | undefined {
  return z.object({ runId: z.string().nullable() }).safeParse(value).data?.runId;
}

export function milestoneId(value: unknown): string | undefined {
  return z.object({ milestoneId: z.string() }).safeParse(value).data?.milestoneId;
}

export function laneName(value: unknown): string | undefined {
  return parseArgument(z.string().optional(), value, "Give a lane's name, or nothing.");
}

export function abortSignal(value: unknown): AbortSignal | undefined {
  return parseArgument(z.instanceof(AbortSignal).optional(), value, "Give an AbortSignal, or nothing.");
}

export function reviewId(value: unknown): string {
  return parseArgument(z.string().min(1).max(8000), value, "Give the id of a pending review.");
}

export function decision(value: unknown): PlanDecision {
  return parseArgument(
    decisionSchema,
    value,
    "Give a type: run, milestone, discard, or rework with feedback.",
  );
}
