import { type Document, parseDocument, stringify } from "yaml";
import * as z from "zod";
import { typedText } from "../names.ts";

const proposalSchema = z.object({
  id: typedText.optional(),
  type: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["requirement", "decision", "constraint"])),
  text: typedText,
});
const mapping = z.record(z.string(), z.unknown());

/** What the Planner's reply holds. A packet is kept as text, so that the checkpoint names its faults. */
export interface Drafted {
  packets: string[];
  proposals: z.output<typeof proposalSchema>[];
  /** Parts that could not be used, as sentences for the Planner. */
  faults: string[];
}

const fencedBlock = /^([ \t]*)(`{3,}|~{3,})[^\n]*\n([\s\S]*?)(?:^\1\2[ \t]*$|(?![\s\S]))/gm;

/** Takes packets one to a block, several to a block, in a list, as JSON, or with no fence at all. */
export function readReply(reply: string): Drafted {
  const text = reply.replace(/\r\n?/g, "\n");
  const blocks = [...text.matchAll(fencedBlock)].map(([, indent = "", , body = ""]) =>
    body.replace(new RegExp(`^${indent}`, "gm"), ""),
  );
  const documents = (blocks.length > 0 ? blocks : [text]).flatMap((block) => block.split(/^---[ \t]*$/m));
  const parts = documents.map(readDocument);
  return {
    packets: parts.flatMap(({ packets }) => packets ?? []),
    proposals: parts.flatMap(({ proposals }) => proposals ?? []),
    faults: parts.flatMap(({ faults }) => faults ?? []),
  };
}

function readDocument(text: string): Partial<Drafted> {
  if (/^task_id\s*:/m.test(text)) return { packets: [`${text.trim()}\n`] };
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) {
    const matters = /task_id["']?\s*:|^entries\s*:/m.test(text);
    return matters ? { faults: [`A block is no valid YAML: ${error.message}`] } : {};
  }
  const value: unknown = plainValue(document);
  const { tasks, packets, entries } = mapping.safeParse(value).data ?? {};
  const listed = [tasks ?? packets ?? value].flat().filter((item) => mapping.safeParse(item).data?.task_id);
  const proposals = z.array(proposalSchema).safeParse(entries ?? []);
  return {
    packets: listed.map((packet) => stringify(packet)),
    proposals: proposals.data,
    faults: proposals.success
      ? []
      : ["Each of `entries` needs a `text`, and a `type`: requirement, decision or constraint."],
  };
}

/** Prose such as `*Note*` parses as an alias, which leads nowhere. */
function plainValue(document: Document): unknown {
  try {
    return document.toJS();
  } catch {
    return null;
  }
}
