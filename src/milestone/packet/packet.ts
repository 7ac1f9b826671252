import { posix } from "node:path";
import * as z from "zod";
import {
  configSchema,
  misplacedInRepository,
  proseKeys,
  rootGlob,
  staysInside,
} from "../../contract/config.ts";
import type { Check, Criterion } from "../../contract/contract.ts";
import { inAnyCase, listOf, quantity } from "../../contract/fields.ts";
import { plainText } from "../../contract/owner-file.ts";
import { idsOf, mentionsIn, withoutTies } from "../../contract/ties.ts";
import { editYaml, lineAt, readYaml, versionSchema, type YamlResult } from "../../contract/yaml.ts";
import { digest } from "../../platform/digest.ts";
import { parseTokens } from "../../protocol/budget.ts";
import type { ContextEstimate } from "../../protocol/planning.ts";
import { idKey, typedText, versionNumber } from "../names.ts";

/** All that a fresh Executor is told about one task. Its lists keep the file's order. */
export interface Packet {
  id: string;
  file: string;
  /** As written. */
  text: string;
  /** Of its meaning: not of comments, `context_estimate` or `attempt`. */
  hash: string;
  objective: string;
  /** Human checks come last. */
  criteria: Criterion[];
  covers: string[];
  dependsOn: string[];
  pins: { id: string; version: number }[];
  constraints: string[];
  checks: Check[];
  route: "local" | "cloud";
  inputs: string[];
  /** Empty means all the inputs. */
  read: string[];
  outputCap: number | null;
  parent: string | null;
  mayChange: string[];
  creates: string[];
}

type Written = z.output<typeof packetSchema>;

export function parsePacket(file: string, text: string): YamlResult<Packet> {
  const plain = plainText(text);
  const read = readYaml(plain, packetSchema, {
    misplaced: misplacedInRepository,
    keepSpelling: true,
    proseKeys: [...proseKeys, "objective", "acceptance_criteria", "constraints", "human_checks"],
  });
  if (!read.ok) return read;
  const meaning = meaningOf(read.value);
  if (meaning.criteria.length === 0) {
    const line = lineAt(plain, ["acceptance_criteria"]);
    return { ok: false, problems: [{ line, message: "`acceptance_criteria` needs at least one item." }] };
  }
  const hash = digest({
    ...meaning,
    dependsOn: meaning.dependsOn.map(idKey),
    pins: meaning.pins.map(({ id, version }) => [idKey(id), version]),
  });
  return { ok: true, value: { ...meaning, file, text, hash } };
}

/** The packet's text with what Assay notes at dispatch. Its hash stays the same. */
export function stampPacket(
  text: string,
  { estimate, attempt }: { estimate: ContextEstimate; attempt: number },
): string {
  return editYaml(text, (document) => {
    document.set("context_estimate", document.createNode(estimate, { flow: true }));
    document.set("attempt", attempt);
  });
}

/** `src/a.js:1-40` as its path and its lines, which count from 1. */
export function splitRange(entry: string): { path: string; lines: [first: number, last: number] | null } {
  const [, path, first, last] = /^(.+):L?(\d+)(?:\s*[-–]\s*L?(\d+))?$/.exec(entry) ?? [];
  return path ? { path, lines: [Number(first), Number(last ?? first)] } : { path: entry, lines: null };
}

function meaningOf(written: Written): Omit<Packet, "file" | "text" | "hash"> {
  return {
    id: written.task_id,
    objective: written.objective,
    criteria: criteriaOf(written),
    covers: (written.covers ?? []).map((id) => (/^\d+$/.test(id) ? `C${id}` : id.toUpperCase())),
    dependsOn: written.depends_on ?? [],
    pins: written.record_refs ?? [],
    constraints: written.constraints ?? [],
    checks: written.checks ?? [],
    route: written.route ?? "cloud",
    inputs: written.inputs,
    read: written.read ?? [],
    outputCap: written.output_cap ?? null,
    parent: written.parent ?? null,
    mayChange: written.may_change ?? [],
    creates: written.creates ?? [],
  };
}

function criteriaOf({ acceptance_criteria: stated, human_checks: human }: Written): Criterion[] {
  return [...stated, ...(human ?? [])].map((text, index) => {
    const mentions = mentionsIn({ text, line: 1 });
    return {
      id: `C${index + 1}`,
      text: withoutTies(text),
      human: index >= stated.length,
      checks: idsOf(mentions, "checks"),
      preserves: idsOf(mentions, "preserves"),
    };
  });
}

const safeName = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,55}$/u;
const refusedByGitOrWindows = /\.\.|\.$|\.lock$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

const taskId = typedText.refine(
  (id) => safeName.test(id) && !refusedByGitOrWindows.test(id),
  "A task's id names a file and a branch: use up to 56 letters, digits and `_.-`, such as week-dates.",
);

/** YAML reads an unquoted `- It parses (check: dates)` as a mapping, which is not what its writer meant. */
const sentenceWithColon = z.record(z.string(), z.unknown()).transform((mapping, context) => {
  const [[before, after] = [], ...others] = Object.entries(mapping);
  const text = `${before}: ${after}`;
  const isWhole = text.split("(").length === text.split(")").length;
  if (others.length === 0 && typeof after !== "object" && after !== undefined && isWhole) return text;
  context.addIssue({ code: "custom", message: "It must be text. Put it in quotes." });
  return z.NEVER;
});
const sentence = z.union([typedText, sentenceWithColon]);

const path = typedText
  .refine(staysInside, "It must be a relative path that stays inside the repository.")
  .refine((text) => !text.startsWith("!"), "A glob cannot leave files out. Name the ones that are needed.")
  .transform((text) => posix.normalize(text.replaceAll("\\", "/")))
  .transform((text) => (/^\.\/?$/.test(text) ? "**" : rootGlob(text)));

const required = <Item>(item: z.ZodType<Item>, description: string) =>
  listOf(item, description).unwrap().unwrap().describe(description);

const tokens = z.number().nonnegative().optional();

/** `.assay/tasks/<task_id>.yaml`. */
export const packetSchema = z.strictObject({
  version: versionSchema,
  task_id: taskId.describe(
    "The task's name: up to 56 letters, digits and `_.-`, matched in any letter case.",
  ),
  objective: typedText.describe("What the task must achieve."),
  acceptance_criteria: required(
    sentence,
    "What must hold. Tie each to a check with `(check: NAME)` or `(preserves: NAME)`.",
  ),
  covers: listOf(typedText, "The criteria of the plan that this task meets, such as C1."),
  depends_on: listOf(typedText, "Tasks that must be verified first."),
  record_refs: listOf(
    z.strictObject({ id: typedText, version: versionNumber }),
    "The entries of the record that the task relies on, each as `{ id, version }`. The agent gets their text.",
  ),
  constraints: listOf(sentence, "Limits on how the work is done."),
  checks: configSchema.shape.checks.describe(
    "The checks by name, as in the config. They add to the plan's and the project's, and always run for this task.",
  ),
  human_checks: listOf(sentence, "What only a person can check."),
  route: inAnyCase(["local", "cloud"])
    .nullish()
    .describe("local or cloud: picks the model from `routes`. Default: cloud."),
  inputs: required(path, "Files, folders and globs in the worktree: to read, and for the checks to run."),
  read: listOf(path, "The inputs that count in the estimate, such as src/a.js:1-40. Default: all."),
  output_cap: quantity(parseTokens)
    .nullish()
    .describe("The most tokens that the agent may generate in the whole session."),
  parent: typedText.nullish().describe("The task that this one was split from."),
  may_change: listOf(path, "Globs of tests that the work is meant to change."),
  creates: listOf(path, "Files that the task will make."),
  context_estimate: z
    .strictObject({ overhead: tokens, packet: tokens, inputs: tokens, growth: tokens, response: tokens })
    .nullish()
    .describe("The estimated peak context, written by Assay at dispatch."),
  attempt: z.number().nullish().describe("Written by Assay at dispatch: a copy of the ledger's count."),
});
