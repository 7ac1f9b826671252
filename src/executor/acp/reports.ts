import type { ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Headroom, Refusal } from "../../model/account.ts";
import { countText } from "../../model/tokens.ts";
import { digest } from "../../platform/digest.ts";
import { clip, oneLine } from "../../platform/text.ts";
import { type Todo, todoSchema } from "../../protocol/run.ts";
import { type ModelCall, noTokens, type TokenBuckets } from "../../protocol/usage.ts";
import { objectiveTools, type ToolRecord } from "../executor.ts";

/** All that an agent has said of one tool call so far. Agents reword a title, so the first is kept too. */
export interface ReportedCall extends ToolCallUpdate {
  firstTitle: string;
  /** What a command has printed, from an agent that streams it. */
  printed: string;
}

const summaryLength = 300;
const printedLength = 8000;
const toolNames = objectiveTools.map(({ name }) => name).join("|");
/** Each agent joins the server's name to a tool's in its own way. */
const objectiveToolTitle = new RegExp(`^(mcp\\W*_*)?assay[\\W_]+(${toolNames})\\b|^(${toolNames}) ?\\(`);

const todoListSchema = z.object({ todos: z.array(z.object({ content: z.string(), status: z.string() })) });
const commandSchema = z.object({ command: z.union([z.string(), z.array(z.string())]) });
const chunkSchema = z.object({ data: z.string() });
const outputSchema = z.union([
  z.string(),
  z.object({ output: z.string() }).transform(({ output }) => output),
  z.object({ formatted_output: z.string() }).transform(({ formatted_output }) => formatted_output),
]);
const exitCodeSchema = z.union([
  z.object({ metadata: z.object({ exit: z.number() }) }).transform(({ metadata }) => metadata.exit),
  z.object({ exit_code: z.number() }).transform(({ exit_code }) => exit_code),
]);

/** An update leaves out, or nulls, whatever has not changed. */
export function withUpdate(call: ReportedCall | undefined, update: ToolCallUpdate): ReportedCall {
  const stated = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
  const { toolCallId, title } = update;
  const chunk = chunkSchema.safeParse(update._meta?.terminal_output_delta).data?.data ?? "";
  const printed = ((call?.printed ?? "") + chunk).slice(-printedLength);
  return { toolCallId, firstTitle: title ?? "", ...call, ...Object.fromEntries(stated), printed };
}

export function isObjectiveTool({ firstTitle, name }: ReportedCall): boolean {
  return objectiveToolTitle.test(firstTitle) || objectiveToolTitle.test(name ?? "");
}

/** The list that a call of the agent's own Todo tool wrote, or null for any other call. */
export function todosIn({ rawInput }: ReportedCall): Todo[] | null {
  const list = todoListSchema.safeParse(rawInput);
  return list.success ? todosOf(list.data.todos) : null;
}

/** Agents give items no id. One made from the text stays the same when the list is reordered. */
export function todosOf(items: { content: string; status: string }[]): Todo[] {
  const todos = items
    .filter(({ status }) => status !== "cancelled")
    .map(({ content, status }) => ({
      id: digest(content, 6),
      content,
      status: todoSchema.shape.status.catch("pending").parse(status),
    }));
  const twins = (todo: Todo, index: number) =>
    todos.slice(0, index).filter(({ id }) => id === todo.id).length;
  return todos.map((todo, index) => ({
    ...todo,
    id: [todo.id, twins(todo, index)].filter(Boolean).join("-"),
  }));
}

/** A finished call in Assay's terms. A command that failed is `completed` to most agents. */
export function recordOf(call: ReportedCall): ToolRecord {
  const { kind, status, content, rawInput, rawOutput, title, _meta } = call;
  const exitCode =
    exitCodeSchema.safeParse(rawOutput).data ?? exitCodeSchema.safeParse(_meta?.terminal_exit).data;
  const output =
    content?.flatMap(textOf).join("\n") || (outputSchema.safeParse(rawOutput).data ?? call.printed);
  const command = commandSchema.safeParse(rawInput).data?.command;
  return {
    name: kind === "execute" ? "shell" : (kind ?? "other"),
    summary: clip(oneLine([command ?? title ?? ""].flat().join(" ")), summaryLength),
    result: exitCode === undefined ? output : `Exit code ${exitCode}\n${output}`.trim(),
    ok: status === "completed" && !exitCode,
    ranByAssay: false,
  };
}

/**
 * Those of the `denied` addresses that a failed command names, in its line or its output. The sandbox sees an
 * agent and its commands as one, and this tells a command's traffic from the agent's own.
 */
export function hostsBehindFailure(call: ReportedCall, denied: string[]): string[] {
  const { ok, result } = recordOf(call);
  if (ok || call.kind !== "execute") return [];
  const command = commandSchema.safeParse(call.rawInput).data?.command ?? call.title;
  const text = [command, result].flat().join(" ").toLowerCase();
  const named = new Set(text.match(/(\[[\da-f:]+\]|[\w-]+(\.[\w-]+)*)(:\d+)?/g));
  return denied.filter((address) => named.has(address) || named.has(address.replace(/:(80|443)$/, "")));
}

function textOf(part: ToolCallContent): string[] {
  if (part.type === "diff") return [`Changed ${part.path}`];
  return part.type === "content" && part.content.type === "text" ? [part.content.text] : [];
}

const count = z.number().int().nonnegative();
const reportSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  cachedReadTokens: count.catch(0),
  cachedWriteTokens: count.catch(0),
  totalTokens: count.catch(0),
});

/** Why an agent that Assay cannot meter may not start another turn, or null. */
export function spentBudget(headroom: Headroom): Refusal | null {
  const limit = (["tokens", "requests"] as const).find((name) => (headroom[name] ?? 1) <= 0);
  if (!limit) return null;
  return { kind: "refusal", limit, message: `The budget of ${limit} is spent, by the agent's own report.` };
}

/** The usage that came with the end of a turn, or null when it is missing or makes no sense. */
function reportedTokens(usage: unknown): TokenBuckets | null {
  const report = reportSchema.safeParse(usage).data;
  if (!report) return null;
  const { inputTokens: input, cachedReadTokens: cacheRead, cachedWriteTokens: cacheWrite } = report;
  // Only some agents count reasoning as output, and all count it in the total.
  const output = Math.max(report.outputTokens, report.totalTokens - input - cacheRead - cacheWrite);
  return input + output > 0 ? { input, cacheRead, cacheWrite, output } : null;
}

/** A whole turn as one call. Without a report, only the words that passed through Assay can be counted. */
export async function turnAsCall(
  agent: string,
  turn: { usage: unknown; prompt: string; reply: string; durationMs: number },
): Promise<ModelCall> {
  const reported = reportedTokens(turn.usage);
  return {
    role: "executor",
    provider: agent,
    model: "subscription",
    tokens: reported ?? {
      ...noTokens,
      input: await countText(turn.prompt),
      output: await countText(turn.reply),
    },
    estimated: !reported,
    selfReported: true,
    costUsd: null,
    context: 0,
    durationMs: turn.durationMs,
    failure: null,
    httpStatus: null,
  };
}
