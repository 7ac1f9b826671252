import * as z from "zod";

const faults = z.array(z.object({ kind: z.string(), text: z.string() }));
const sightings = z.array(z.object({ what: z.string(), where: z.string() }));

const visitSchema = z.object({
  /** Why the page did not load. Then nothing is `measured`. */
  problem: z.string().nullable(),
  errors: sightings,
  requests: sightings,
  /** A PNG in base64. */
  screenshot: z.string().nullable(),
  measured: z
    .object({
      /** In the order of the view's required elements. */
      elements: z.array(faults),
      overflow: faults,
      violations: z.array(
        z.object({
          rule: z.string(),
          help: z.string(),
          nodes: z.array(z.object({ selector: z.string(), detail: z.string() })),
        }),
      ),
    })
    .nullable(),
});
export type Visit = z.infer<typeof visitSchema>;

/** What driver/main.cjs says. */
export const answerSchema = z.discriminatedUnion("state", [
  z.object({ state: z.literal("port_taken") }),
  z.object({ state: z.literal("no_browser"), message: z.string() }),
  z.object({ state: z.literal("not_started"), message: z.string(), exitCode: z.number().nullable() }),
  /** In the order of the job's views. */
  z.object({ state: z.literal("measured"), views: z.array(visitSchema) }),
]);
export type Answer = z.infer<typeof answerSchema>;
