import type { Refusal } from "../../model/account.ts";
import type { Failure } from "../../model/model.ts";
import type { CheckpointFinding } from "../../protocol/planning.ts";
import type { Judge } from "../../verifier/evaluator/call.ts";
import { askJudgement } from "../../verifier/evaluator/judgement.ts";
import type { Packet } from "../packet/packet.ts";
import type { RecordEntry } from "../record.ts";
import { findingIn } from "./rules.ts";

const question = `The material is one task's packet, the project's record, and its instructions for agents. Decide two things.
- Does anything contradict: one criterion another, a criterion a constraint, or the packet the record?
- Does the packet stand alone? A fresh agent gets only the repository, the instructions, this packet and the entries that it pins. It can read the inputs, which you cannot.
The verdict is "impossible" for a contradiction, and "continue" when the agent would have to guess at something that matters. Style and brevity are no faults.`;

/** The judgement layer of the second checkpoint. `instructions` is the text of AGENTS.md. */
export async function judgePacket(
  judge: Judge,
  { packet, record, instructions }: { packet: Packet; record: RecordEntry[]; instructions: string },
): Promise<CheckpointFinding[] | Failure | Refusal> {
  const entries = record
    .filter(({ status }) => status !== "proposed")
    .map(({ id, version, type, text }) => `- ${id} (${type}, version ${version}): ${text}`);
  const material = [
    `# The packet\n${packet.text}`,
    `# The record\n${entries.join("\n") || "(empty)"}`,
    `# The instructions\n${instructions || "(none)"}`,
  ].join("\n\n");
  const answer = await askJudgement(judge, { question, material });
  if (!Array.isArray(answer)) return answer;
  return answer.map((message) =>
    findingIn(packet, { layer: "judgement", kind: "judgement", at: ["objective"], message }),
  );
}
