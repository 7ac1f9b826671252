import { maxMends, type Planner } from "../../planning/planner.ts";
import type { CheckpointFinding } from "../../protocol/checkpoint.ts";
import { AssayError } from "../../protocol/errors.ts";
import { loadBacklog, type Sources } from "../backlog.ts";
import type { Packet } from "../packet/packet.ts";
import { type Draft, filesOf } from "./files.ts";
import { type Assignment, prompts } from "./prompts.ts";
import { readReply } from "./reply.ts";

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
  throw new AssayError(
    "no_packets",
    `The Planner wrote no packet in ${maxMends + 1} tries.`,
    "Choose another model, or write the packets in .assay/tasks/ and use `assay milestone run`.",
  );
}

/** The check that would have caught what the Owner rejected, in the Planner's words. */
export function proposeCheck(
  planner: Planner,
  { commit, packet, why }: { commit: string; packet: Packet; why: string },
): Promise<string> {
  return planner.converse(commit, (ask) => ask(prompts.missingCheck(packet, why)));
}
