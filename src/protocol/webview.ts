import * as z from "zod";
import type { Activity } from "./activity.ts";
import type { RunView } from "./run.ts";

/** The only editor commands that a page can run. Each is `assay.<name>`. */
const pageCommandSchema = z.enum(["start", "pause", "resume", "showChanges", "applyChanges"]);
export type PageCommand = z.infer<typeof pageCommandSchema>;

/** The host asks for the words of `reject` and `other`. */
const answerSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("approve") }),
  z.object({ type: z.literal("reject") }),
  z.object({ type: z.literal("choice"), text: z.string() }),
  z.object({ type: z.literal("other") }),
]);
export type Answer = z.infer<typeof answerSchema>;

/** Everything that a page can say to the host, which parses each message before acting on it. */
export const pageMessageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("command"), command: pageCommandSchema }),
  z.object({ type: z.literal("answer"), questionId: z.string(), answer: answerSchema }),
  z.object({ type: z.literal("remedy") }),
]);
export type PageMessage = z.infer<typeof pageMessageSchema>;

/** All that the sidebar shows. The host always sends it whole, so the page keeps no state. */
export type Snapshot =
  | { kind: "opening" }
  /** Assay cannot work here yet. `remedy` labels the button that puts it right, if one can. */
  | { kind: "unavailable"; message: string; nextStep: string; remedy: string | null }
  | { kind: "empty" }
  | { kind: "run"; run: RunView; activity: Activity[] };
