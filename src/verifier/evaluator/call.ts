import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { MeteredModel, Refusal } from "../../model/account.ts";
import type { Failure, Message, ModelRequest, Reply } from "../../model/model.ts";
import { redact, redactTogether } from "../../model/redaction/redact.ts";
import { splitThinking } from "../../model/written-text.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { makeFolder } from "../../platform/repository.ts";
import { describeError } from "../../protocol/errors.ts";
import type { ActivityNote, EvaluationCounts } from "../../protocol/events.ts";
import type { Evaluation } from "../../protocol/verdict.ts";
import type { EvaluationInput } from "./input.ts";

export interface Judge {
  model: MeteredModel;
  sessionDir: string;
  /** The deadline of one call. */
  timeoutMs: number;
  /** Removes secrets and personal data from all that is sent or stored. */
  redact?: boolean;
  signal: AbortSignal;
  /** An evaluation adds to these, however it ends. */
  counts?: EvaluationCounts;
  /** Tells of a wait for the model's server. */
  show?(note: ActivityNote): void;
}

/** What is put to the judge. It has no tools, and answers in JSON. */
export interface Inquiry {
  system: string;
  messages: Message[];
  maxOutputTokens: number;
}

/** A reply may take a quarter of the window at most. */
export function requestFor(
  { model, signal }: Judge,
  { system, messages, maxOutputTokens }: Inquiry,
): ModelRequest {
  return {
    system,
    messages,
    tools: [],
    maxOutputTokens: Math.min(maxOutputTokens, Math.floor(model.contextWindow / 4)),
    json: true,
    signal,
  };
}

/** One call, under its own deadline. Missing that is a `cancelled` Failure while the judge's signal is not aborted. */
export function callJudge(judge: Judge, inquiry: Inquiry): Promise<Reply | Failure | Refusal> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), Math.min(judge.timeoutMs, 2 ** 31 - 1));
  const signal = AbortSignal.any([judge.signal, deadline.signal]);
  return judge.model.send({ ...requestFor(judge, inquiry), signal }).finally(() => clearTimeout(timer));
}

export function answerIn({ cut, message }: Reply): ReturnType<typeof parseAnswer> {
  return cut ? { fault: "it was cut at the output limit" } : parseAnswer(message.text);
}

/** Stores one call as a child session. */
export function storeCall(
  { model, sessionDir }: Judge,
  purpose: string,
  { system, messages }: Inquiry,
  outcome: Reply | Failure,
): void {
  const call = { purpose, model: `${model.provider}/${model.name}`, prompt: { system, messages } };
  const at = Date.now();
  const result =
    outcome.kind === "reply"
      ? { reply: outcome.message.text, usage: outcome.usage, costUsd: outcome.costUsd, failure: null }
      : { reply: null, usage: null, costUsd: null, failure: outcome.code };
  const folder = join(sessionDir, "evaluations");
  makeFolder(folder);
  writeFileSync(
    join(folder, `${at}-${randomUUID().slice(0, 8)}.json`),
    JSON.stringify({ version: 1, role: "evaluator", at, ...call, ...result }, null, 2),
    { mode: 0o600 },
  );
}

/** Text that is fit to be stored or sent. */
export async function screened(text: string, judge: Judge): Promise<string> {
  return judge.redact ? redact(text).catch(fail) : text;
}

export function withText(reply: Reply, text: string): Reply {
  return { ...reply, message: { ...reply.message, text } };
}

const text = z
  .string()
  .nullish()
  .transform((value) => value?.trim() ?? "");
const id = z.union([z.string(), z.number()]).transform((value) => String(value).trim());
const ids = z
  .union([z.array(id), id.transform((only) => (only ? [only] : []))])
  .nullish()
  .transform((list) => list ?? []);

/** What is merely missing parses as empty: the audit then counts it against the answer. */
const entrySchema = z.object({
  criterion: id.nullish().transform((value) => value ?? ""),
  requirement: text,
  met: z.union([z.boolean(), z.stringbool()]).nullish(),
  failure_mode: text,
  evidence: ids,
  todos: ids,
});
export type AnswerEntry = z.infer<typeof entrySchema>;

const rulingSchema = z.object({
  test: id.nullish().transform((value) => value ?? ""),
  upheld: z.union([z.boolean(), z.stringbool()]).nullish(),
  why: text,
});

const answerSchema = z.object({
  verdict: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(["met", "continue", "impossible"])),
  reason: text,
  checks: z
    .array(entrySchema)
    .nullish()
    .transform((entries) => entries ?? []),
  challenges: z.array(rulingSchema).nullish(),
});

/** What the evaluator said, before any audit. */
export type Answer = z.infer<typeof answerSchema>;

/** Finds the answer in a reply, also inside a code fence or prose. `fault` is for the correction. */
export function parseAnswer(reply: string): { answer: Answer } | { fault: string } {
  const results = jsonObjects(splitThinking(reply).text)
    .filter((object) => "verdict" in object)
    .map((object) => answerSchema.safeParse(object));
  const last = results.at(-1);
  if (!last) return { fault: "it holds no complete JSON object with a verdict" };
  if (!last.success) return { fault: `it has a wrong value at ${last.error.issues[0]?.path.join(".")}` };
  // One of them may be quoted from the material under judgement, and there is no telling which.
  if (results.some(({ data }) => data && data.verdict !== last.data.verdict)) {
    return { fault: "it holds several different verdicts" };
  }
  return { answer: last.data };
}

function jsonObjects(reply: string): object[] {
  const objects: object[] = [];
  let end = 0;
  for (const { index } of reply.matchAll(/\{\s*"/g)) {
    if (index < end) continue;
    const source = balanced(reply.slice(index));
    const value = parseJson(source);
    if (typeof value !== "object" || value === null) continue;
    objects.push(value);
    end = index + source.length;
  }
  return objects;
}

/** The text up to the brace that closes its first one. Empty when none does. */
function balanced(source: string): string {
  let depth = 0;
  for (const { 0: token, index } of source.matchAll(/"(?:[^"\\]|\\.)*"|[{}]/g)) {
    if (token === "{") depth++;
    if (token === "}" && --depth === 0) return source.slice(0, index + 1);
  }
  return "";
}

export class RedactionFailure extends Error {}

interface Redacted {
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
