import { clip, counted } from "../../platform/text.ts";
import type { CounterExample, Evaluation, Verdict } from "../../protocol/verdict.ts";
import {
  describeExample,
  filesToKeep,
  findingFor,
  isSameTest,
  merged,
  standing,
  stillFailing,
  withSetAside,
} from "../../verifier/challenger/counter-examples.ts";
import { nameOf } from "../../verifier/change/paths.ts";
import { failureKeys, openFindings } from "../../verifier/feedback.ts";
import { sendBack } from "./guards.ts";
import { prompts } from "./prompts.ts";
import type { Run } from "./state.ts";
import { askApproval, move, show, type Transition, tell } from "./transition.ts";

// A run's side of the Challenger: what it has found in a revision, and the Executor's disputes.

const maxRounds = 2;
const disputeLength = 2000;
export const disputeCode = "disputed_test";

export function isChallengerSpent({ evidence }: Run): boolean {
  return evidence.challenge.paidIn.length >= maxRounds;
}

/** A round counts from its first request, so one that is killed or paused is not free. */
export function countRound({ operation, evidence: { challenge }, revision }: Run): void {
  if (operation?.kind !== "challenge" || operation.revision !== revision) return;
  if (!challenge.paidIn.includes(operation.id)) challenge.paidIn.push(operation.id);
}

export function onChallenged({ run }: Transition, verdict: Verdict): void {
  run.evidence.verdict = verdict;
  move(run, "challenged");
}

/** Also when the Owner has stepped in meanwhile: the round is paid for, and its tests may fail the next candidate too. */
export function keepFound(transition: Transition, verdict: Verdict): void {
  const { operation, revision, head, evidence } = transition.run;
  if (operation?.kind !== "challenge" || operation.revision !== revision) return;
  const { challenge } = evidence;
  const written = (verdict.challenge?.tests ?? 0) - (challenge.found?.tests ?? 0);
  if (!verdict.challenge || written <= 0) return;
  const witnesses = verdict.witnesses.filter(({ origin }) => origin === "challenger");
  const before = challenge.found?.counterExamples.length ?? 0;
  challenge.found = { ...merged(challenge.found, verdict.challenge), commit: head, witnesses };
  const failing = challenge.found.counterExamples.length - before;
  show(transition, {
    kind: "step",
    text: `The Challenger wrote ${counted(written, "test")}, and the change fails ${failing || "none"}.`,
  });
}

/** Keeps the evaluator's rulings. True if it upheld a test, which then goes to the Executor, in a task too. */
export function sendUpheldBack(transition: Transition, evaluation: Evaluation): boolean {
  const { run } = transition;
  const { challenge, verdict } = run.evidence;
  if (!challenge.found || !verdict?.challenge || !evaluation.challenges) return false;
  challenge.found = { ...challenge.found, ...merged(challenge.found, verdict.challenge) };
  const upheld = standing(verdict.challenge);
  if (upheld.length === 0 || evaluation.verdict !== "continue") return false;
  challenge.failing = { commit: run.head, tests: upheld.map(({ test, file }) => ({ test, file })) };
  for (const example of upheld) {
    const { message, detail } = findingFor(challenge.found, example);
    show(transition, { kind: "verdict", text: message, detail, ok: false });
  }
  sendBack(transition, prompts.upheld(evaluation, challenge.found, upheld), evaluation.unmet);
  return true;
}

/** Notes which upheld tests a verdict fails. */
export function noteFailingTests({ evidence: { challenge }, head }: Run, verdict: Verdict): void {
  const tests = stillFailing(challenge.found, verdict).map(({ test, file }) => ({ test, file }));
  challenge.failing = tests.length > 0 ? { commit: head, tests } : null;
}

/**
 * A kept file may itself be what holds the work up, and the Executor must then be able to mend it: a linter or a
 * finding names it, or other tests keep failing in its company.
 */
export function releaseKeptTests(transition: Transition, verdict: Verdict, previous: Verdict | null): void {
  const { challenge } = transition.run.evidence;
  const failed = verdict.checks.filter(({ outcome }) => outcome === "fail");
  const isStuck =
    failed.length > 0 &&
    !challenge.failing &&
    previous !== null &&
    failureKeys(previous).join() === failureKeys(verdict).join();
  for (const { path } of filesToKeep(challenge.found)) {
    const isNamed =
      failed.some(({ failures, output }) => failures.length === 0 && output.includes(nameOf(path))) ||
      openFindings(verdict).some(({ file }) => file === path);
    if (challenge.editable.includes(path) || !(isNamed || isStuck)) continue;
    challenge.editable.push(path);
    tell(transition, prompts.mayMend(path));
  }
}

/** The upheld tests that failed when the Executor was last sent back. */
export function disputable({ evidence: { challenge } }: Run): CounterExample[] {
  return standing(challenge.found).filter((example) => challenge.failing?.tests.some(isSameTest(example)));
}

export function namedIn(question: string, examples: CounterExample[]): CounterExample[] {
  const byTest = examples.filter(({ test }) => question.includes(test));
  return byTest.length > 0 ? byTest : examples.filter(({ file }) => question.includes(nameOf(file)));
}

export function askAboutDispute(transition: Transition, examples: CounterExample[], account: string): void {
  const { found } = transition.run.evidence.challenge;
  if (!found) return;
  const findings = examples.map((example) => findingFor(found, example));
  const message = [
    "The agent disputes what the Challenger tests. Approve to set that aside; reject if the work must pass it.",
    ...examples.map((example) => `- ${describeExample(example)}. ${example.why ?? ""}`.trim()),
  ].join("\n");
  const question = {
    message,
    evidence: [...new Set(findings.flatMap(({ detail }) => detail ?? []))],
    unverified: clip(account.trim(), disputeLength) || null,
  };
  askApproval(
    transition,
    disputeCode,
    question,
    findings.map(({ id }) => id),
  );
}

export function onDisputeApproved(transition: Transition): void {
  const { evidence, owner, phase } = transition.run;
  const { challenge } = evidence;
  challenge.found &&= withSetAside(challenge.found, owner.approvals);
  evidence.vetoed = null;
  if (phase === "work") tell(transition, prompts.setAside);
}
