import { isDeepStrictEqual } from "node:util";
import { readUserConfig, type UserConfig } from "../../contract/user-config.ts";
import { type Account, budgetAccount } from "../../model/account.ts";
import type { Surroundings } from "../../objective/host.ts";
import { baseUrlFor, chooseOptions, type RunOptions } from "../../objective/options.ts";
import { chargeOutsideRuns } from "../../objective/usage.ts";
import { tell } from "../../planning/checkpoint.ts";
import type { RunChoices } from "../../protocol/engine.ts";
import type { MilestoneDriving } from "../../protocol/milestone.ts";
import { ownServer, servedProvider } from "../../protocol/models.ts";
import type { Packet } from "../packet/packet.ts";
import type { Ledger } from "../state/ledger.ts";
import { contextCeilingFor, type Situation } from "../state/situation.ts";
import type { Standing } from "../state/standing.ts";
import { type Limits, limitsFor, type Share } from "./schedule.ts";

/** What the process that holds the dispatcher's lease works with. */
export interface Dispatch {
  surroundings: Surroundings;
  ledger: Ledger;
  /** The flags of this command over those of earlier ones. */
  choices: RunChoices;
  driving: MilestoneDriving;
  /** `driving`'s, and also the Owner's stop. A task's run is told of that by a command instead. */
  signal: AbortSignal;
}

export function announce({ driving }: Pick<Dispatch, "driving">, text: string): void {
  tell(driving, text);
}

/** The options for a route: its model from the user's `routes`, else the chosen one. */
export function routeOptions(
  { surroundings, choices }: Pick<Dispatch, "surroundings" | "choices">,
  route: Packet["route"],
): RunOptions {
  const user = readUserConfig();
  const routed = user.routes[route];
  const model = choices.model ?? (routed && !user.model ? leadingRoute(user) : undefined);
  const plain = chooseOptions(surroundings.host, { ...choices, model }, {});
  // The route's address is for its model alone: the judge and the Planner stay where the Owner put them.
  const addresses = {
    ...(plain.judgeModel && { [plain.judgeModel]: baseUrlFor(plain, plain.judgeModel) }),
    ...(plain.plannerModel && { [plain.plannerModel]: baseUrlFor(plain, plain.plannerModel) }),
    ...(routed && { [routed.model]: routed.baseUrl ?? baseUrlFor(plain, routed.model) }),
  };
  return {
    ...plain,
    model: routed?.model ?? plain.model,
    addresses,
    contextCeiling: contextCeilingFor(surroundings),
  };
}

/** Stands for the chosen model where there are only routes, so that one address never serves two providers. */
function leadingRoute({ routes: { cloud, local } }: UserConfig): string | undefined {
  const models = [cloud, local].flatMap((route) => route?.model ?? []);
  return models.find((model) => servedProvider({ model }) === ownServer) ?? models[0];
}

/** The provider that `--base-url` is for, under these choices and the user's config as it is now. */
export function addressedProvider({ model, judgeModel, plannerModel }: RunChoices): string | undefined {
  const user = readUserConfig();
  return servedProvider({
    model: model ?? user.model ?? leadingRoute(user),
    judgeModel: judgeModel ?? user.judgeModel,
    plannerModel: plannerModel ?? user.plannerModel,
  });
}

/** The Planner and the checkpoints use the chosen model, and without one, a route's. */
export function planningOptions(dispatch: Pick<Dispatch, "surroundings" | "choices">): RunOptions {
  const { model, routes } = readUserConfig();
  if (dispatch.choices.model ?? model) return chooseOptions(dispatch.surroundings.host, dispatch.choices, {});
  return routeOptions(dispatch, routes.cloud ? "cloud" : "local");
}

/** A task keeps its model until a flag names the one that it would get now. It may spend its share of the budget. */
export function taskOptions(
  dispatch: Dispatch,
  { attempts }: Situation,
  { packet, run, history }: Standing,
  share: Share,
): RunOptions {
  const routed = routeOptions(dispatch, packet.route);
  // A ledger of version 1 pinned none.
  const worker =
    history.worker ?? attempts.find(({ task, worker }) => task.id === packet.id && worker)?.worker;
  const fixed =
    worker && worker.model !== routed.model && history.modelFlag !== routed.model
      ? {
          model: worker.model,
          addresses: { ...routed.addresses, [worker.model]: worker.baseUrl },
        }
      : {};
  return { ...routed, ...fixed, ...limitsFor(share, run), ...(share.isPart && { sharesBudget: true }) };
}

/** Writes down the model that the task is about to work with, and says so where a fresh task would get another. */
export function pinModel(dispatch: Dispatch, { packet, history }: Standing, options: RunOptions): void {
  const { model } = options;
  const worker = { model, baseUrl: baseUrlFor(options, model) };
  if (!isDeepStrictEqual(worker, history.worker))
    dispatch.ledger.append({ type: "pinned", task: packet.id, worker });
  const chosen = routeOptions(dispatch, packet.route).model;
  if (chosen !== model)
    announce(
      dispatch,
      `Task ${packet.id} keeps its model, ${model}. To change that, run \`assay milestone run --model ${chosen}\`.`,
    );
}

/** Pays for calls outside the tasks' runs, out of the milestone's budget. */
export function milestoneAccount(
  { surroundings, ledger, signal }: Dispatch,
  limits: Limits,
  spent?: Situation["spent"],
): Account {
  return budgetAccount({
    limits,
    spent,
    signal,
    onCall(call) {
      ledger.append({ type: "charged", call });
      chargeOutsideRuns(surroundings, call);
    },
  });
}
