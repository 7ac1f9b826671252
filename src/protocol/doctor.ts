import * as z from "zod";
import type { ErrorCode } from "./codes.ts";
import { type StepWords, textOf, type Words } from "./next-steps.ts";
import type { Line, Tone } from "./receipt.ts";

/** How one part of the set-up stands. */
export interface Diagnosis {
  name: string;
  /** `broken`: a run needs it. `note`: something optional is missing, or was not tested. */
  state: "ok" | "note" | "broken";
  /** What was found, or the cause. */
  message: string;
  fix: string | null;
  /** Of the error behind it. */
  code?: ErrorCode;
  /** The message and the fix, when either names a next step that each host words. */
  words?: { message: Words; fix: Words | null };
}

/** The tokens of an Executor's first request when its task is empty, by Assay's own count. */
export interface Overhead {
  tokens: number;
  measuredAt: number;
}

export interface DoctorReport {
  version: 1;
  /** Nothing is broken. */
  ok: boolean;
  diagnoses: Diagnosis[];
  /** Null when it could not be measured. */
  overhead: Overhead | null;
}

export const setupEntrySchema = z.object({
  at: z.number(),
  kind: z.enum(["tool", "configuration", "workaround"]),
  name: z.string(),
  value: z.string(),
});
export type SetupEntry = z.infer<typeof setupEntrySchema>;

const stateTones: Record<Diagnosis["state"], Tone> = { ok: "good", note: "attention", broken: "bad" };

export function doctorLines({ diagnoses }: DoctorReport, host?: StepWords): Line[] {
  const broken = diagnoses.filter(({ state }) => state === "broken").map(({ name }) => name);
  const summary =
    broken.length > 0 ? `To put right before a run: ${broken.join(", ")}.` : "Nothing is broken.";
  return [
    ...diagnoses.flatMap((diagnosis) => {
      const { name, state } = diagnosis;
      const { message, fix } = diagnosis.words ?? diagnosis;
      const [first, ...rest] = textOf(message, host).split("\n");
      return [
        { text: `${state.padEnd(8)}${name}: ${first}`, tone: stateTones[state] },
        ...[...rest, ...(fix ? [textOf(fix, host)] : [])].map((text) => ({ text, depth: 5 })),
      ];
    }),
    { text: "" },
    { text: summary, tone: "strong" },
  ];
}
