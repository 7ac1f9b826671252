import type { Evaluation } from "../../protocol/evaluation.ts";
import { type Line, receipt } from "../../protocol/receipt.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import { contractFlags, type Flags } from "../flags.ts";
import { interruptible } from "../interruption.ts";
import { chosenProject, typedPath } from "../open.ts";
import { withProgress } from "../progress.ts";
import { type Result, verifyExitCodes } from "../result.ts";

export function verify(flags: Flags & { commit?: string }): Promise<Result> {
  const { base, commit, accept, judgeModel, baseUrl, sandbox } = flags;
  const plan = flags.plan === undefined ? undefined : typedPath(flags, flags.plan);
  const request = { base, commit, plan, accept, judgeModel, baseUrl, sandbox, require: flags.require };
  return interruptible(async (signal) => {
    const project = await chosenProject(flags);
    const verdict = await withProgress((progress) =>
      project.verify({
        ...request,
        ...contractFlags(flags),
        signal,
        onProgress(text) {
          progress.print([{ text, tone: "muted" }]);
          progress.show("Verifying");
        },
      }),
    );
    return {
      exitCode: verifyExitCodes[verdict.outcome],
      document: verdict,
      lines: [...receipt(verdict), ...evaluationLines(verdict.evaluation), ...reviewLines(verdict)],
    };
  });
}

function evaluationLines(evaluation: Evaluation | null): Line[] {
  return evaluation ? [{ text: `Evaluator: ${evaluation.verdict}. ${evaluation.reason}`, depth: 1 }] : [];
}

function reviewLines({ outcome, findings }: Verdict): Line[] {
  if (outcome !== "review") return [];
  const open = findings.filter(({ severity }) => severity === "review");
  return open.flatMap(({ id, detail }): Line[] => [
    { text: "" },
    ...(detail ? [{ text: detail, depth: 1 }] : []),
    { text: `If that is intended, verify again with --accept ${id}` },
  ]);
}
