import * as z from "zod";
import type { Reply } from "../../model/model.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { notices } from "./prompt.ts";
import { toolDefinitions } from "./tools.ts";

const fields = z.record(z.string(), z.unknown());
const shapeSchema = z.object({ properties: fields, required: z.array(z.string()).min(1) });

/** More than a model spends on ending its turn without a word. */
const silentReplyTokens = 16;

/** What to tell a model whose reply holds no tool call but was meant as one. */
export function missedCallNotice({ message, thinking, usage }: Reply): string | null {
  const text = message.text.trim();
  // Ollama drops a call that it cannot parse, and only the token count shows that there was one.
  if (!text && !thinking.trim() && (usage?.output ?? 0) > silentReplyTokens) return notices.droppedCall;
  const tool = writtenCall(text);
  return tool && notices.writtenCall(tool);
}

/** The tool whose call a reply ends with as JSON text, as small models write them. Prose about a call is none. */
export function writtenCall(reply: string): string | null {
  const unwrapped = reply.replace(/(```|<\/tool_call>)$/, "").trimEnd();
  const starts = [...unwrapped.matchAll(/(?<=^|<tool_call>)\{/gm)].slice(-20);
  for (const { index } of starts) {
    const json = fields.safeParse(parseJson(unwrapped.slice(index))).data;
    if (!json) continue;
    const hasInput = "arguments" in json || "parameters" in json || "input" in json;
    const named = toolDefinitions.find(({ name }) => hasInput && name === json.name);
    // Without a name, JSON that follows prose may well be an example.
    const alone = /^(```\w*|<tool_call>)?\s*$/.test(unwrapped.slice(0, index));
    const implied = toolDefinitions.find(({ inputSchema }) => alone && isInputOf(inputSchema, json));
    return (named ?? implied)?.name ?? null;
  }
  return null;
}

function isInputOf(inputSchema: unknown, json: Record<string, unknown>): boolean {
  const shape = shapeSchema.safeParse(inputSchema).data;
  if (!shape) return false;
  return (
    shape.required.every((key) => key in json) && Object.keys(json).every((key) => key in shape.properties)
  );
}
