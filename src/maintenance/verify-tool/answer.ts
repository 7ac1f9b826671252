import type { Contract } from "../../contract/contract.ts";
import { clipMiddle } from "../../platform/text.ts";
import type { Evaluation } from "../../protocol/evaluation.ts";
import { plainText, receipt } from "../../protocol/receipt.ts";
import type { Outcome, Verdict } from "../../protocol/verdict.ts";
import type { ToolAnswer } from "../../protocol/verify-tool.ts";
import { mendHonestly } from "../../verifier/feedback.ts";

const receiptChars = 16_000;

const nextSteps: Record<Outcome, string> = {
  pass: "Report this verdict with its gaps, and claim no more than it shows.",
  fail: `${mendHonestly} Then verify again.`,
  review:
    "Only the Owner can accept a finding. Remove its cause and verify again, or tell the Owner about it.",
  inconclusive:
    "Nothing is shown either way. Remove the obstacle and verify again, or tell the Owner about it.",
};

/** What another agent is told of a verdict. */
export function answerFor(
  judged: Verdict & { evaluation: Evaluation | null },
  contract: Contract,
): ToolAnswer {
  const { evaluation, outcome } = judged;
  const verdict = withoutHidden(judged, contract);
  const lines = receipt({ ...verdict, evaluation }, { forOwner: false });
  const nextStep = nextSteps[outcome];
  return {
    text: `${clipMiddle(plainText(lines), receiptChars)}\n\n${nextStep}`,
    // The evaluator's entries cite witnesses by name.
    verdict: {
      ...verdict,
      evaluation: evaluation && { verdict: evaluation.verdict, reason: evaluation.reason },
      nextStep,
    },
  };
}

/** A verdict already lacks a hidden check's output. An agent also does not see its command or its passing tests. */
function withoutHidden(verdict: Verdict, { checks }: Contract): Verdict {
  const isHidden = (id: string) => checks.some((check) => check.id === id && check.hidden !== null);
  return {
    ...verdict,
    checks: verdict.checks.map((check) =>
      isHidden(check.id) ? { ...check, command: `hidden check ${check.id}` } : check,
    ),
    witnesses: verdict.witnesses.map((witness) =>
      isHidden(witness.check) ? { ...witness, test: "a hidden test" } : witness,
    ),
  };
}
