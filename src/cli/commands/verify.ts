import type { VerifyRequest } from "../../protocol/engine.ts";
import { type Line, receipt } from "../../protocol/receipt.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import { withAccess } from "../access.ts";
import { contractFlags, type Flags } from "../flags.ts";
import { interruptible } from "../interruption.ts";
import { chosenProject, typedPath } from "../open.ts";
import { type Progress, withProgress } from "../progress.ts";
import { type Result, verifyExitCodes } from "../result.ts";

type VerifyFlags = Flags & { commit?: string };

export function verify(flags: VerifyFlags): Promise<Result> {
  return interruptible(async (signal) => {
    const project = await chosenProject(flags);
    const verdict = await withAccess(flags, signal, (allowRequests) =>
      withProgress((progress) =>
        project.verify({ ...verifyRequest(flags), allowRequests, signal, onProgress: reportTo(progress) }),
      ),
    );
    const lines = receipt(verdict);
    return {
      exitCode: verifyExitCodes[verdict.outcome],
      document: verdict,
      remarks: unmatchedLines(flags.accept ?? [], verdict),
      ...(flags.markdown
        ? { verbatim: (await import("../../protocol/markdown.ts")).markdown(lines) }
        : { lines }),
    };
  });
}

export function verifyRequest(flags: VerifyFlags): VerifyRequest {
  const { base, commit, accept, fresh, judgeModel, effort, baseUrl, sandbox } = flags;
  const plan = flags.plan === undefined ? undefined : typedPath(flags, flags.plan);
  const request = {
    base,
    commit,
    plan,
    accept,
    fresh,
    judgeModel,
    effort,
    baseUrl,
    sandbox,
    require: flags.require,
  };
  return { ...request, ...contractFlags(flags) };
}

function reportTo(progress: Progress): (text: string) => void {
  return (text) => {
    progress.print([{ text, tone: "muted" }]);
    progress.show("Verifying");
  };
}

function unmatchedLines(accepted: string[], { findings }: Verdict): Line[] {
  return [...new Set(accepted)]
    .filter((id) => !findings.some((finding) => finding.id === id))
    .map((id) => ({
      text: `Warning: --accept ${id} matches no finding. An id changes when what was found changes.`,
      tone: "attention",
    }));
}
