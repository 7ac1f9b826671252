import type { Attempt } from "../../objective/attempts.ts";
import { digest } from "../../platform/digest.ts";
import { nextStep, textOf, type Wording } from "../../protocol/next-steps.ts";
import { type CheckpointFinding, describeFinding } from "../../protocol/planning.ts";
import type { Question, QuestionCategory, StopReason } from "../../protocol/run.ts";
import type { Packet } from "../packet/packet.ts";
import type { TaskHistory } from "./history.ts";

function question(
  packet: Packet,
  category: QuestionCategory,
  message: string,
  evidence: string[],
  steps: Wording,
): Question {
  const id = `q-${digest([packet.id, packet.hash, message, evidence], 6)}`;
  const choices = steps.map((step) => textOf(step));
  const isPlain = steps.every((step) => typeof step === "string");
  return { id, category, message, evidence, choices, ...(!isPlain && { steps }), unverified: null };
}

const editPacket = ({ file }: Packet): string => `Edit ${file}, then run the milestone again`;

/** What the dispatcher asks the Owner. Code picks the category, never a model. */
export const escalations = {
  attempts: (packet: Packet, { setback }: TaskHistory): Question =>
    question(
      packet,
      "attempts",
      `${packet.id} has had both its launches, and is not verified.`,
      setback ? [setback.failure] : [],
      [nextStep("split_task", packet.id)],
    ),

  limit: (packet: Packet, { reason }: Attempt): Question =>
    question(packet, "budget", `${packet.id} ran into a limit of its own.`, reason ? [reason.message] : [], [
      reason?.code === "output_cap"
        ? `Raise output_cap in ${packet.file}`
        : "Raise the setting contextCeiling",
      nextStep("split_task", packet.id),
    ]),

  stale: (packet: Packet): Question =>
    question(
      packet,
      "decision",
      `${packet.id} was verified against an entry of the record that has changed since.`,
      [],
      [`Pin the new version in ${packet.file}, to have the task done again`],
    ),

  defective: (packet: Packet, findings: CheckpointFinding[]): Question =>
    question(
      packet,
      "decision",
      `The packet of ${packet.id} was refused at dispatch.`,
      findings.map(describeFinding),
      [editPacket(packet)],
    ),

  doubted: (packet: Packet, findings: CheckpointFinding[]): Question =>
    question(
      packet,
      "contradiction",
      `The evaluator doubts that ${packet.id} can be done as it is written. Edit ${packet.file}, or approve to launch it all the same.`,
      findings.map(({ message }) => message),
      ["approve"],
    ),

  environment: (packet: Packet, reason: StopReason): Question =>
    question(
      packet,
      "environment",
      `${packet.id} could not be checked on this machine.`,
      [reason.message],
      ["Put that right, then run the milestone again"],
    ),

  alteredProofs: (packet: Packet, altered: string[]): Question =>
    question(
      packet,
      "approval",
      `${packet.id} changes tests that an earlier task was verified by. Approve it only if what that task proved may change.`,
      altered,
      ["approve", "reject"],
    ),

  humanChecks: (packet: Packet, { head }: Attempt, altered: string[]): Question =>
    question(
      packet,
      "approval",
      `${packet.id} has only human checks. Look at commit ${head.slice(0, 10)}, and approve it if they hold.`,
      [...packet.criteria.map(({ text }) => text), ...altered],
      ["approve", "reject"],
    ),
};
