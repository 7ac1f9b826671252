/** The models that a run or a milestone was given, each as `PROVIDER/NAME`. One address serves them all. */
export type Models = Partial<Record<"model" | "judgeModel" | "plannerModel" | "baseUrl", string | null>>;

export const ownServer = "openai-compatible";

export function providerOf(id: string): string | undefined {
  return id.split("/")[0]?.toLowerCase();
}

/** The base URL is for the model that cannot do without one, else for the provider of the run's model. */
export function servedProvider({ model, judgeModel, plannerModel }: Models): string | undefined {
  const needsOne = [judgeModel, plannerModel].some((id) => id && providerOf(id) === ownServer);
  return needsOne || !model ? ownServer : providerOf(model);
}

export function modelsOf({ model, judgeModel, plannerModel, baseUrl }: Models): Required<Models> {
  return {
    model: model ?? null,
    judgeModel: judgeModel ?? null,
    plannerModel: plannerModel ?? null,
    baseUrl: baseUrl ?? null,
  };
}
