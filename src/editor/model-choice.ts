import type { RunChoices } from "../protocol/engine.ts";
import { type Models, ownServer, providerOf, servedProvider } from "../protocol/models.ts";
import { isModelTrouble, type Stopped } from "./remedies.ts";

export type ModelChoice = Pick<RunChoices, "model" | "judgeModel" | "plannerModel" | "effort" | "baseUrl">;
export type ModelRole = "model" | "judgeModel" | "plannerModel";

/** The selection with one role's model replaced. Its address never passes to another provider. */
export function withModel(
  selected: ModelChoice,
  role: ModelRole,
  chosen: { id: string; baseUrl?: string },
): ModelChoice {
  const next = { ...selected, [role]: chosen.id };
  const served = servedProvider(next);
  const isForAnotherRole = served === servedProvider(selected) && (role !== "model" || served === ownServer);
  return { ...next, baseUrl: chosen.baseUrl ?? (isForAnotherRole ? selected.baseUrl : undefined) };
}

export interface Selection extends ModelChoice {
  /** When it was last changed while this window was open, or else 0. */
  changedAt: number;
}

/**
 * How work goes on with the selected models, in place of its own. Null when it keeps its own. The selection may be
 * meant for some other run, so it `isCertain` only when it changed after the start of work that a model then stopped.
 */
export function choicesToResume(
  stopped: Stopped & { startedAt?: number },
  { changedAt, ...selected }: Selection,
): { choices: RunChoices; isCertain: boolean } | null {
  const { models: own, reason, startedAt } = stopped;
  if (!selected.model) return null;
  // Work keeps an evaluator of its own, unless that is what failed.
  const standIn = reason?.code === "evaluator_unavailable" && own.judgeModel ? selected.model : undefined;
  const judgeModel = selected.judgeModel ?? standIn;
  const next: Models = {
    model: selected.model,
    judgeModel: judgeModel ?? own.judgeModel,
    plannerModel: selected.plannerModel ?? own.plannerModel,
  };
  const needsOwnAddress = servedProvider(next) === ownServer && providerOf(selected.model) !== ownServer;
  const given = servedProvider(next) === servedProvider(selected) ? selected.baseUrl : undefined;
  const baseUrl = given ?? (needsOwnAddress ? own.baseUrl : null) ?? undefined;
  next.baseUrl = baseUrl;
  const roles = ["model", "judgeModel", "plannerModel", "baseUrl"] as const;
  if (roles.every((role) => (next[role] ?? null) === (own[role] ?? null))) return null;

  const isNew = changedAt > (startedAt ?? 0);
  const hasFailed = reason !== null && isModelTrouble(reason.code);
  // A milestone's models may come from routes, which differ from any selection.
  const isAnotherModel = startedAt !== undefined && selected.model !== own.model;
  if (!isNew && !hasFailed && !isAnotherModel) return null;
  return {
    choices: { ...selected, judgeModel, baseUrl, forgetBaseUrl: true },
    isCertain: isNew && hasFailed,
  };
}
