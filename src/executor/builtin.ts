import * as z from "zod";
import type { Guided } from "../agent/guides.ts";
import type { Sparse } from "../agent/left-out.ts";
import { type AgentOptions, openAgent } from "../agent/loop.ts";
import { adapted } from "../agent/tool.ts";
import { edit, read, write } from "../agent/tools/files.ts";
import { list, search } from "../agent/tools/find.ts";
import { type Commands, shell } from "../agent/tools/shell.ts";
import type { Workspace } from "../agent/workspace.ts";
import { withoutReasoning } from "../model/http/sdk.ts";
import type { Model, Reply, ToolCall } from "../model/model.ts";
import { maxRequests } from "../protocol/run.ts";
import {
  claimsCompletion,
  type Executor,
  objectiveTools,
  standingInstructions,
  type Turn,
  type TurnEnd,
} from "./executor.ts";

export interface BuiltinOptions extends Commands, Guided, Sparse {
  model: Model;
  sessionDir: string;
  /** The project's AGENTS.md, or "". */
  instructions: string;
  /** The repository's files and latest commits. */
  map?: string;
}

export function builtinExecutor({
  model,
  worktree,
  sessionDir,
  instructions,
  map,
  readGuides,
  leftOut,
  ...commands
}: BuiltinOptions): Executor {
  return openAgent<Turn, TurnEnd>({
    model,
    worktree,
    sessionDir,
    readGuides,
    leftOut,
    role: "executor",
    system: systemPrompt(commands.shell.name, instructions, map),
    tools: executorTools(commands),
    maxRequests,
    claims: { isClaim: claimsCompletion, standIn: withoutClosingProse, settle },
  });
}

export function executorTools(commands: Commands): AgentOptions<Turn, TurnEnd>["tools"] {
  return [
    read,
    write,
    edit,
    list,
    search,
    adapted(shell, (workspace: Workspace) => ({ ...commands, ...workspace })),
    ...objectiveTools.map((tool) => adapted(tool, turnOf)),
  ];
}

/** The checks' commit is made outside the sandbox, where no command may be swapping links into its paths. */
function turnOf({ turn, background }: Workspace & { turn: Turn }): Turn {
  async function runChecks() {
    if (!background.sandbox()) return turn.runChecks();
    await background.end("ended for run_checks");
    const result = await turn.runChecks();
    return { ...result, text: `${result.text}\n[Your background commands were ended first.]` };
  }
  return { ...turn, runChecks };
}

export function systemPrompt(shellName: string, instructions: string, map?: string): string {
  const tools = `Read a file before you edit it. Commands run in ${shellName}, from the worktree's root, with no stdin.`;
  const context = "Assay adds a <run> block to a message or tool result whenever something changes in";
  return standingInstructions({ context, tools }, instructions, map);
}

/** Beside a claim, prose is safe to show only when open Todos stopped that claim. */
function settle(prose: string, end: TurnEnd | undefined, turn: Turn): TurnEnd | undefined {
  if (end?.kind === "claimed") return { ...end, text: `${prose}\n\n${end.text}`.trim() };
  if (prose && turn.objectionToCompletion()) turn.show({ kind: "prose", text: prose });
  return end;
}

type Said = Reply["message"];

const wordlessClaimSchema = z.strictObject({
  status: z.literal("complete"),
  confidence: z.number().optional(),
});

/** The message without its closing prose, if it has any. Its reasoning goes too, since it may repeat that. */
export function withoutClosingProse({ text, toolCalls, replay }: Said): Said | undefined {
  if (!text.trim() && !toolCalls.some(givesReason)) return undefined;
  return {
    role: "assistant",
    text: "(closing message withheld)",
    toolCalls: toolCalls.map((call) =>
      claimsCompletion(call) ? { ...call, input: { status: "complete" } } : call,
    ),
    replay: withoutReasoning(replay),
  };
}

function givesReason(call: ToolCall): boolean {
  return claimsCompletion(call) && !wordlessClaimSchema.safeParse(call.input).success;
}
