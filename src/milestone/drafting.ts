import { type Document, parseDocument, stringify } from "yaml";
import * as z from "zod";
import type { Criterion } from "../contract/contract.ts";
import { editYaml } from "../contract/yaml.ts";
import { maxMends, type Planner, renderedCheckHint } from "../planning/planner.ts";
import { clipMiddle } from "../platform/text.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { type CheckpointFinding, describeFinding } from "../protocol/planning.ts";
import { loadBacklog, type Sources, tasksFolder } from "./backlog.ts";
import { findById, idKey } from "./names.ts";
import { type Packet, packetSchema, parsePacket } from "./packet/packet.ts";
import { type Proposal, proposalSchema, propose, recordPath } from "./record.ts";

interface Drafting extends Assignment {
  commit: string;
  /** As they stand. */
  sources: Sources;
  /** The second checkpoint, on the sources with the drafts among them. */
  examine(sources: Sources): Promise<CheckpointFinding[]>;
  /** Gets each draft as it arrives. It replaces the one before. */
  onDraft?(files: Sources): void;
}

/** Writes no file. The findings are those that the Planner's further tries did not mend. */
export function draftPackets(planner: Planner, input: Drafting): Promise<Draft> {
  const { commit, sources, split } = input;
  return planner.converse(commit, async (ask) => {
    let prompt = prompts.draft(input, loadBacklog(sources).packets);
    let latest: Draft | null = null;
    for (let mends = 0; ; mends++) {
      const reply = readReply(await ask(prompt));
      const draft = filesOf(reply, sources, split?.packet ?? null);
      const hasPackets = reply.packets.length > 0;
      if (hasPackets) input.onDraft?.(draft.files);
      // A reply with no packet does not undo the draft before it.
      const examined: CheckpointFinding[] = hasPackets
        ? await input.examine({ ...sources, ...draft.files })
        : (latest?.findings ?? []);
      const findings = [...draft.findings, ...examined];
      if (hasPackets) latest = { ...draft, findings };
      const toMend = findings.filter(({ layer }) => layer !== "human");
      if (toMend.length === 0 || mends === maxMends) return latest ?? noPackets();
      prompt = prompts.mend(toMend);
    }
  });
}

function noPackets(): never {
  throw new AssayError("no_packets", `The Planner wrote no packet in ${maxMends + 1} tries.`, [
    "Choose another model, or write the packets in .assay/tasks/ and use ",
    nextStep("run_milestone"),
    ".",
  ]);
}

/** The check that would have caught what the Owner rejected, in the Planner's words. */
export function proposeCheck(
  planner: Planner,
  { commit, packet, why }: { commit: string; packet: Packet; why: string },
): Promise<string> {
  return planner.converse(commit, (ask) => ask(prompts.missingCheck(packet, why)));
}

interface Assignment {
  plan: { text: string; criteria: Criterion[] } | null;
  split?: { packet: Packet; failure: string | null };
}

const maxFindingsShown = 40;

const packetFormat = `The test of a packet: could a fresh agent, given only the repository, AGENTS.md and this file, do the task correctly? It never sees the plan or the other packets, so spell out names, values and interfaces. Keep each task small, with a check that fails before it and passes after it. ${renderedCheckHint}

Reply with one fenced YAML block for each packet:

\`\`\`yaml
task_id: slug-accents # letters, digits and dashes
objective: Make slugify() in src/slug.js drop accents before it removes other characters.
acceptance_criteria:
  - "slugify('Crème brûlée') returns 'creme-brulee' (check: slugs)"
covers: [C1] # the plan's criteria that this task meets
depends_on: []
record_refs: [] # approved entries that it relies on, such as { id: D1, version: 2 }
constraints: [No new dependency]
checks: { slugs: node --test test/slug.test.js }
human_checks: []
route: cloud # local for a small, mechanical task
inputs: [src/slug.js, package.json] # its worktree holds only these: all that it reads and its checks need
creates: [test/slug.test.js]
output_cap: 8000 # tokens that it may generate in all
\`\`\`

To propose a requirement, decision or constraint for the record, add a block such as \`entries: [{ type: decision, text: Slugs are ASCII }]\`. The Owner has yet to approve a proposal, so never pin one. A criterion that shows a pinned entry to hold starts with its id, as in "R1: …".`;

function planSection(plan: Assignment["plan"]): string {
  if (!plan) return "";
  const criteria = plan.criteria.map(
    ({ id, text, human }) => `${id}${human ? " (a human check)" : ""}: ${text}`,
  );
  return `<plan>\n${plan.text}\n</plan>\n\nThe plan's criteria:\n${criteria.join("\n")}`;
}

function splitSection({ packet, failure }: NonNullable<Assignment["split"]>): string {
  const why = failure ? `\n\nHow it failed:\n${clipMiddle(failure, 4000)}` : "";
  return `Split this task into smaller ones with new ids, which together do all of its work. Repeat each of its criteria, word for word, in the task that meets it. Its checks must pass once they are all done.\n\n<packet>\n${packet.text}\n</packet>${why}`;
}

const prompts = {
  draft({ plan, split }: Assignment, existing: Packet[]): string {
    const others = existing.map(({ id, objective }) => `- ${id}: ${clipMiddle(objective, 200)}`);
    return [
      split ? splitSection(split) : "Split this plan into task packets. Some task must cover each criterion.",
      planSection(plan),
      others.length > 0 && `These tasks exist already:\n${others.join("\n")}`,
      packetFormat,
    ]
      .filter(Boolean)
      .join("\n\n");
  },
  mend(findings: CheckpointFinding[]): string {
    const listed = findings.slice(0, maxFindingsShown).map((finding) => `- ${describeFinding(finding)}`);
    return `Assay found this in the packets:\n\n${listed.join("\n")}\n\nMend them, and reply with all your packets again. The reply replaces your last one.`;
  },
  missingCheck: ({ text }: Packet, why: string): string =>
    `This task passed its checks, and the Owner rejected the result all the same.\n\n<packet>\n${text}\n</packet>\n\nThe Owner's reason:\n${why}\n\nPropose the one check that would have caught it. In a few lines, give the criterion, the command, and the test to add.`,
};

const mapping = z.record(z.string(), z.unknown());

/** What the Planner's reply holds. A packet is kept as text, so that the checkpoint names its faults. */
interface Drafted {
  packets: string[];
  proposals: Proposal[];
  /** Parts that could not be used, as sentences for the Planner. */
  faults: string[];
}

const fencedBlock = /^([ \t]*)(`{3,}|~{3,})[^\n]*\n([\s\S]*?)(?:^\1\2[ \t]*$|(?![\s\S]))/gm;

/** Takes packets one to a block, several to a block, in a list, as JSON, or with no fence at all. */
function readReply(reply: string): Drafted {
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

interface Draft {
  /** New or changed packets, and the record with proposals. */
  files: Sources;
  findings: CheckpointFinding[];
}

/** Where a reply's packets and proposals go, and what is wrong with them that only drafting can tell. */
function filesOf(drafted: Drafted, sources: Sources, parent: Packet | null): Draft {
  const existing = loadBacklog(sources).packets;
  const faults = [...drafted.faults];
  const files: Sources = {};
  for (const text of parent ? adopted(drafted.packets, parent) : drafted.packets) {
    const id = safeId(text);
    const namesake = id === null ? undefined : findById(existing, id);
    if (namesake && parent) faults.push(`The id \`${id}\` is taken. Give each new task a new id.`);
    else if (namesake && !(namesake.file in files)) files[namesake.file] = text;
    else files[freeFile(id, Object.keys({ ...sources, ...files }))] = text;
  }
  if (drafted.packets.length === 0)
    faults.push("The reply holds no packet. Send each in a fenced YAML block.");
  if (drafted.proposals.length > 0) files[recordPath] = propose(sources[recordPath], drafted.proposals);

  const findings = faults.map((message): CheckpointFinding => {
    return { layer: "code", kind: "bad_draft", message, task: null, file: null, line: null };
  });
  return { files, findings: [...findings, ...pinnedProposals(files, sources)] };
}

/** Null for an id that could not name a file. The checkpoint says so. */
function safeId(text: string): string | null {
  const written = /^task_id\s*:\s*["']?(.*?)["']?[ \t]*(?: #.*)?$/m.exec(text)?.[1];
  return packetSchema.shape.task_id.safeParse(written).data ?? null;
}

function freeFile(id: string | null, taken: string[]): string {
  for (let number = 1; ; number++) {
    const file = `${tasksFolder}/${id ?? "unnamed"}${number === 1 ? "" : `-${number}`}.yaml`;
    if (!taken.some((other) => idKey(other) === idKey(file))) return file;
  }
}

/** Each child waits for what its parent waited for, and the last covers whatever the others left. */
function adopted(texts: string[], parent: Packet): string[] {
  const children = texts.map((text) => parsePacket("", text)).map((read) => (read.ok ? read.value : null));
  const uncovered = parent.covers.filter((id) => !children.some((child) => child?.covers.includes(id)));
  return texts.map((text, index) => {
    const child = children[index];
    if (!child) return text;
    const own = child.dependsOn.filter((id) => idKey(id) !== idKey(parent.id));
    return editYaml(text, (document) => {
      document.set("parent", parent.id);
      document.set("depends_on", [...new Set([...parent.dependsOn, ...own])]);
      if (index === texts.length - 1) document.set("covers", [...child.covers, ...uncovered]);
    });
  });
}

function pinnedProposals(files: Sources, sources: Sources): CheckpointFinding[] {
  const { packets, record } = loadBacklog({ ...sources, ...files });
  return packets
    .filter(({ file }) => file in files)
    .flatMap(({ id: task, file, pins }) =>
      pins
        .filter(({ id }) => findById(record, id)?.status === "proposed")
        .map(({ id }): CheckpointFinding => {
          const message = `${id} is only proposed, so it cannot be pinned. State it under \`constraints\`.`;
          return { layer: "code", kind: "proposed_pin", message, task, file, line: null };
        }),
    );
}
