import { redact, redactTogether } from "../../model/redaction/redact.ts";
import { describeError } from "../../protocol/errors.ts";
import type { Evaluation } from "../../protocol/evaluation.ts";
import type { EvaluationInput } from "./input.ts";

export class RedactionFailure extends Error {}

export interface Redacted {
  input: EvaluationInput;
  /** Gives checks, tests and criteria their real names back, so that a cited witness still matches the verdict's. */
  restore(evaluation: Evaluation): Evaluation;
}

/** Covers every string of the input, whole, before the prompt trims any of them. */
export async function redactInput(input: EvaluationInput): Promise<Redacted> {
  const found = new Set<string>();
  mapStrings(input, (text) => {
    found.add(text);
    return text;
  });
  const originals = [...found];
  const redacted = await redactTogether(originals).catch(fail);
  return {
    input: mapStrings(input, translation(originals, redacted)),
    restore: (evaluation) => mapStrings(evaluation, translation(redacted, originals)),
  };
}

export function redactReply(text: string): Promise<string> {
  return redact(text).catch(fail);
}

function fail(cause: unknown): never {
  throw new RedactionFailure(describeError(cause), { cause });
}

function translation(from: string[], to: string[]): (text: string) => string {
  const table = new Map(from.map((text, index) => [text, to[index]]));
  return (text) => table.get(text) ?? text;
}

function mapStrings<Data>(data: Data, change: (text: string) => string): Data {
  return JSON.parse(JSON.stringify(data), (_, value) => (typeof value === "string" ? change(value) : value));
}
