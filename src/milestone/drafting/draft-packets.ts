import type { Criterion } from "../../contract/contract.ts";
import { maxMends, type Planner } from "../../planning/planner.ts";
import { renderedCheckHint } from "../../planning/prompts.ts";
import { clipMiddle } from "../../platform/text.ts";
import { type CheckpointFinding, describeFinding } from "../../protocol/checkpoint.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { loadBacklog, type Sources } from "../backlog.ts";
import type { Packet } from "../packet/packet.ts";
import { type Draft, filesOf, readReply } from "./reply.ts";

interface Drafting extends Assignment {
  commit: string;
  /** As they stand. */
  sources: Sources;
  /** The second checkpoint, on the sources with the drafts among them. */
  examine(sources: Sources): Promise<CheckpointFinding[]>;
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
