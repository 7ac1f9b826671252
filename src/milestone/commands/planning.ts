import { copyFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { draftContract, leftOutOf } from "../../contract/draft.ts";
import { runName } from "../../contract/name.ts";
import { parsePlan } from "../../contract/plan.ts";
import { assertCanAttempt } from "../../objective/attempts.ts";
import type { Surroundings } from "../../objective/host.ts";
import { openPlanner, type Planner } from "../../planning/planner.ts";
import { planToExecute } from "../../planning/reviews.ts";
import { digest } from "../../platform/digest.ts";
import { replaceFile } from "../../platform/files.ts";
import { gitPath } from "../../platform/paths.ts";
import { makeFolder } from "../../platform/repository.ts";
import type { Driving, RunChoices } from "../../protocol/engine.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { MilestoneDriving, MilestoneView } from "../../protocol/milestone.ts";
import { nextStep, warnWith } from "../../protocol/next-steps.ts";
import type { PlanAnswer } from "../../protocol/planning.ts";
import { readWorkingSources, type Sources } from "../backlog.ts";
import { examine } from "../checkpoint/check.ts";
import { warnOfUncommitted } from "../checkpoint/uncommitted.ts";
import { announce, type Dispatch, milestoneAccount, planningOptions } from "../dispatch/dispatch.ts";
import { withdraw } from "../dispatch/landing.ts";
import { draftPackets, proposeCheck } from "../drafting.ts";
import { recordPath } from "../record.ts";
import { currentLedger, type Ledger, makeCurrent, requireLedger } from "../state/ledger.ts";
import { isComplete, readSituation, type Situation } from "../state/situation.ts";
import type { Standing } from "../state/standing.ts";
import { milestoneView } from "../state/view.ts";
import { type Intake, ongoing, readIntake } from "./intake.ts";
import { admission, asDispatcher, beginMilestone, openDispatch, takeAndDispatch } from "./running.ts";

/**
 * Freezes the plan, has the Planner write its packets into the working tree, and runs them. The plan stays
 * executed only once they can run, so a failure or a crash before that leaves it open.
 */
export async function startMilestone(
  surroundings: Surroundings,
  planPath: string,
  given: RunChoices & { replace?: boolean; reviewId?: string; answers?: PlanAnswer[] },
  driving: MilestoneDriving,
): Promise<MilestoneView> {
  const { repository } = surroundings;
  const ledger = await asDispatcher(repository, async () => {
    const current = given.replace ? null : await ongoing(surroundings, currentLedger(repository));
    if (current && current.tasks.length > 0) throw inTheWay(current);
    await assertCanAttempt(surroundings, planningOptions({ surroundings, choices: given }));
    const { text, review, decideAfter } = planToExecute(
      repository,
      planPath,
      "milestone",
      given.reviewId,
      given.answers,
    );
    const path = gitPath(repository.root, planPath);
    const { title, criteria, ...rest } = parsePlan(text, planPath);
    for (const warning of leftOutOf(rest, path)) warnWith(surroundings.host.onWarning, warning);
    const plan = { path, text, criteria, review };
    const fresh = await readIntake(repository, null);
    await warnOfUncommitted(surroundings, fresh.commit, path);
    // Drafting refuses a plan that names an unknown check, while it can still be edited.
    const { tokens } = await draftContract(repository, fresh.commit, { plan: path, text }, {});
    const choices = { ...given, tokens: given.tokens ?? tokens?.toString() };

    const { dispatch, intake } = await decideAfter(async () => {
      const previous = currentLedger(repository);
      const ledger = beginMilestone(repository, runName(title), plan, fresh);
      const dispatch = openDispatch(surroundings, ledger, choices, driving);
      return { dispatch, intake: await decompose(dispatch, previous) };
    });
    await takeAndDispatch(dispatch, intake);
    return dispatch.ledger;
  });
  return milestoneView(surroundings, ledger);
}

/** The new milestone's packets, fit to run. If the Planner fails before its first draft, `previous` is current again. */
async function decompose(dispatch: Dispatch, previous: Ledger | null): Promise<Intake> {
  const { surroundings, ledger } = dispatch;
  const { repository, host } = surroundings;
  announce(dispatch, "The Planner is splitting the plan into packets");
  const drafts = draftWriter(surroundings);
  await draft(dispatch, await readSituation(surroundings, ledger), drafts).catch((error) => {
    // Packets that are written stay with their milestone, whose plan binds them.
    const kept =
      "The Planner's last draft is in .assay/tasks/. Execute the plan again, or go on from the draft with ";
    if (drafts.paths().length > 0) warnWith(host.onWarning, kept, nextStep("run_milestone"), ".");
    else makeCurrent(repository, previous);
    throw error;
  });
  const intake = await readIntake(repository, await readSituation(surroundings, ledger));
  const admit = await admission(surroundings, intake, dispatch.choices);
  await admit(dispatch.signal);
  return intake;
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
    return draft(
      openDispatch(surroundings, ledger, given, driving),
      situation,
      draftWriter(surroundings),
      task,
    );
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
      failure: `It was rejected in review: ${why.trim()}`,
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
async function draft(
  dispatch: Dispatch,
  situation: Situation,
  drafts: DraftWriter,
  split?: Standing,
): Promise<string[]> {
  const { surroundings, choices, signal } = dispatch;
  const { repository } = surroundings;
  const { sources } = await readIntake(repository, situation);
  const { files, findings } = await draftPackets(await plannerFor(dispatch, situation), {
    commit: situation.tip,
    plan: situation.history.plan,
    split: split && { packet: split.packet, failure: split.history.setback?.failure ?? null },
    sources,
    // The parts of a split would replace their task, so they are written only when they are final.
    onDraft: split ? undefined : drafts.write,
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
  drafts.write(files);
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

interface DraftWriter {
  /** Puts a draft in the working tree, in place of the one before. */
  write(files: Sources): void;
  paths(): string[];
}

/** A packet of the Owner's that a draft replaces is kept beside it. The record's draft only adds to what was there. */
function draftWriter({ repository, host }: Surroundings): DraftWriter {
  const before = readWorkingSources(repository);
  let written: Sources = {};
  return {
    paths: () => Object.keys(written),
    write(files) {
      const existing = readWorkingSources(repository);
      for (const path of Object.keys({ ...written, ...files })) {
        const file = join(repository.root, path);
        const old = existing[path];
        const isOwn = old === written[path]?.replaceAll("\r\n", "\n");
        if (files[path] === written[path] || !(isOwn || path in files)) continue;
        makeFolder(dirname(file), 0o777);
        const text = files[path] ?? before[path];
        if (old !== undefined && old !== text && !isOwn && path !== recordPath) {
          const suffix = `.${digest(old, 6)}.bak`;
          copyFileSync(file, file + suffix);
          host.onWarning?.(`The Planner rewrote ${path}. The earlier text is in ${path}${suffix}.`);
        }
        if (text === undefined) rmSync(file, { force: true });
        else replaceFile(file, text);
      }
      written = files;
    },
  };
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
