import { statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Message, ToolCall } from "../../model/model.ts";
import { appendLine, linesFromEnd } from "../../platform/jsonl.ts";
import { AssayError } from "../../protocol/errors.ts";

const version = 1;

const messageSchema = z.discriminatedUnion("role", [
  z.object({ role: z.literal("user"), text: z.string() }),
  z.object({
    role: z.literal("assistant"),
    text: z.string(),
    toolCalls: z.array(z.object({ id: z.string(), name: z.string(), input: z.unknown().default({}) })),
    replay: z.unknown().optional(),
  }),
  z.object({ role: z.literal("tool"), callId: z.string(), name: z.string(), text: z.string() }),
]);
const entrySchema = z.object({
  version: z.literal(version),
  type: z.literal("message"),
  message: messageSchema,
});
const newerEntrySchema = z.object({ version: z.number().gt(version) });

/** One conversation, which only ever grows. */
export interface Transcript {
  /** What the next request carries. */
  messages(): Message[];
  /** `stored` goes to disk in place of a message that only memory may hold. */
  append(message: Message, stored?: Message): void;
  /** Lines that could not be read when it was opened. */
  readonly damagedLines: number;
}

const transcriptFile = (sessionDir: string) => join(sessionDir, "transcript.jsonl");

/** In bytes. The file's first so many bytes are the conversation as it stands now. */
export function transcriptLength(sessionDir: string): number {
  return statSync(transcriptFile(sessionDir), { throwIfNoEntry: false })?.size ?? 0;
}

/** Every call in the opened conversation has a result, since providers refuse one that has none. */
export function openTranscript(sessionDir: string): Transcript {
  const file = transcriptFile(sessionDir);
  const lines = [...linesFromEnd(file)].reverse().map(({ value }) => value);
  if (lines.some((line) => newerEntrySchema.safeParse(line).success)) {
    throw new AssayError(
      "newer_transcript",
      `A newer Assay wrote ${file}.`,
      "Update Assay to go on with this run.",
    );
  }
  const read = lines.flatMap((line) => entrySchema.safeParse(line).data?.message ?? []);
  const { messages, unanswered } = pairResults(read);
  const append: Transcript["append"] = (message, stored = message) => {
    appendLine(file, { version, type: "message", message: stored });
    messages.push(message);
  };
  for (const call of unanswered) append(lostResult(call));
  return { messages: () => [...messages], append, damagedLines: lines.length - read.length };
}

export function resultMessage({ id, name }: ToolCall, text: string): Message {
  return { role: "tool", callId: id, name, text };
}

function lostResult(call: ToolCall): Message {
  return resultMessage(
    call,
    "Assay was interrupted, and this call may or may not have run. Check before repeating it.",
  );
}

/** Mends the holes that damaged lines leave. `unanswered` are the calls at the very end. */
function pairResults(read: Message[]): { messages: Message[]; unanswered: ToolCall[] } {
  const messages: Message[] = [];
  let unanswered: ToolCall[] = [];
  for (const message of read) {
    if (message.role === "tool") {
      const index = unanswered.findIndex(({ id }) => id === message.callId);
      if (index < 0) continue;
      unanswered = unanswered.toSpliced(index, 1);
    } else {
      messages.push(...unanswered.map(lostResult));
      unanswered = message.role === "assistant" ? message.toolCalls : [];
    }
    messages.push(message);
  }
  return { messages, unanswered };
}
