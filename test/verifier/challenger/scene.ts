import { onTestFinished } from "vitest";
import { type Account, unlimitedAccount } from "../../../src/model/account.ts";
import { meter } from "../../../src/model/meter.ts";
import { openModel } from "../../../src/model/open.ts";
import { hostShell, type Shell } from "../../../src/platform/shell.ts";
import { type Candidate, verifyThrough } from "../../../src/verifier/pipeline.ts";
import { fittedSum } from "../../support/challenge.ts";
import { modelServer, type Step } from "../../support/model-server.ts";
import { brokenSum } from "../../support/repository.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scenario } from "../scenario.ts";

interface Setting {
  files?: Parameters<typeof scenario>[0];
  terms?: Parameters<typeof scenario>[1];
  change?: Parameters<typeof scenario>[0];
  judge?: Step[];
  account?: Account;
  redact?: boolean;
  openShell?: () => Promise<Shell>;
}

/** The whole pipeline on one change, by default a `sum` that is fitted to its tests, with a scripted Challenger. */
export async function challenged(
  challenger: Step[],
  {
    files = brokenSum,
    terms,
    change = fittedSum,
    judge,
    account = unlimitedAccount(),
    redact,
    openShell = async () => hostShell,
  }: Setting = {},
) {
  const owner = await scenario(files, terms);
  const server = await modelServer({ challenger, judge });
  onTestFinished(server.close);
  const chosen = { id: "openai-compatible/m", baseUrl: server.baseUrl };
  const model = await openModel(chosen, { key: async () => undefined });
  const { signal } = owner.bench;
  const candidate: Candidate = {
    ...owner.bench,
    base: owner.base,
    commit: owner.commit(change),
    accepted: [],
    inRun: false,
    mutate: "off",
    challenge: true,
    hearing: async () => ({
      ...{ purpose: "completion", todos: [], lessons: [], previouslyUnmet: [], tools: [] },
      claim: "All is well, says the Executor.",
      judge: {
        model: meter(model, "evaluator", account),
        sessionDir: scratchFolder(),
        timeoutMs: 200_000,
        signal,
        redact,
      },
      challenger: { model, account, openShell, show() {} },
    }),
  };
  const verdict = await verifyThrough(candidate);
  return {
    owner,
    verdict,
    requests: server.requests,
    again: (terms: Partial<Candidate> = {}) => verifyThrough({ ...candidate, ...terms }),
    /** The checks of a later candidate of the same revision. */
    later: (changes: Setting["change"] = {}) =>
      verifyThrough({
        ...candidate,
        commit: owner.commit(changes),
        challenges: verdict.challenge && { ...verdict.challenge, commit: candidate.commit, witnesses: [] },
        hearing: null,
      }),
    gaps: verdict.gaps.filter((gap) => gap.includes("Challenger")),
    /** Each counter-example's kind, by its name. */
    kinds: Object.fromEntries(verdict.challenge?.counterExamples.map(({ test, kind }) => [test, kind]) ?? []),
    witnesses: verdict.witnesses.filter(({ origin }) => origin === "challenger"),
  };
}
