import { join } from "node:path";
import * as z from "zod";
import type { Message, ToolCall } from "../model/model.ts";
import { appendLine, entriesIn, linesFromEnd } from "../platform/jsonl.ts";
import { AssayError } from "../protocol/errors.ts";

/** The objective, criteria, budget, Todos, lessons and the like, each under its title. */
export type RunContext = Record<string, string>;

/** A message of the conversation, and what must be known to send and compact it. */
export interface Entry {
  message: Message;
  /** Goes to disk in place of a message that only memory may hold. */
  stored?: Message;
  /** The parts of the run's context that had changed, which are sent at the end of the message. */
  context?: RunContext;
  /** Set on a reply: names the prompt that it answered. */
  prefix?: string;
  /** Set on a turn's prompt: the parts of it that compaction keeps word for word. */
  ownerMessages?: string[];
  /** Set on the result of a call that ran. */
  ok?: boolean;
}

const version = 1;

/** What is remembered of the messages that compaction removed. Each list is oldest first. */
const digestSchema = z.object({
  ownerMessages: z.array(z.string()),
  ownerMessagesLeftOut: z.number(),
  changed: z.array(z.string()),
  read: z.array(z.string()),
  commands: z.array(z.string()),
});
export type Digest = z.infer<typeof digestSchema>;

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
  message: messageSchema,
  context: z.record(z.string(), z.string()).optional(),
  prefix: z.string().optional(),
  ownerMessages: z.array(z.string()).optional(),
  ok: z.boolean().optional(),
});
const lineSchema = z.discriminatedUnion("type", [
  entrySchema.extend({ version: z.literal(version), type: z.literal("message") }),
  z.object({
    version: z.literal(version),
    type: z.literal("compaction"),
    digest: digestSchema.nullable(),
    entries: z.array(entrySchema),
  }),
]);

export interface History {
  /** Stands for whatever came before the entries. */
  digest: Digest | null;
  entries: Entry[];
}

/** One conversation, in a file that only ever grows. */
export interface Transcript {
  history(): History;
  append(entry: Entry): void;
  /** Appends one line that stands for all the lines before it. */
  replace(history: History): void;
  /** Lines that could not be read when it was opened. */
  readonly damagedLines: number;
}

const transcriptFile = (sessionDir: string) => join(sessionDir, "transcript.jsonl");

/** Every call in the opened conversation has a result, since providers refuse one that has none. */
export function openTranscript(sessionDir: string): Transcript {
  const file = transcriptFile(sessionDir);
  const read = readHistory(file);
  const { entries, unanswered } = pairResults(read.entries);
  let history: History = { digest: read.digest, entries };
  const transcript: Transcript = {
    damagedLines: read.damagedLines,
    history: () => history,
    append(entry) {
      appendLine(file, { version, type: "message", ...onDisk(entry) });
      history.entries.push(entry);
    },
    replace(next) {
      appendLine(file, { version, type: "compaction", ...next, entries: next.entries.map(onDisk) });
      history = next;
    },
  };
  for (const call of unanswered) transcript.append({ message: lostResult(call) });
  return transcript;
}

/** A stand-in is not what the model wrote, so it answers no prompt. */
function onDisk({ message, stored, context, prefix, ownerMessages, ok }: Entry): Entry {
  return stored ? { message: stored } : { message, context, prefix, ownerMessages, ok };
}

/** Reads back only as far as the latest compaction. */
function readHistory(file: string): History & { damagedLines: number } {
  const newestFirst: Entry[] = [];
  let damagedLines = 0;
  const newer = () =>
    new AssayError(
      "newer_transcript",
      `A newer Assay wrote ${file}.`,
      "Update Assay to go on with this run.",
    );
  for (const { entry: line } of entriesIn(linesFromEnd(file), lineSchema, { version: 1, newer })) {
    if (line?.type === "compaction") {
      return { digest: line.digest, entries: [...line.entries, ...newestFirst.reverse()], damagedLines };
    }
    if (line) newestFirst.push(line);
    else damagedLines++;
  }
  return { digest: null, entries: newestFirst.reverse(), damagedLines };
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
function pairResults(read: Entry[]): { entries: Entry[]; unanswered: ToolCall[] } {
  const entries: Entry[] = [];
  let unanswered: ToolCall[] = [];
  for (const entry of read) {
    const { message } = entry;
    if (message.role === "tool") {
      const index = unanswered.findIndex(({ id }) => id === message.callId);
      if (index < 0) continue;
      unanswered = unanswered.toSpliced(index, 1);
    } else {
      entries.push(...unanswered.map((call) => ({ message: lostResult(call) })));
      unanswered = message.role === "assistant" ? message.toolCalls : [];
    }
    entries.push(entry);
  }
  return { entries, unanswered };
}
