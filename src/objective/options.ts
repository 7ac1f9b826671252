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
import { type Models, ownServer, providerOf, servedProvider } from "../protocol/models.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { type Mutate, parseEffort, parseMutate } from "../protocol/settings.ts";
import { eachRequirement, type Requirements, requireFlags } from "../protocol/verdict.ts";
import { assertOwner, type Chosen, type Host, modelFor, preferences } from "./host.ts";
import type { RunOptions } from "./machine/state.ts";

export type { RunOptions };

const sideRoles = ["judgeModel", "plannerModel"] as const;
type SideRole = (typeof sideRoles)[number];

/** The Owner's choices now, else the run's `earlier` ones, else the user's config. The command never asks the `idle`. */
export function chooseOptions(
  host: Host,
  choices: RunChoices,
  earlier: Partial<RunOptions>,
  idle: SideRole[] = [],
): RunOptions {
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
  const { judgeModel, plannerModel } = sideModels(choices, defaults ?? earlier, resuming, idle);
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

/**
 * A model on the Owner's own server takes the address. One that was not named with it must not do so unnoticed, or
 * the agent's requests would go to its provider while the Owner believes that they go to the address.
 */
function sideModels(
  choices: RunChoices,
  before: Models,
  resuming: boolean,
  idle: SideRole[],
): Record<SideRole, string | null> {
  const isOwn = (id?: string | null) => Boolean(id && providerOf(id) === ownServer);
  const { baseUrl, model = before.model, forgetBaseUrl } = choices;
  // With `forgetBaseUrl`, the editor has already matched the address to the models.
  const isSettled = forgetBaseUrl || (resuming && baseUrl === before.baseUrl && model === before.model);
  const isContested =
    baseUrl && !isSettled && ![model, ...sideRoles.map((role) => choices[role])].some(isOwn);
  const chosenFor = (role: SideRole) => {
    const id = choices[role] ?? before[role] ?? null;
    if (!isContested || !isOwn(id)) return id;
    if (idle.includes(role)) return null;
    if (!choices.model || !before.baseUrl) return id;
    const flag = role === "judgeModel" ? "--judge-model" : "--planner-model";
    throw new AssayError(
      "bad_base_url",
      `The base URL could be meant for ${model} or for ${id}, and it can serve only one of them.`,
      `Add \`${flag} ${model}\` if it is for the first, or \`${flag} ${id}\` if it is for the second.`,
    );
  };
  return { judgeModel: chosenFor("judgeModel"), plannerModel: chosenFor("plannerModel") };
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
