import { type Document, isMap, isSeq } from "yaml";
import * as z from "zod";
import { inAnyCase } from "../contract/fields.ts";
import { plainText } from "../contract/owner-file.ts";
import { editYaml, readYaml, versionSchema, type YamlResult } from "../contract/yaml.ts";
import { oneLine } from "../platform/text.ts";
import { findById, typedText, versionNumber } from "./names.ts";

export const recordPath = ".assay/record.yaml";

const entrySchema = z.strictObject({
  id: typedText.describe("The name that packets pin the entry by, such as D1."),
  version: versionNumber.default(1).describe("It rises when the text changes. Default: 1."),
  type: inAnyCase(["requirement", "decision", "constraint"]).describe(
    "`requirement`, `decision` or `constraint`.",
  ),
  text: typedText.describe("What is required or decided."),
  status: inAnyCase(["proposed", "approved", "verified"]).describe(
    "`proposed`, `approved` or `verified`. Only Assay sets `verified`; typed by hand, it counts as `approved`.",
  ),
  evidence: z
    .unknown()
    .transform((value) => (typeof value === "string" || !value ? value || undefined : JSON.stringify(value)))
    .pipe(z.string().optional())
    .optional()
    .describe("The proven criterion behind `verified`. Written by Assay."),
});
export type RecordEntry = z.output<typeof entrySchema>;

export const recordSchema = z.strictObject({
  version: versionSchema,
  entries: z.array(entrySchema).nullish().describe("The current requirements, decisions and constraints."),
});

/** The entries in the file's order. */
export function parseRecord(text: string): YamlResult<RecordEntry[]> {
  const read = readYaml(plainText(text), recordSchema, { keepSpelling: true, proseKeys: ["text"] });
  return read.ok ? { ok: true, value: read.value.entries ?? [] } : read;
}

export const proposalSchema = z
  .object(entrySchema.shape)
  .pick({ id: true, type: true, text: true })
  .partial({ id: true });
export type Proposal = z.output<typeof proposalSchema>;

/**
 * The Owner's edit over the branch's record. The edit may be of an older copy, so it does not undo what Assay
 * did since: raised versions and `verified`.
 */
export function mergeRecord(current: string | undefined, edited: string): string {
  const read = parseRecord(current ?? "");
  const branch = read.ok ? read.value : [];
  return editEntries(edited, (entries) => entries.map((entry) => merged(findById(branch, entry.id), entry)));
}

/** `evidence` is by entry id. An entry that is only proposed stays so. */
export function markVerified(text: string, evidence: Record<string, string>): string {
  const proofs = Object.entries(evidence).map(([id, proof]) => ({ id, proof }));
  return editEntries(text, (entries) =>
    entries.map((entry) => {
      const proof = findById(proofs, entry.id)?.proof;
      return proof && entry.status !== "proposed" ? { ...entry, status: "verified", evidence: proof } : entry;
    }),
  );
}

/** Takes `verified` from the entries whose evidence is in any of those verdicts. */
export function unverify(text: string, verdictPaths: string[]): string {
  return editEntries(text, (entries) =>
    entries.map((entry) =>
      verdictPaths.some((path) => entry.evidence?.includes(path))
        ? { ...entry, status: "approved", evidence: undefined }
        : entry,
    ),
  );
}

/** Adds the Planner's proposals. One never replaces what the Owner approved: it gets an id of its own. */
export function propose(text: string | undefined, proposals: Proposal[]): string {
  return editEntries(text?.trim() ? text : "version: 1\n", (entries) =>
    proposals.reduce(withProposal, entries),
  );
}

function withProposal(entries: RecordEntry[], { id, type, text }: Proposal): RecordEntry[] {
  if (entries.some((entry) => sameText(entry.text, text))) return entries;
  const taken = id ? findById(entries, id) : undefined;
  if (taken?.status === "proposed") {
    return entries.with(entries.indexOf(taken), { ...taken, type, text, version: taken.version + 1 });
  }
  return [
    ...entries,
    { id: id && !taken ? id : freeId(type, entries), version: 1, type, text, status: "proposed" },
  ];
}

function freeId(type: RecordEntry["type"], entries: RecordEntry[]): string {
  // `C1` is a criterion.
  const letter = { requirement: "R", decision: "D", constraint: "K" }[type];
  let number = 1;
  while (findById(entries, `${letter}${number}`)) number++;
  return `${letter}${number}`;
}

function merged(branch: RecordEntry | undefined, edited: RecordEntry): RecordEntry {
  const unverified: RecordEntry =
    edited.status === "verified" ? { ...edited, status: "approved", evidence: undefined } : edited;
  if (!branch) return unverified;
  if (!sameText(branch.text, edited.text)) {
    return { ...unverified, version: Math.max(branch.version + 1, edited.version), evidence: undefined };
  }
  const version = Math.max(branch.version, edited.version);
  return branch.status === "verified"
    ? { ...edited, version, status: "verified", evidence: branch.evidence }
    : { ...unverified, version };
}

function sameText(a: string, b: string): boolean {
  return oneLine(a).normalize() === oneLine(b).normalize();
}

/** `change` keeps each entry in its place and may add more. Text that does not parse is left as it is. */
function editEntries(text: string, change: (entries: RecordEntry[]) => RecordEntry[]): string {
  const read = parseRecord(text);
  if (!read.ok) return text;
  return editYaml(text, (document) => {
    for (const [index, entry] of change(read.value).entries()) {
      const before = read.value[index];
      if (before) rewrite(document.getIn(["entries", index]), before, entry);
      else append(document, entry);
    }
  });
}

function rewrite(node: unknown, before: RecordEntry, after: RecordEntry): void {
  if (!isMap(node)) return;
  for (const key of ["version", "type", "text", "status", "evidence"] as const) {
    if (after[key] === before[key]) continue;
    if (after[key] === undefined) node.delete(key);
    else node.set(key, after[key]);
  }
}

function append(document: Document, entry: RecordEntry): void {
  const list = document.get("entries");
  if (isSeq(list)) {
    if (list.items.length === 0) list.flow = false;
    list.add(document.createNode(entry));
  } else {
    document.set("entries", document.createNode([entry]));
  }
}
