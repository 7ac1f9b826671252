import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { draftContract } from "../../contract/draft.ts";
import { parsePlan } from "../../contract/plan.ts";
import { assertCanAttempt } from "../../objective/attempts.ts";
import type { Surroundings } from "../../objective/host.ts";
import { openPlanner, type Planner } from "../../planning/planner.ts";
import { decideByRunning } from "../../planning/reviews.ts";
import { digest } from "../../platform/digest.ts";
import { replaceFile } from "../../platform/files.ts";
import { gitPath } from "../../platform/paths.ts";
import { makeFolder } from "../../platform/repository.ts";
import type { Driving, RunChoices } from "../../protocol/engine.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { MilestoneDriving, MilestoneView } from "../../protocol/milestone.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { readWorkingSources, type Sources } from "../backlog.ts";
import { examine } from "../checkpoint/check.ts";
import { announce, type Dispatch, milestoneAccount, planningOptions } from "../dispatch/dispatch.ts";
import { withdraw } from "../dispatch/landing.ts";
import { draftPackets, proposeCheck } from "../drafting.ts";
import { recordPath } from "../record.ts";
import { currentLedger, makeCurrent, requireLedger } from "../state/ledger.ts";
import { isComplete, readSituation, type Situation } from "../state/situation.ts";
import type { Standing } from "../state/standing.ts";
import { milestoneView } from "../state/view.ts";
import { ongoing, readIntake } from "./intake.ts";
import { admit, asDispatcher, beginMilestone, openDispatch, takeAndDispatch } from "./running.ts";

/** Freezes the plan, has the Planner write its packets into the working tree, and runs them. */
export async function startMilestone(
  surroundings: Surroundings,
  planPath: string,
  given: RunChoices & { replace?: boolean; reviewId?: string },
  driving: MilestoneDriving,
): Promise<MilestoneView> {
  const { repository } = surroundings;
  const ledger = await asDispatcher(repository, async () => {
    const current = given.replace ? null : await ongoing(surroundings, currentLedger(repository));
    if (current && current.tasks.length > 0) throw inTheWay(current);
    await assertCanAttempt(surroundings, planningOptions({ surroundings, choices: given }));
    const { text, name } = decideByRunning(repository, planPath, "milestone", given.reviewId);
    const path = gitPath(repository.root, planPath);
    const plan = { path, text, criteria: parsePlan(text, path).criteria };
    const fresh = await readIntake(repository, null);
    // Drafting refuses a plan that names an unknown check, while it can still be edited.
    const { tokens } = await draftContract(repository, fresh.commit, { plan: path, text }, {});
    const choices = { ...given, tokens: given.tokens ?? tokens?.toString() };

    const previous = currentLedger(repository);
    const ledger = beginMilestone(repository, name, plan, fresh);
    const dispatch = openDispatch(surroundings, ledger, choices, driving);
    announce(dispatch, "The Planner is splitting the plan into packets");
    await draft(dispatch, await readSituation(surroundings, ledger)).catch((error) => {
      makeCurrent(repository, previous);
      throw error;
    });
    const intake = await readIntake(repository, await readSituation(surroundings, ledger));
    await admit(surroundings, intake, dispatch.choices, dispatch.signal);
    await takeAndDispatch(dispatch, intake);
    return ledger;
  });
  return milestoneView(surroundings, ledger);
}

/** Drafts smaller tasks in place of one. They wait in the working tree for the Owner to read and run them. */
export function splitTask(
  surroundings: Surroundings,
  id: string,
  given: RunChoices,
  driving: Driving,
): Promise<string[]> {
  return asDispatcher(surroundings.repository, async () => {
    const ledger = requireLedger(surroundings.repository);
    const situation = await readSituation(surroundings, ledger);
    const task = taskNamed(situation, id);
    if (task.state === "verified" || task.state === "split") {
      throw new AssayError(
        "wrong_state",
        `${id} is ${task.state} already.`,
        "Split a task that is still to be done.",
      );
    }
    return draft(openDispatch(surroundings, ledger, given, driving), situation, task);
  });
}

/** The work stays on the branch, and the task's retry, if it has one left, starts from there. */
export async function rejectTask(
  surroundings: Surroundings,
  id: string,
  why: string,
  given: RunChoices,
): Promise<{ milestone: MilestoneView; proposal: string | null }> {
  const ledger = requireLedger(surroundings.repository);
  const proposal = await asDispatcher(surroundings.repository, async () => {
    const situation = await readSituation(surroundings, ledger);
    const { packet, history, state } = taskNamed(situation, id);
    if (!history.acceptance)
      throw new AssayError("wrong_state", `${id} is ${state}, not verified.`, [
        "See ",
        nextStep("see_milestone"),
        ".",
      ]);
    if (!why.trim())
      throw new AssayError("empty_reason", "The reason is empty.", "Say what is wrong in a few words.");
    const setback = {
      failure: `The Owner rejected it: ${why.trim()}`,
      rejection: why.trim(),
      candidate: null,
      verdict: null,
    };
    await withdraw(surroundings.repository, ledger, situation, packet, setback);
    try {
      const planner = await plannerFor(openDispatch(surroundings, ledger, given, {}), situation);
      return await proposeCheck(planner, { commit: situation.tip, packet, why });
    } catch (error) {
      if (!(error instanceof AssayError)) throw error;
      surroundings.host.onWarning?.(
        `The task is rejected, but the Planner proposed no check. ${describeError(error)}`,
      );
      return null;
    }
  });
  return { milestone: await milestoneView(surroundings, ledger), proposal };
}

/** Writes the Planner's files even when findings remain, so that the Owner can mend them by hand. */
async function draft(dispatch: Dispatch, situation: Situation, split?: Standing): Promise<string[]> {
  const { surroundings, choices, signal } = dispatch;
  const { repository } = surroundings;
  const { sources } = await readIntake(repository, situation);
  const { files, findings } = await draftPackets(await plannerFor(dispatch, situation), {
    commit: situation.tip,
    plan: situation.history.plan,
    split: split && { packet: split.packet, failure: split.history.setback?.failure ?? null },
    sources,
    async examine(drafted) {
      announce(dispatch, "Checking the Planner's packets");
      const intake = await readIntake(repository, situation, {
        ...readWorkingSources(repository),
        ...drafted,
      });
      const options = planningOptions(dispatch);
      return (await examine(surroundings, { ...intake, options, sandbox: choices.sandbox, signal })).findings;
    },
  });
  writeDrafts(surroundings, files);
  for (const { message } of findings.filter(({ layer }) => split || layer !== "code"))
    surroundings.host.onWarning?.(message);
  return Object.keys(files);
}

function plannerFor(dispatch: Dispatch, { spent }: Situation): Promise<Planner> {
  const options = planningOptions(dispatch);
  const account = milestoneAccount(dispatch, options, spent);
  return openPlanner(dispatch.surroundings, options, {
    account,
    signal: dispatch.signal,
    onActivity: dispatch.driving.onActivity,
  });
}

/** A packet that a draft replaces is kept beside it. The record's draft only adds to what was there. */
function writeDrafts({ repository, host }: Surroundings, files: Sources): void {
  const existing = readWorkingSources(repository);
  for (const [path, text] of Object.entries(files)) {
    const file = join(repository.root, path);
    const old = existing[path];
    makeFolder(dirname(file), 0o777);
    if (old !== undefined && old !== text && path !== recordPath) {
      const suffix = `.${digest(old, 6)}.bak`;
      copyFileSync(file, file + suffix);
      host.onWarning?.(`The Planner rewrote ${path}. The earlier text is in ${path}${suffix}.`);
    }
    replaceFile(file, text);
  }
}

function taskNamed({ tasks }: Situation, id: string): Standing {
  const task = tasks.find(({ packet }) => packet.id === id);
  if (task) return task;
  throw new AssayError(
    "unknown_task",
    `The milestone has no task ${id}.`,
    `Name one of: ${tasks.map(({ packet }) => packet.id).join(", ")}.`,
  );
}

function inTheWay(situation: Situation): AssayError {
  return new AssayError(
    "unfinished_milestone",
    `The milestone "${situation.history.name}" is ${isComplete(situation) ? "not merged yet" : "unfinished"}.`,
    "Finish and merge it first, or pass --replace; its branch stays.",
  );
}
