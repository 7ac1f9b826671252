import { join } from "node:path";
import type { Contract } from "../contract/contract.ts";
import { ownAgentNamed, readUserConfig, type UserConfig } from "../contract/user-config.ts";
import type { Model } from "../model/model.ts";
import { isFree } from "../model/providers.ts";
import { withLease } from "../platform/lease.ts";
import { userFolders } from "../platform/paths.ts";
import { parseCostUsd, parseTokens } from "../protocol/budget.ts";
import type { RunChoices } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { providerOf, servedProvider } from "../protocol/models.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { type Mutate, parseEffort, parseMutate } from "../protocol/settings.ts";
import { eachRequirement, type Requirements, requireFlags } from "../protocol/verdict.ts";
import { assertOwner, type Chosen, type Host, modelFor, preferences } from "./host.ts";
import type { RunOptions } from "./machine/state.ts";

export type { RunOptions };

/** The Owner's choices now, else the run's `earlier` ones, else the user's config. */
export function chooseOptions(host: Host, choices: RunChoices, earlier: Partial<RunOptions>): RunOptions {
  assertOwner();
  const user = preferences(host);
  const executor = choices.executor ?? earlier.executor ?? user.executor ?? "builtin";
  const model =
    choices.model ?? earlier.model ?? user.model ?? evaluatorAlone(executor, choices.judgeModel, user);
  if (!model) {
    throw new AssayError("no_model", "No model is chosen.", nextStep("choose_model"));
  }
  const { requests } = choices;
  if (requests !== undefined && !(Number.isSafeInteger(requests) && requests > 0)) {
    throw new AssayError(
      "bad_requests",
      `${requests} is no number of requests.`,
      "Give a whole number above zero.",
    );
  }
  const resuming = earlier.model !== undefined;
  const defaults = resuming ? null : user;
  const judgeModel = choices.judgeModel ?? earlier.judgeModel ?? defaults?.judgeModel ?? null;
  const plannerModel = choices.plannerModel ?? earlier.plannerModel ?? defaults?.plannerModel ?? null;
  // An address stays with the provider that it was given for: another's key must never be sent there.
  // A routed task's `baseUrl` was given for the milestone's model, and not for its own.
  const isRouted = earlier.addresses?.[earlier.model ?? ""] !== undefined;
  const baseUrl = (isRouted || choices.forgetBaseUrl ? [user] : [earlier, user]).find(
    (source) =>
      source.baseUrl && servedProvider(source) === servedProvider({ model, judgeModel, plannerModel }),
  )?.baseUrl;
  const require = choices.require ?? earlier.require ?? null;
  const mutate =
    choices.mutate === undefined
      ? (earlier.mutate ?? parseMutate(user.settings.mutate))
      : parseMutate(choices.mutate);
  assertMeasured(require, mutate);
  return {
    model,
    judgeModel,
    plannerModel,
    effort:
      choices.effort === undefined
        ? (earlier.effort ?? defaults?.effort ?? null)
        : parseEffort(choices.effort),
    baseUrl: choices.baseUrl ?? baseUrl ?? null,
    executor,
    sandbox: choices.sandbox ? choices.sandbox === "on" : (earlier.sandbox ?? user.sandbox !== "off"),
    approveCommands: choices.approveCommands ?? earlier.approveCommands ?? false,
    require,
    mutate,
    challenge: choices.challenge
      ? choices.challenge === "on"
      : (earlier.challenge ?? user.settings.challenge === "on"),
    requireTodos: host.requireTodos ?? false,
    tokens:
      choices.tokens === undefined
        ? (earlier.tokens ?? defaults?.settings.defaultTokenBudget ?? null)
        : parseTokens(choices.tokens),
    requests: requests ?? earlier.requests ?? null,
    costUsd:
      choices.cost === undefined
        ? (earlier.costUsd ?? defaults?.settings.defaultCostBudget ?? null)
        : parseCostUsd(choices.cost),
    contextCeiling: user.settings.contextCeiling,
    settings: user.settings,
  };
}

/** An agent on its own login brings its model, so the evaluator's is the only one that the run needs. */
function evaluatorAlone(
  executor: string,
  chosen: string | undefined,
  { agents, judgeModel }: Pick<UserConfig, "agents" | "judgeModel">,
): string | undefined {
  if (!ownAgentNamed(executor, agents)?.subscription) return undefined;
  const model = chosen ?? judgeModel;
  if (model) return model;
  throw new AssayError(
    "no_model",
    `${executor} runs on its own login, but the evaluator that judges its work needs a model too.`,
    nextStep("choose_judge_model"),
  );
}

export function baseUrlFor(options: RunOptions, id: string): string | null {
  const { baseUrl, addresses } = options;
  if (addresses?.[id] !== undefined) return addresses[id];
  return providerOf(id) === servedProvider(options) ? baseUrl : null;
}

/** One of a run's models, with the address and the effort that are meant for it. */
export function chosenUnder(options: RunOptions, id = options.model): Chosen {
  return { id, baseUrl: baseUrlFor(options, id), effort: id === options.model ? options.effort : null };
}

/** Refuses a model whose spending the cost budget could not count. */
export async function modelUnder(host: Host, options: RunOptions, id = options.model): Promise<Model> {
  const model = await modelFor(host, chosenUnder(options, id));
  if (options.costUsd === null || model.price || isFree(model.provider)) return model;
  throw new AssayError("no_price", `Assay knows no price for ${id}, so it cannot keep to a cost budget.`, [
    "Choose a model with a known price, or ",
    nextStep("drop_cost_budget"),
    ".",
  ]);
}

export function assertMeasured(require: Requirements | null | undefined, mutate: Mutate): void {
  if (mutate !== "off" || !eachRequirement(require).includes("held")) return;
  throw new AssayError(
    "nothing_to_require",
    "--require held needs the changed lines measured, and `mutate` is off.",
    "Pass --mutate auto, or a time such as --mutate 2m.",
  );
}

export function assertRequirementReachable({ require }: RunOptions, { checks }: Contract): void {
  if (require && checks.length === 0) {
    throw new AssayError(
      "nothing_to_require",
      `${requireFlags(require)} needs a check, and this project has none.`,
      "Name one with --check CMD, or leave --require out.",
    );
  }
}

/** A machine has room for one local model at work, so its Executor and its Planner take turns. */
export function withRoute<T>(model: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  if (readUserConfig().routes.local?.model !== model) return work();
  return withLease(join(userFolders().data, "local-model.json"), work, signal);
}
