import { detectSetup } from "../contract/detect.ts";
import { draftContract } from "../contract/draft.ts";
import type { Repository } from "../platform/repository.ts";
import { snapshot } from "../platform/snapshot.ts";
import type { ContractFlags, ContractPreview, ObjectiveSource } from "../protocol/engine.ts";

export async function preview(
  repository: Repository,
  request: ObjectiveSource & ContractFlags,
): Promise<ContractPreview> {
  const { commit } = await snapshot(repository);
  const { name, contract } = await draftContract(repository, commit, request, request);
  return {
    name,
    criteria: contract.criteria.map(({ id, text }) => ({ id, text })),
    setup: (await detectSetup(repository, commit, contract)).commands,
    checks: contract.checks.map(({ id, run, origin }) => ({
      id,
      command: run,
      detected: origin === "detected",
    })),
  };
}
