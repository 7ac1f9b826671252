import { setTimeout as delay } from "node:timers/promises";
import { assertOwner, type Surroundings } from "../../objective/host.ts";
import { isLeased } from "../../platform/lease.ts";
import { AssayError } from "../../protocol/errors.ts";
import { laneOf, type MilestoneAnswer } from "../../protocol/milestone.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { dispatcherLease, type Ledger } from "../state/ledger.ts";
import { readSituation } from "../state/situation.ts";
import type { Standing } from "../state/standing.ts";

const haltPatienceMs = 3000;
const haltPollMs = 20;

/** Takes an answer to the task that asked. A message with no question goes to the task at work. */
export async function answer(
  surroundings: Surroundings,
  ledger: Ledger,
  reply: MilestoneAnswer,
): Promise<void> {
  assertOwner();
  const { tasks } = await readSituation(surroundings, ledger);
  const { packet, history, run, question } = addressee(tasks, reply);
  if (run && (!question || question.id === run.question?.id)) {
    return run.steer(reply);
  }
  const grant = history.escalation?.question.id === question?.id ? history.escalation?.grants : null;
  if (grant && reply.type === "approve") {
    ledger.append({ type: "granted", task: packet.id, grant });
  } else if (grant && reply.type === "reject" && run?.status === "complete") {
    const setback = {
      failure: `It was rejected in review: ${reply.why}`,
      rejection: reply.why,
      candidate: { base: run.base, head: run.head },
      verdict: run.verdict,
    };
    ledger.append({ type: "turned_down", task: packet.id, setback });
  } else {
    throw new AssayError(
      "wrong_state",
      `That does not answer the question of ${packet.id}.`,
      `Your choices: ${question?.choices.join("; ")}.`,
    );
  }
}

function addressee(tasks: Standing[], { type, questionId }: MilestoneAnswer): Standing {
  const asking = tasks.filter(({ question }) => question);
  const named = asking.filter(({ question }) => questionId === undefined || question?.id === questionId);
  const atWork = type === "say" && !questionId ? taskAtWork(tasks) : undefined;
  const task = atWork ?? (named.length === 1 ? named[0] : undefined);
  if (task) return task;
  if (asking.length === 0)
    throw new AssayError("wrong_state", "No question is pending.", ["See ", nextStep("see_milestone"), "."]);
  const pending = asking.map(({ packet, question }) => `${question?.id} (${packet.id})`).join(", ");
  const next = nextStep("name_question", pending);
  if (questionId) throw new AssayError("stale_question", `${questionId} is no pending question.`, next);
  throw new AssayError("several_questions", "Several questions are pending.", next);
}

function taskAtWork(tasks: Standing[]): Standing | undefined {
  const running = tasks.filter(({ state }) => state === "running");
  const [task, ...others] = running.length > 0 ? running : tasks.filter(({ state }) => state === "paused");
  if (!task || others.length === 0) return task;
  throw new AssayError(
    "wrong_state",
    `Several tasks are under way: ${[task, ...others].map(({ packet }) => packet.id).join(", ")}.`,
    `Say it in the lane of the one that you mean, such as ${laneOf(task.packet.id)}.`,
  );
}

/** The entry stops the dispatcher between tasks, and the command stops each task that it may be driving. */
export async function halt(surroundings: Surroundings, ledger: Ledger, how: "pause" | "stop"): Promise<void> {
  assertOwner();
  const { repository } = surroundings;
  if (!isLeased(dispatcherLease(repository))) {
    throw new AssayError("wrong_state", `There is nothing to ${how}: the milestone is not running.`, [
      "See ",
      nextStep("see_milestone"),
      ".",
    ]);
  }
  if (how === "stop") ledger.append({ type: "pause", asked: true, aborts: true });
  else if (!ledger.read().pauseAsked) ledger.append({ type: "pause", asked: true });
  const deadline = Date.now() + haltPatienceMs;
  while (isLeased(dispatcherLease(repository)) && Date.now() < deadline) {
    const { tasks } = await readSituation(surroundings, ledger);
    const atWork = tasks.flatMap(({ driven, run }) =>
      driven && run && (run.status === "active" || run.inFlight) ? run : [],
    );
    if (atWork.length > 0) {
      await Promise.all(atWork.map((run) => run.steer({ type: how }).catch(unlessStopped)));
      return;
    }
    await delay(haltPollMs);
  }
}

/** A task may stop by itself before the command reaches it. */
function unlessStopped(error: unknown): void {
  if (!(error instanceof AssayError && error.code === "wrong_state")) throw error;
}
