import type { Refusal } from "../../model/account.ts";
import type { Failure } from "../../model/model.ts";
import { looseReason, placeOf } from "../../protocol/beyond-tests.ts";
import { causesOf, detailOf, testChangeKinds } from "../../protocol/causes.ts";
import { noCounts } from "../../protocol/events.ts";
import { nextStep, worded } from "../../protocol/next-steps.ts";
import { type Evaluation, type Finding, looseCount, type Verdict } from "../../protocol/verdict.ts";
import { isOfKind } from "../../verifier/compare/findings.ts";
import {
  belowRequirement,
  judgeVerdict,
  linesShortfall,
  unavailable,
} from "../../verifier/evaluator/judge.ts";
import {
  failureKeys,
  failureReport,
  lacksWitness,
  openFindings,
  verdictReason,
  verdictWords,
} from "../../verifier/feedback.ts";
import { askAboutNeeds } from "./approvals.ts";
import { onRefusal } from "./budget.ts";
import { noteFailingTests, releaseKeptTests, sendUpheldBack } from "./challenge.ts";
import { endsAtSetback, onFailure, sendBack, turnDown, waitOut } from "./guards.ts";
import { prompts } from "./prompts.ts";
import type { Run } from "./state.ts";
import {
  ask,
  askApproval,
  complete,
  emit,
  halt,
  move,
  remember,
  show,
  type Transition,
  tell,
} from "./transition.ts";

const stillFailing = "still-failing";
const namedInQuestion = 10;

export function onVerdict(transition: Transition, verdict: Verdict): void {
  const { run } = transition;
  const previous = run.evidence.verdict;
  run.evidence.verdict = verdict;
  if (verdict.outcome !== "inconclusive" && !verdict.stoppedBy) endForgiveness(run, verdict);
  noteFailingTests(run, verdict);
  releaseKeptTests(transition, verdict, previous);
  remember(transition, { source: "checks", result: verdict.outcome, reason: verdictReason(verdict) });
  switch (verdict.outcome) {
    case "fail":
      return onFail(transition, verdict, previous);
    case "review":
      return onReview(transition, verdict);
    case "inconclusive":
      if (
        askAboutNeeds(
          transition,
          verdict.checks.flatMap(({ needs = [] }) => needs),
        )
      )
        return;
      return halt(transition, "paused", {
        code: "inconclusive",
        ...worded(verdictWords(verdict), " Resume to run the checks again."),
      });
    case "pass":
      return onPass(transition, verdict);
    default:
      verdict.outcome satisfies never;
  }
}

function onFail(transition: Transition, verdict: Verdict, previous: Verdict | null): void {
  const { run } = transition;
  const old = onlyOldFailures(run, verdict);
  const ids = idsOf(old).join();
  const metBefore =
    previous?.contract === verdict.contract && idsOf(onlyOldFailures(run, previous)).join() === ids;
  const advice = run.evidence.challenge.failing ? `\n${prompts.mayDispute}` : "";
  turnDown(transition, prompts.failed(failureReport(verdict)) + advice, failureKeys(verdict));
  if (run.failure || old.length === 0 || !metBefore || !firstTime(run, `old failures ${ids}`)) return;

  const question =
    "These tests failed before the run and still do. Approve to let them fail; reject if the work must fix them.";
  const tests = old.map(({ message }) => message);
  askApproval(transition, "old_failures", { message: listed(question, tests) }, idsOf(old));
}

/** The tests that were red on the base too, when they are all that fails, and only in checks that Assay chose. */
function onlyOldFailures({ contract }: Run, verdict: Verdict): Finding[] {
  const declared = contract.checks.filter(({ origin }) => origin === "declared").map(({ id }) => id);
  const nothingElse = verdict.checks
    .filter(({ outcome }) => outcome === "fail")
    .every(
      ({ id, failures }) =>
        !declared.includes(id) &&
        failures.length > 0 &&
        failures.every(({ change }) => change === "still_failing"),
    );
  return nothingElse ? openFindings(verdict).filter(({ kind }) => kind === stillFailing) : [];
}

/** A failing test is forgiven only until it next passes. */
function endForgiveness(run: Run, verdict: Verdict): void {
  const remaining = idsOf(verdict.findings);
  run.owner.approvals = run.owner.approvals.filter(
    (id) => !isOfKind(id, stillFailing) || remaining.includes(id),
  );
}

/** A new objective may be about the very tests that the Owner let fail. */
export function withdrawForgiveness(run: Run): void {
  run.owner.approvals = run.owner.approvals.filter((id) => !isOfKind(id, stillFailing));
}

/** The Executor hears of each finding once. One that stays goes to the Owner. */
function onReview(transition: Transition, verdict: Verdict): void {
  const { run } = transition;
  const findings = openFindings(verdict);
  const news = findings.filter(({ kind, file }) => firstTime(run, `finding ${kind} ${file ?? ""}`));
  if (news.length > 0) {
    run.conversation.justifying = true;
    return sendBack(transition, prompts.review(news), failureKeys(verdict));
  }
  const causes = causesOf({ ...verdict, findings }, namedInQuestion);
  const question = {
    message: listed(
      "The checks pass, but this needs your decision:",
      causes.map(({ sentences }) => sentences.join(" ")),
    ),
    evidence: causes.map(detailOf).filter((detail) => detail.trim()),
    unverified: run.conversation.justification,
  };
  askApproval(transition, "review", question, idsOf(findings));
}

function onPass(transition: Transition, verdict: Verdict): void {
  const { run } = transition;
  const isUnshown = lacksWitness(verdict);
  // An assertion added to an existing test would end the approval, and bring the Owner back.
  const hasApprovedTests = verdict.findings.some(
    ({ kind, severity }) => severity === "accepted" && testChangeKinds.includes(kind),
  );
  const lines = verdict.lines && looseCount(verdict.lines) > 0 && !hasApprovedTests ? verdict.lines : null;
  if ((isUnshown || lines) && !verdict.sameCodeAs && firstTime(run, "witness")) {
    const text = isUnshown
      ? "No test shows the change. Asking the agent for one."
      : "Some changed lines could break with no test noticing. Asking the agent about them.";
    show(transition, { kind: "step", text });
    tell(
      transition,
      [...(isUnshown ? [prompts.witness] : []), ...(lines ? [prompts.looseLines(lines)] : [])].join("\n\n"),
    );
    return move(run, "more_to_do");
  }
  const [unheld] = linesShortfall(verdict, run.options.require);
  if (unheld) return onUnheld(transition, verdict, unheld);
  const { evaluation } = run.evidence;
  if (!evaluation || run.evidence.vetoed !== run.head)
    return move(run, run.options.challenge ? "checks_passed" : "challenged");
  // Asked the same thing often enough, a model will say yes.
  run.evidence.verdict = judgeVerdict(verdict, run.contract, evaluation);
  remember(transition, { source: "evaluator", result: evaluation.verdict, reason: evaluation.reason });
  show(transition, {
    kind: "step",
    text: "Nothing is new since the evaluator said so, and it was not asked again.",
  });
  turnDown(transition, prompts.unmet(evaluation), evaluation.unmet);
}

/** The Executor can test a loose line. Only the Owner can give more time for an untried one. */
function onUnheld(transition: Transition, { lines }: Verdict, cause: string): void {
  if (!lines?.loose.length) {
    const time = lines?.isExhausted ? [] : [nextStep("give_mutate_time"), ", or with "];
    const words = worded(cause, " Resume with ", ...time, "another --require.");
    return halt(transition, "paused", { code: "inconclusive", ...words });
  }
  show(transition, { kind: "step", text: cause });
  const loose = lines.loose.map((line) => `${placeOf(line)}: ${looseReason(line)}`);
  turnDown(transition, listed(prompts.unheld, loose), loose);
}

/** True once for each key in a revision. */
function firstTime(run: Run, key: string): boolean {
  if (run.conversation.prompted.includes(key)) return false;
  run.conversation.prompted.push(key);
  return true;
}

function idsOf(findings: Finding[]): string[] {
  return findings.map(({ id }) => id);
}

function listed(heading: string, items: string[]): string {
  return [heading, ...items.map((item) => `- ${item}`)].join("\n");
}

export function onEvaluation(
  transition: Transition,
  answer: Evaluation | Refusal | Failure,
  counts = noCounts(),
): void {
  const { run } = transition;
  const report = (result: Evaluation["verdict"] | "cancelled", failure: string | null) =>
    emit(transition, { type: "evaluated", result, failure, ...counts });
  if ("kind" in answer) {
    if (answer.kind === "refusal") return onRefusal(transition, answer);
    const { code, message } = answer;
    if (code === "cancelled") {
      report("cancelled", code);
      return onFailure(transition, answer);
    }
    if (!waitOut(transition, answer, "evaluator"))
      return onEvaluation(transition, unavailable(code, message), counts);
    return report("unavailable", code);
  }
  run.spending.evaluations += 1;
  run.guards.outage = null;
  if (run.phase === "diagnose" && answer.verdict !== "impossible") {
    report(answer.verdict, answer.failure);
    return pauseStalled(transition);
  }

  if (run.evidence.verdict && run.phase === "evaluate")
    run.evidence.verdict = judgeVerdict(run.evidence.verdict, run.contract, answer);
  const evaluation = heldToRequirement(run, answer);
  run.evidence.evaluation = evaluation;
  run.evidence.vetoed = answer.verdict === "continue" ? run.head : null;
  report(evaluation.verdict, evaluation.failure);
  remember(transition, { source: "evaluator", result: evaluation.verdict, reason: evaluation.reason });
  if (sendUpheldBack(transition, evaluation)) return;
  switch (evaluation.verdict) {
    case "met":
      move(run, "accepted");
      if (!run.policy.writesAnswer) complete(transition);
      return;
    case "continue":
      return turnDown(transition, prompts.unmet(evaluation), evaluation.unmet);
    case "impossible":
      move(run, "more_to_do");
      return ask(transition, "impossible", {
        category: "contradiction",
        message: `The evaluator finds the objective impossible: ${evaluation.reason}`,
        evidence: evaluation.unmet,
      });
    case "unavailable":
      return halt(transition, "paused", {
        code: "evaluator_unavailable",
        message: `The checks pass, but there is no evaluation. ${evaluation.reason} Resume retries only that.`,
      });
    default:
      evaluation.verdict satisfies never;
  }
}

/** A `met` on weaker proof than the Owner required counts as `continue`. */
function heldToRequirement({ evidence: { verdict }, options }: Run, evaluation: Evaluation): Evaluation {
  const unmet = verdict ? belowRequirement(verdict, evaluation, options.require) : [];
  if (unmet.length === 0) return evaluation;
  return { ...evaluation, verdict: "continue", reason: prompts.belowRequirement, unmet };
}

function pauseStalled(transition: Transition): void {
  const { run } = transition;
  move(run, "more_to_do");
  if (endsAtSetback(transition, `It made no progress in ${run.guards.stalls} tries.`)) return;
  const obstacle = run.evidence.history.at(-1)?.reason;
  const cause = `No progress in ${run.guards.stalls} tries. ${obstacle ? `${obstacle} ` : ""}`;
  const words = worded(cause, nextStep("give_hint"), " or edit the objective, then resume.");
  halt(transition, "paused", { code: "stalled", ...words });
}
