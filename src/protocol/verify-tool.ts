import * as z from "zod";
import { AssayError } from "./errors.ts";
import { evaluationSchema, verdictSchema } from "./verdict.ts";

/** Models often fill an optional field with the empty text, so that counts as leaving it out. */
const optionalLine = (description: string) =>
  z
    .string()
    .max(1000)
    .refine((text) => !/\p{Cc}/u.test(text), "It holds a control character")
    .transform((text) => text.trim() || undefined)
    .optional()
    .describe(description);

/** All that another agent may choose. Anything else is refused, so that nothing seems to have had an effect. */
export const toolInputSchema = z.strictObject({
  base: optionalLine("The revision to compare with. Default: the merge base with the default branch."),
  commit: optionalLine("The revision to verify. Default: the saved files of the working tree."),
  plan: optionalLine("A Markdown plan whose criteria apply, as a path from the repository's root."),
});
export type ToolInput = z.infer<typeof toolInputSchema>;

/** A verdict as another agent may see it. */
export const toolVerdictSchema = verdictSchema.omit({ typedGaps: true }).extend({
  evaluation: evaluationSchema.pick({ verdict: true, reason: true }).nullable(),
  nextStep: z.string(),
});

export interface ToolAnswer {
  /** The receipt, and the next step. */
  text: string;
  verdict: z.infer<typeof toolVerdictSchema>;
}

export const toolDescription =
  "Runs the project's checks on a clean checkout of the working tree or of a commit, compares each test with " +
  "the base, and returns a verdict. Call it before claiming that work is done.";

export function parseToolInput(input: unknown): ToolInput {
  return parseArgument(
    toolInputSchema,
    input ?? {},
    "Give only base, commit and plan, each as text, or none of them. All else is for the user to choose.",
  );
}

/** For what another program passes to Assay. */
export function parseArgument<T>(schema: z.ZodType<T>, value: unknown, nextStep: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new AssayError("bad_input", `The input is refused. ${problems.join("; ").slice(0, 500)}.`, nextStep);
}
