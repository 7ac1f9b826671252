import { realpathSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { VerifyRequest } from "../../protocol/engine.ts";
import { describeError } from "../../protocol/errors.ts";
import { fullReceipt, type Line, receipt } from "../../protocol/receipt.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import { annotate } from "../annotations.ts";
import { contractFlags, type Flags } from "../flags.ts";
import { chosenProject, typedPath } from "../open.ts";
import { type Progress, withProgress } from "../progress.ts";
import { done, exitCodes, interruptible, type Result, verifyExitCodes } from "../result.ts";
import { remark, withAccess } from "../terminal.ts";

type VerifyFlags = Flags & { commit?: string; annotations?: string };

export function verify(flags: VerifyFlags): Promise<Result> {
  return interruptible(async (signal) => {
    const project = await chosenProject(flags);
    const verdict = await withAccess(flags, signal, (allowRequests) =>
      withProgress((progress) =>
        project.verify({ ...verifyRequest(flags), allowRequests, signal, ...reportTo(progress) }),
      ),
    );
    const unwritten =
      flags.annotations === undefined ? [] : annotate(typedPath(flags, flags.annotations), verdict);
    const lines = flags.details ? fullReceipt(verdict) : receipt(verdict);
    return {
      exitCode: verifyExitCodes[verdict.outcome],
      document: verdict,
      remarks: [...unmatchedLines(flags.accept ?? [], verdict), ...unwritten],
      ...(flags.markdown
        ? { verbatim: (await import("../../protocol/markdown.ts")).markdown(lines) }
        : { lines }),
    };
  });
}

function verifyRequest(flags: VerifyFlags): VerifyRequest {
  const { base, commit, accept, fresh, judgeModel, effort, baseUrl, sandbox, mutate, challenge } = flags;
  const choices = { judgeModel, effort, baseUrl, sandbox, mutate, challenge, require: flags.require };
  const plan = flags.plan === undefined ? undefined : typedPath(flags, flags.plan);
  return { base, commit, plan, accept, fresh, ...choices, ...contractFlags(flags) };
}

function reportTo(progress: Progress): Pick<VerifyRequest, "onProgress" | "onStatus"> {
  return {
    onProgress(text) {
      progress.print([{ text, tone: "muted" }]);
      progress.show("Verifying");
    },
    onStatus: progress.status,
  };
}

function unmatchedLines(accepted: string[], { findings }: Verdict): Line[] {
  return [...new Set(accepted)]
    .filter((id) => !findings.some((finding) => finding.id === id || finding.group === id))
    .map((id) => ({
      text: `Warning: --accept ${id} matches no finding. An id changes when what was found changes.`,
      tone: "attention",
    }));
}

async function engine() {
  return (await import("../../assay.ts")).loadHook();
}

export async function installHook(flags: Flags, agent: string): Promise<Result> {
  const launcher = {
    script: realpathSync(process.argv[1] ?? ""),
    flags: flags.sandbox ? ["--sandbox", flags.sandbox] : [],
  };
  const edit = await (await engine()).installHook(typedPath(flags, "."), agent, launcher);
  const state = edit.changed ? "Added the stop hook to" : "The stop hook is already in";
  const warning =
    "Warning: git tracks that file, and the hook names paths on this machine. Do not commit it.";
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, ...edit },
    lines: [
      { text: `${state} ${edit.file}.` },
      { text: `${edit.agent} runs it from its next session, once you trust it there.` },
    ],
    remarks: edit.tracked ? [{ text: warning, tone: "attention" }] : [],
  };
}

export async function removeHook(flags: Flags, agent: string): Promise<Result> {
  const edit = await (await engine()).removeHook(typedPath(flags, "."), agent);
  const state = edit.changed ? "Removed the stop hook from" : "Assay has no stop hook in";
  return done({ version: 1, ...edit }, [{ text: `${state} ${edit.file}.` }]);
}

/** Always exits 0: agents take exit 2 for an order to carry on, and an error of ours must never hold one. */
export async function runHook(flags: Flags, agent: string): Promise<Result> {
  const reply = await interruptible(async (signal) => {
    const event = await text(process.stdin);
    return (await engine()).answerStop(typedPath(flags, "."), agent, event, {
      signal,
      sandbox: flags.sandbox,
    });
  }).catch((error: unknown) => ({
    systemMessage: `Assay could not verify this work. ${describeError(error)}`,
  }));
  return { exitCode: exitCodes.ok, document: reply, verbatim: `${JSON.stringify(reply)}\n` };
}

/** Each call opens the project, so that a problem with it reaches the agent, and can be put right meanwhile. */
export function mcp(flags: Flags): Promise<Result> {
  return interruptible(async (signal) => {
    const { serveMcp } = await import("../mcp-server.ts");
    if (process.stdin.isTTY) {
      remark([{ text: "Serving MCP on stdin and stdout, for an agent to call. Ctrl-C ends it." }]);
    }
    const request = { ...verifyRequest(flags), allowRequests: flags.allowRequests };
    await serveMcp(
      async (input, call) => (await chosenProject(flags)).verifyForAgent(input, { ...request, ...call }),
      signal,
    );
    return { exitCode: signal.aborted ? exitCodes.interrupted : exitCodes.ok, document: null };
  });
}
