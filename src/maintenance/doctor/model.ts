import { unlimitedAccount } from "../../model/account.ts";
import { meter } from "../../model/meter.ts";
import type { Host } from "../../objective/host.ts";
import type { RunOptions } from "../../objective/machine/state.ts";
import { modelUnder } from "../../objective/options.ts";
import { callsOutsideRuns } from "../../objective/store/run-store.ts";
import type { Repository } from "../../platform/repository.ts";
import type { Diagnosis } from "../../protocol/doctor.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Role } from "../../protocol/usage.ts";
import { attempt, broken, failed, note, ok } from "./diagnosis.ts";

/** Outside a repository there is no place to record a call. */
interface Asker {
  host: Host;
  repository: Repository | null;
  options: RunOptions;
  signal: AbortSignal;
}

/** The least that every provider accepts. A reply that is cut there still shows that the model answers. */
const replyTokens = 16;
const timeoutMs = 60_000;

/** One tiny request for each model that a run would use. */
export async function testModels(asker: Asker): Promise<Diagnosis[]> {
  const { model, judgeModel } = asker.options;
  const judge =
    judgeModel && judgeModel !== model ? [ask(asker, "judge model", judgeModel, "evaluator")] : [];
  return Promise.all([ask(asker, "model", model, "executor"), ...judge]);
}

async function ask(asker: Asker, name: string, id: string, role: Role): Promise<Diagnosis> {
  const { host, repository, options, signal } = asker;
  const model = await attempt(() => modelUnder(host, options, id));
  if (model instanceof AssayError) return failed(name, model);
  const account = unlimitedAccount(repository ? callsOutsideRuns(repository).append : undefined);
  const deadline = AbortSignal.timeout(timeoutMs);
  const result = await meter(model, role, account).send({
    system: "This tests the connection.",
    messages: [{ role: "user", text: "Reply with OK." }],
    tools: [],
    maxOutputTokens: replyTokens,
    signal: AbortSignal.any([signal, deadline]),
  });
  signal.throwIfAborted();
  if (result.kind === "reply") return ok(name, `${id} answers.`);
  if (deadline.aborted) {
    return broken(
      name,
      `${id} gave no answer in ${timeoutMs / 1000} s.`,
      "Check its server, then try again.",
    );
  }
  // The message holds the next step too. A run waits out a rate limit.
  const isPassing = result.kind === "failure" && result.code === "rate_limited";
  return (isPassing ? note : broken)(name, result.message);
}
