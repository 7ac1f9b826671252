import type { Attempt } from "../../objective/attempts.ts";
import { digest } from "../../platform/digest.ts";
import type { TaskState } from "../../protocol/milestone.ts";
import { nextStep, textOf, type Wording } from "../../protocol/next-steps.ts";
import { type CheckpointFinding, describeFinding } from "../../protocol/planning.ts";
import type { Question, QuestionCategory, StopReason } from "../../protocol/run.ts";
import type { Packet } from "../packet/packet.ts";
import type { RecordEntry } from "../record.ts";
import type { TaskHistory } from "./history.ts";

export const maxLaunches = 2;

/** Everything that is known of one task. */
interface TaskFacts {
  packet: Packet;
  history: TaskHistory;
  /** The run of its open attempt. Null too when that run never reached the journal, or was cleared. */
  run: Attempt | null;
  driven: boolean;
}

export interface Standing extends TaskFacts {
  /** Names the packet together with its pinned entries and limits as they are now. */
  binding: string;
  state: TaskState;
  question: Question | null;
  /** What the dispatcher would do for it. Null: nothing, until something else changes. */
  next: "launch" | "resume" | "turn_down" | "land" | null;
}

type Ruling = Pick<Standing, "state" | "question" | "next">;

/** Where each task stands, in dependency order. Pure. */
export function standings(tasks: TaskFacts[], record: RecordEntry[], contextCeiling: number): Standing[] {
  const byId = new Map(tasks.map((task) => [task.packet.id, task]));
  const found = new Map<string, Standing>();
  const visiting = new Set<string>();
  const childrenOf = (id: string) =>
    tasks.filter(({ packet }) => packet.parent === id).map(({ packet }) => packet.id);

  function isDone(id: string): boolean {
    const state = standingOf(id)?.state;
    return state === "verified" || (state === "split" && childrenOf(id).map(isDone).every(Boolean));
  }
  function standingOf(id: string): Standing | undefined {
    const task = byId.get(id);
    if (!task || found.has(id) || visiting.has(id)) return found.get(id);
    visiting.add(id);
    const { packet } = task;
    const unblocked = packet.dependsOn.map(isDone).every(Boolean);
    const pinned = packet.pins.map((pin) => record.find((entry) => entry.id === pin.id)?.version ?? null);
    const binding = digest([packet.hash, pinned, contextCeiling], 16);
    const pinsHold = packet.pins.every(({ version }, index) => version === pinned[index]);
    const isSplit = childrenOf(id).length > 0 && !task.history.acceptance;
    const ruling = isSplit ? idle("split") : ruleOn(task, { binding, unblocked, pinsHold });
    found.set(id, { ...task, binding, ...ruling });
    return found.get(id);
  }
  for (const id of [...byId.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true })))
    standingOf(id);
  return [...found.values()];
}

function ruleOn(task: TaskFacts, now: { binding: string; unblocked: boolean; pinsHold: boolean }): Ruling {
  const { packet, history, run } = task;
  if (history.acceptance?.packet === packet.hash) {
    return now.pinsHold ? idle("verified") : { ...idle("stale"), question: escalations.stale(packet) };
  }
  if (history.open && (!run || run.failure)) return due("turn_down");
  if (history.escalation?.binding === now.binding) return blocked(history.escalation.question);
  if (!history.open && history.attempts >= maxLaunches) return blocked(escalations.attempts(packet, history));
  if (!now.unblocked) return idle("pending");
  return run ? ruleOnRun(task, run, now.binding) : due("launch");
}

function ruleOnRun({ packet, driven }: TaskFacts, run: Attempt, binding: string): Ruling {
  if (run.status === "active" && driven) return idle("running");
  // An edit to the packet or the record is an answer too, and the same attempt goes on under it.
  if (run.task.binding !== binding) return due("resume");
  if (run.status === "complete" || run.reason?.code === "overtaken") return due("land");
  if (run.question) return blocked(run.question);
  if (run.reason?.code === "output_cap" || run.reason?.code === "context_ceiling")
    return blocked(escalations.limit(packet, run));
  return { ...due("resume"), state: "paused" };
}

const idle = (state: TaskState): Ruling => ({ state, question: null, next: null });
const due = (next: Standing["next"]): Ruling => ({ state: "ready", question: null, next });
const blocked = (question: Question): Ruling => ({ state: "blocked", question, next: null });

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
      `${packet.id} has had both its attempts, and is not verified.`,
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

  instructions: (packet: Packet, { head }: Attempt, files: string[], others: Question | null): Question =>
    question(
      packet,
      "approval",
      `${packet.id} changes the instructions that later tasks would follow. Read them in commit ${head.slice(0, 10)}, and approve only if they may change.${others ? ` Besides, ${others.message}` : ""}`,
      [...files.map((file) => `It changes what ${file} tells an agent.`), ...(others?.evidence ?? [])],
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
