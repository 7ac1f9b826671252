import { approveAccess, pendingAccess } from "../contract/access.ts";
import type { Contract } from "../contract/contract.ts";
import { draftContract, noObjective } from "../contract/draft.ts";
import { readProfile } from "../contract/profiles.ts";
import { unlimitedAccount } from "../model/account.ts";
import { meter } from "../model/meter.ts";
import { gitPath, realPath } from "../platform/paths.ts";
import { hostShell, type Shell } from "../platform/shell.ts";
import type { VerifyRequest } from "../protocol/engine.ts";
import { AssayError, errorWords } from "../protocol/errors.ts";
import type { ActivityNote } from "../protocol/events.ts";
import { nextStep, warnWith } from "../protocol/next-steps.ts";
import { parseEffort, parseMutate } from "../protocol/settings.ts";
import { type Hearing, type JudgedVerdict, verifyThrough } from "../verifier/pipeline.ts";
import { commitMessages, type Range, resolveRange } from "../verifier/range.ts";
import { assertOwner, modelFor, preferences, type Surroundings } from "./host.ts";
import { assertMeasured } from "./options.ts";
import { challengerShell, undecidedSandbox, verifierShell } from "./shells.ts";
import { callsOutsideRuns } from "./store/run-store.ts";
import { logWorkaround } from "./store/setup-log.ts";

/** The Verifier on anyone's work, outside a run. */
export async function verifyAlone(
  surroundings: Surroundings,
  request: VerifyRequest,
  resolved?: Range,
): Promise<JudgedVerdict> {
  const { repository, host } = surroundings;
  const range = resolved ?? (await resolveRange(repository, request));
  const { contract, warnings } = await draftContract(
    repository,
    range.base,
    request.plan ? { plan: request.plan } : null,
    request,
  );
  for (const warning of warnings) warnWith(host.onWarning, warning);
  return verifyContract(surroundings, { ...range, contract }, request);
}

/** The same, once the range and the contract are settled. */
export async function verifyContract(
  { repository, host }: Surroundings,
  { contract, agentsPlan, ...range }: Range & { contract: Contract; agentsPlan?: string },
  request: VerifyRequest,
): Promise<JudgedVerdict> {
  const { base, commit, dirtySubmodules, withheld = [] } = range;
  const { signal = new AbortController().signal, onProgress = () => {} } = request;
  if (request.allowRequests) {
    assertOwner();
    approveAccess(repository, contract);
  }
  refuseUnapproved(pendingAccess(repository, contract));
  const { judgeModel: id, baseUrl } = request;
  const effort = parseEffort(request.effort ?? "default");
  const { settings } = preferences(host);
  const mutate = parseMutate(request.mutate ?? settings.mutate);
  assertMeasured(request.require, mutate);
  const challenge = request.challenge === "on";
  if (challenge && !id) {
    throw new AssayError(
      "no_model",
      "The Challenger needs a model to write its tests.",
      "Pass --judge-model PROVIDER/NAME, or leave out --challenge.",
    );
  }
  const model = id ? await modelFor(host, { id, baseUrl, effort }) : null;
  const profile = model ? await readProfile(repository, base, "evaluator") : "";
  const hearing =
    model &&
    (async (): Promise<Hearing> => {
      const account = unlimitedAccount(callsOutsideRuns(repository).append);
      const { evaluationTimeoutMs, redact } = settings;
      const judge = {
        model: meter(model, "evaluator", account),
        sessionDir: repository.stateDir,
        timeoutMs: evaluationTimeoutMs,
        redact,
        signal,
      };
      // Its tests are a model's code too, so only the Owner's own choice lets them go without a sandbox.
      const isUnsafe = !shell.sandboxed && (await undecidedSandbox(host, request.sandbox)) !== null;
      const challenger = {
        model,
        account,
        barred: isUnsafe
          ? "no sandbox can start here, and a model's tests do not run without one unasked"
          : undefined,
        openShell: shell.sandboxed ? () => challengerShell(repository, true, contract) : null,
        show: ({ text }: ActivityNote) => onProgress(text),
      };
      const hasNoObjective = challenge && contract.objective === noObjective;
      return {
        judge,
        challenger,
        intent: hasNoObjective ? await commitMessages(repository, range) : undefined,
        purpose: "completion",
        profile,
        todos: [],
        lessons: [],
        previouslyUnmet: [],
        tools: [],
        claim: null,
      };
    });

  const shell = await shellFor({ repository, host }, { base, contract, agentsPlan }, request);
  const bench = { repository, contract, shell, signal, onProgress, onStatus: request.onStatus };
  const candidate = {
    ...bench,
    base,
    commit,
    accepted: request.accept ?? [],
    freshSince: request.fresh ? Date.now() : undefined,
    inRun: false,
    withheld,
    dirtySubmodules,
    mutate: mutate === "auto" ? undefined : mutate,
    mutateUntil: request.mutateUntil,
    challenge,
    hearing,
  };
  const verdict = await verifyThrough(candidate, request.require).finally(shell.close);
  if (!verdict.sandboxed) logWorkaround(repository, "sandbox", "verify went without a sandbox.");
  return verdict;
}

/** Where no sandbox can start, the Owner's commands go on without one. Those that a model may have drafted do not. */
async function shellFor(
  surroundings: Surroundings,
  { base, contract, agentsPlan }: { base: string; contract: Contract; agentsPlan?: string },
  request: VerifyRequest,
): Promise<Shell> {
  const { repository, host } = surroundings;
  const problem = await undecidedSandbox(host, request.sandbox);
  if (!problem) return verifierShell(surroundings, request.sandbox, contract);
  const isPlanners =
    request.plan && gitPath(repository.root, realPath(request.plan)).startsWith(".assay/plans/");
  if (agentsPlan || isPlanners) {
    const owners = commandsIn((await draftContract(repository, base, null, request)).contract);
    if (commandsIn(contract).some((line) => !owners.includes(line))) {
      const message = `The plan has commands of its own, which a model may have drafted. ${problem.message}`;
      throw new AssayError(problem.code, message, problem.words.nextStep);
    }
  }
  warnWith(host.onWarning, "The checks run without a sandbox. ", errorWords(problem));
  return hostShell;
}

function commandsIn({ setup, build, checks }: Contract): string[] {
  return [...(setup ?? []), ...build, ...checks.map(({ run }) => run)];
}

function refuseUnapproved(access: string[]): void {
  if (access.length === 0) return;
  throw new AssayError(
    "requests_pending",
    `The project's checks ask for this from your machine: ${access.join(", ")}.`,
    nextStep("approve_requests"),
  );
}
