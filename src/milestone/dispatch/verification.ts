import { approveAccess, pendingAccess } from "../../contract/access.ts";
import { runsAlike } from "../../contract/checks.ts";
import { type Check, type Contract, noAccess } from "../../contract/contract.ts";
import { verifierShell } from "../../objective/shells.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { FinalCheck } from "../../protocol/milestone.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import type { CheckResult, Finding, TestFailure } from "../../protocol/verdict.ts";
import { compareRuns, isGreen, isRed, isWhole, testsOf } from "../../verifier/compare/comparison.ts";
import { listedTests } from "../../verifier/compare/findings.ts";
import type { CheckRun } from "../../verifier/running/check-run.ts";
import { runChecks } from "../../verifier/running/trial.ts";
import { verify } from "../../verifier/verify.ts";
import type { Workbench } from "../../verifier/workbench.ts";
import { findById } from "../names.ts";
import {
  alwaysDue,
  contractOf,
  joined,
  keptChecks,
  mustPass,
  namedIn,
  noWorse,
  readShared,
} from "../packet/contract.ts";
import type { Packet } from "../packet/packet.ts";
import type { History } from "../state/history.ts";
import type { Situation } from "../state/situation.ts";
import { announce, type Dispatch } from "./dispatch.ts";

/** What a task is held to on the branch's tip: its own checks, the plan's, the project's, and verified tasks'. */
export async function taskContract(
  dispatch: Dispatch,
  situation: Situation,
  packet: Packet,
): Promise<Contract> {
  const { tip, backlog, history, tasks } = situation;
  const shared = await readShared(dispatch.surroundings.repository, tip, history.plan);
  const alone = contractOf(shared, packet, backlog.record);
  // A task that broke a check from outside its inputs must be seen to mend it.
  const isBlamed = history.final?.failures.some((failure) => failure.task === packet.id);
  const kept = tasks.flatMap((task) => (task.state === "verified" ? keptChecks(task.packet, shared) : []));
  let checks = joined(alone.checks.map(alwaysDue), isBlamed ? kept.map(alwaysDue) : kept, "task");
  await withBench(dispatch, alone, async (bench) => {
    const beside = { ...bench, inMilestone: true };
    for (const owner of ["project", "plan"] as const) {
      const others = shared[owner].filter(
        (other) => !checks.some((check) => check.when.length === 0 && runsAlike(check, other)),
      );
      checks = joined(checks, (await worthGuarding(beside, tip, others, owner)).map(noWorse), owner);
    }
  });
  return { ...alone, checks };
}

/** Runs every check of the plan, of every task and of the project on the branch's tip, with every file of it. */
export async function checkFinalCommit(dispatch: Dispatch, situation: Situation): Promise<FinalCheck> {
  const { repository } = dispatch.surroundings;
  const { tip, history } = situation;
  const shared = await readShared(repository, tip, history.plan);
  const criteria = history.plan?.criteria ?? [];
  const unknown = namedIn(criteria).find((id) => !findById(shared.plan, id));
  if (unknown) {
    throw new AssayError(
      "unknown_check",
      `The plan names the check ${unknown}, which the final commit does not have.`,
      `Declare it in .assay/config.yaml on ${dispatch.ledger.branch}, then run the milestone again.`,
    );
  }
  // A task that was split is done only if its parts, together, pass its checks.
  const kept = situation.tasks.flatMap(({ packet }) => keptChecks(packet, shared));
  const required = joined(shared.plan.map(mustPass), kept, "task").map(alwaysDue);
  const terms = { ...shared.terms, objective: history.name, criteria, checks: required, inputs: [] };
  const accepted = situation.tasks
    .flatMap((task) => task.history.acceptance?.verdict.findings ?? [])
    .filter(({ severity }) => severity === "accepted");
  announce(dispatch, "Running every check on the final commit");

  return withBench(dispatch, terms, async (bench): Promise<FinalCheck> => {
    refuseUnapproved(pendingAccess(repository, terms));
    const project = await decidingAtEnd(bench, situation, shared.project);
    const contract = { ...terms, checks: joined(required, project.map(noWorse), "project") };
    const range = { base: history.base, commit: tip, accepted: [], inRun: false, outcomesOnly: true };
    const verdict = await verify({ ...bench, contract, ...range });
    const checks = verdict.checks.map((result) => settled(result, { required, plan: shared.plan, accepted }));
    const failures: FinalCheck["failures"] = [];
    for (const check of contract.checks) {
      if (checks.some(({ id, outcome }) => id === check.id && outcome === "fail"))
        failures.push({ check: check.id, ...(await causeOf(bench, history, check)) });
    }
    const worst = (["fail", "inconclusive"] as const).find((bad) =>
      checks.some(({ outcome }) => outcome === bad),
    );
    return { commit: tip, outcome: worst ?? "pass", checks, failures };
  });
}

/** What the Owner has yet to approve is withheld from the checks. */
async function withBench<T>(
  dispatch: Dispatch,
  wanted: Contract,
  work: (bench: Workbench) => Promise<T>,
): Promise<T> {
  const { surroundings, choices, signal } = dispatch;
  const { repository } = surroundings;
  if (choices.allowRequests) approveAccess(repository, wanted);
  const isApproved = pendingAccess(repository, wanted).length === 0;
  const contract = isApproved ? wanted : { ...wanted, ...noAccess };
  const shell = await verifierShell(surroundings, choices.sandbox, contract);
  const onProgress = (text: string) => announce(dispatch, text);
  return work({ repository, contract, shell, signal, onProgress }).finally(shell.close);
}

function refuseUnapproved(access: string[]): void {
  if (access.length === 0) return;
  throw new AssayError(
    "unapproved_request",
    `The checks on the final commit ask for what you have yet to approve: ${access.join(", ")}.`,
    nextStep("approve_final_requests"),
  );
}

/**
 * Leaves out the checks in which nothing passes at `commit`. They cannot get worse, and the Verifier would hold
 * them against a change that was never meant to make them pass.
 */
async function worthGuarding(
  bench: Workbench,
  commit: string,
  checks: Check[],
  owner: "project" | "plan",
): Promise<Check[]> {
  const runs = await runChecks(bench, { commit, label: "the branch" }, checks);
  return [...runs].flatMap(([check, run]) => {
    // A later task may bring the program that a plan's check needs, or switch its tests on.
    const waits = owner === "plan" && (run.trouble === "tool_missing" || run.report.state === "whole");
    return !hasPassingTest(run) && (isRed(run) || isEmpty(check, run) || waits) ? [] : [check];
  });
}

/** The project's checks, but for those that did not pass when the milestone began and report no test now. */
async function decidingAtEnd(
  bench: Workbench,
  { history, tip }: Situation,
  checks: Check[],
): Promise<Check[]> {
  const guarded = await worthGuarding(bench, history.base, checks, "project");
  const runs = await runChecks(bench, { commit: tip, label: "the final commit" }, checks);
  return [...runs].flatMap(([check, run]) => {
    const isBlind = testsOf(run).length === 0 && (isRed(run) || isEmpty(check, run));
    return isBlind && !guarded.includes(check) ? [] : [check];
  });
}

/** A declared check fails when it finds no test. */
function isEmpty({ origin }: Check, { report }: CheckRun): boolean {
  return origin === "declared" && report.state === "whole" && report.tests.length === 0;
}

function hasPassingTest(run: CheckRun): boolean {
  return testsOf(run).some(({ status }) => status === "passed");
}

interface Owed {
  /** The plan's checks and the tasks'. */
  required: Check[];
  plan: Check[];
  /** What the Owner accepted in the tasks' verdicts. */
  accepted: Finding[];
}

/**
 * Findings were the Owner's to decide as each task landed, but a check that must pass may fail only the tests that
 * they forgave then. A check of the plan that decides nothing is not green.
 */
function settled(result: CheckResult, { required, plan, accepted }: Owed): CheckResult {
  if (result.outcome === "review") {
    const forgiven = accepted.filter(({ kind }) => kind === "still-failing").map(listedTests);
    const count = forgiven.reduce((sum, listed) => sum + listed.count, 0);
    const old = result.failures.filter(({ change }) => change === "still_failing");
    const isForgiven = ({ test }: TestFailure) => forgiven.some(({ names }) => names(test));
    const mustBeGreen = required.some(({ id, expect }) => id === result.id && expect === "pass");
    if (mustBeGreen && old.length > 0 && (!old.every(isForgiven) || (result.tests?.failed ?? 0) > count))
      return { ...result, outcome: "fail" };
    return { ...result, outcome: "pass", summary: old.length > 0 ? result.summary : "It passed." };
  }
  const isOwed = result.outcome === "skipped" && plan.some(({ id }) => id === result.id);
  return isOwed ? { ...result, outcome: "fail" } : result;
}

/** Goes back along the branch to where a failing check last held. */
async function causeOf(
  bench: Workbench,
  { base, landings }: History,
  check: Check,
): Promise<Omit<FinalCheck["failures"][number], "check">> {
  const runAt = async (commit: string) =>
    (await runChecks(bench, { commit, label: commit.slice(0, 10) }, [check])).get(check) ?? null;
  const atBase = await runAt(base);
  const holds = (run: CheckRun | null) => {
    if (!run) return false;
    if (isGreen(run)) return run.report.state === "none" || hasPassingTest(run);
    const { regressed, newlyFailing, notRun } = compareRuns(atBase, run);
    const isWorse = regressed.length + newlyFailing.length + notRun.length > 0;
    return check.expect === "no-new-failures" && isWhole(run) && !isWorse;
  };
  for (const { task, from, to } of landings.toReversed()) {
    if (holds(await runAt(to))) return { cause: "other_commit", task: null };
    if (holds(await runAt(from))) return { cause: "task", task };
  }
  return { cause: holds(atBase) ? "other_commit" : "never_passed", task: null };
}
