import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { assertCanAttempt } from "../../objective/attempts.ts";
import { assertOwner, type Surroundings } from "../../objective/host.ts";
import { alreadyDecided, offerOnReview, reviewId } from "../../planning/reviews.ts";
import { tryLease } from "../../platform/lease.ts";
import { type Repository, repositoryGone } from "../../platform/repository.ts";
import { clip } from "../../platform/text.ts";
import type { RunChoices } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { MilestoneDriving, MilestoneView } from "../../protocol/milestone.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import type { CheckpointFinding } from "../../protocol/planning.ts";
import { requireFlags } from "../../protocol/verdict.ts";
import { shortfall } from "../../verifier/evaluator/judge.ts";
import { examine, refuseDefects } from "../checkpoint/check.ts";
import { badPins } from "../checkpoint/rules.ts";
import { warnOfUncommitted } from "../checkpoint/uncommitted.ts";
import { addressedProvider, type Dispatch, routeOptions } from "../dispatch/dispatch.ts";
import { dispatchTasks } from "../dispatch/dispatcher.ts";
import { choicesSchema, type FrozenPlan } from "../state/history.ts";
import {
  currentLedger,
  dispatcherLease,
  type Ledger,
  liftPause,
  makeCurrent,
  newLedger,
} from "../state/ledger.ts";
import { readSituation, type Situation } from "../state/situation.ts";
import { isStopAsked, untilStopped } from "../state/stop.ts";
import { milestoneView } from "../state/view.ts";
import { type Intake, ongoing, readIntake, take } from "./intake.ts";

/** Holds the dispatcher's lease during `work`. A dead holder's claim is taken at once. */
export async function asDispatcher<T>(repository: Repository, work: () => Promise<T>): Promise<T> {
  assertOwner();
  const lease = await tryLease(dispatcherLease(repository));
  if (!lease) {
    throw new AssayError("already_running", "A milestone is running in another window or terminal.", [
      "Follow it with ",
      nextStep("see_milestone"),
      ", or pause it.",
    ]);
  }
  try {
    liftPause(repository);
    return await work();
  } catch (error) {
    throw repositoryGone(repository.root) ?? error;
  } finally {
    lease.release();
  }
}

export function openDispatch(
  surroundings: Surroundings,
  ledger: Ledger,
  given: RunChoices,
  driving: MilestoneDriving,
): Dispatch {
  const signal = untilStopped(surroundings.repository, driving.signal);
  return { surroundings, ledger, choices: withEarlier(ledger, given), driving, signal };
}

/** An address is not kept for another model, whose key it must never get. */
function withEarlier(ledger: Ledger | null, given: RunChoices): RunChoices {
  const { baseUrl, baseUrlFor, ...earlier } = ledger?.read().choices ?? {};
  const defined = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const sameModel = given.model === undefined || given.model === earlier.model;
  const isKept =
    !given.forgetBaseUrl &&
    sameModel &&
    addressedProvider({ ...earlier, ...defined }) === (baseUrlFor ?? addressedProvider(earlier));
  return { ...earlier, ...(isKept && { baseUrl }), ...defined };
}

export function beginMilestone(
  repository: Repository,
  name: string,
  plan: FrozenPlan | null,
  { commit, inherited }: Intake,
): Ledger {
  const id = randomBytes(4).toString("hex");
  return newLedger(repository, id, { type: "started", name, base: commit, plan, inherited });
}

export async function runMilestone(
  surroundings: Surroundings,
  given: RunChoices & { replace?: boolean },
  driving: MilestoneDriving,
): Promise<MilestoneView> {
  const { repository } = surroundings;
  const ledger = await asDispatcher(repository, async () => {
    const previous = currentLedger(repository);
    const current = given.replace ? null : previous;
    const situation = await ongoing(surroundings, current);
    const intake = await readIntake(repository, situation);
    if (intake.backlog.packets.length + intake.backlog.findings.length === 0) {
      if (!current || situation) throw noPackets();
      refuseWeakerProof(await readSituation(surroundings, current), given.require);
      return current;
    }
    if (situation) refuseWeakerProof(situation, given.require);
    const choices = withEarlier(situation && current, given);
    await warnOfUncommitted(surroundings, intake.commit, intake.plan?.path);
    const admit = await admission(surroundings, intake, choices);
    const name = intake.backlog.packets.map(({ id }) => id).join(", ");
    // A new milestone is on show from its first check, so that a pause or a stop can find it.
    const ledger = situation && current ? current : beginMilestone(repository, clip(name, 60), null, intake);
    try {
      await admit(untilStopped(repository, driving.signal));
    } catch (error) {
      const isStopped = isStopAsked(repository);
      if (!situation) makeCurrent(repository, previous);
      else if (isStopped) return ledger;
      throw isStopped ? stoppedAtOnce() : error;
    }
    const plan = situation?.tasks.length === 0 && situation.history.plan;
    if (plan) executeOrRefuse(repository, plan);
    await takeAndDispatch(openDispatch(surroundings, ledger, choices, driving), intake, given.model);
    return ledger;
  });
  return milestoneView(surroundings, ledger);
}

/** To go on with the packets of a start that was cut short is to execute its plan. */
function executeOrRefuse(repository: Repository, { path, text, review }: FrozenPlan): void {
  const id = review ?? reviewId(repository, { path: resolve(repository.root, path), text });
  const { decision } = offerOnReview(repository, id, "milestone");
  if (decision !== "discard" && decision !== "rework") return;
  throw alreadyDecided(
    decision,
    `The packets in .assay/tasks/ were drafted from ${path}. Start a milestone from another plan, or pass --replace to run them without one.`,
  );
}

/** `--require` binds the tasks that were accepted before it was given, too. */
function refuseWeakerProof({ tasks }: Situation, require: RunChoices["require"]): void {
  if (!require) return;
  for (const { packet, state, history, run } of tasks) {
    const accepted = state === "verified" ? history.acceptance : run?.status === "complete" ? run : null;
    const [unmet] = accepted?.verdict ? shortfall(accepted.verdict, require) : [];
    if (!unmet) continue;
    throw new AssayError(
      "below_requirement",
      `Task ${packet.id} was accepted on less than ${requireFlags(require)}. ${unmet}`,
      `Have it done again with \`assay milestone reject ${packet.id} WHY\`, or leave out --require.`,
    );
  }
}

/** Refuses packets that do not parse and a set-up that cannot run them, and gives the slow check of the rest. */
export async function admission(
  surroundings: Surroundings,
  intake: Intake,
  choices: RunChoices,
): Promise<(signal: AbortSignal) => Promise<void>> {
  refuseDefects(intake.backlog.findings);
  const open = intake.backlog.packets.filter(({ id }) => intake.tasks.includes(id));
  const routes = [...new Set(open.map(({ route }) => route))].map((route) =>
    routeOptions({ surroundings, choices }, route),
  );
  for (const options of routes) await assertCanAttempt(surroundings, options);
  return async (signal) => {
    const examination = { ...intake, options: routes[0] ?? null, sandbox: choices.sandbox, signal };
    refuseDefects((await examine(surroundings, examination)).findings);
    for (const warning of intake.warnings) surroundings.host.onWarning?.(warning);
  };
}

export async function takeAndDispatch(dispatch: Dispatch, intake: Intake, modelFlag?: string): Promise<void> {
  const { choices } = dispatch;
  dispatch.ledger.append({
    type: "dispatching",
    choices: choicesSchema.parse({ ...choices, baseUrlFor: choices.baseUrl && addressedProvider(choices) }),
    checksFinal: true,
    modelFlag,
  });
  await take(dispatch.surroundings.repository, dispatch.ledger, intake);
  await dispatchTasks(dispatch);
}

export async function checkPackets(
  surroundings: Surroundings,
  given: RunChoices,
  signal = new AbortController().signal,
): Promise<CheckpointFinding[]> {
  const { repository } = surroundings;
  const situation = await ongoing(surroundings, currentLedger(repository));
  const intake = await readIntake(repository, situation);
  if (intake.backlog.packets.length + intake.backlog.findings.length === 0 && !currentLedger(repository))
    throw noPackets();
  // Another agent's overhead can be measured only with a model for it to talk to.
  const options =
    given.executor && given.model ? routeOptions({ surroundings, choices: given }, "cloud") : null;
  const { packets, record } = intake.backlog;
  const stale = packets.filter((packet) => badPins(packet, record).length > 0).map(({ id }) => id);
  const tasks = [...new Set([...intake.tasks, ...stale])];
  return (await examine(surroundings, { ...intake, tasks, options, sandbox: given.sandbox, signal }))
    .findings;
}

/** To go on would be to go on with the milestone before, which the new one may have been meant to replace. */
function stoppedAtOnce(): AssayError {
  const message = "The new milestone was stopped before its tasks began.";
  return new AssayError(
    "cancelled",
    message,
    "Its packets are as they were. Start it again in the same way.",
  );
}

function noPackets(): AssayError {
  return new AssayError("no_packets", "There are no packets in .assay/tasks/.", nextStep("draft_packets"));
}
