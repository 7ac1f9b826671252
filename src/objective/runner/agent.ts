import { join } from "node:path";
import { readUserConfig } from "../../contract/user-config.ts";
import type { AcpOptions } from "../../executor/acp/executor.ts";
import { builtinExecutor } from "../../executor/builtin/agent.ts";
import type { Executor } from "../../executor/executor.ts";
import type { Model } from "../../model/model.ts";
import type { Repository } from "../../platform/repository.ts";
import { type Host, proxyFor } from "../host.ts";
import type { Run, RunOptions } from "../machine/state.ts";
import { baseUrlFor } from "../options.ts";

export type AgentEquipment = Pick<AcpOptions, "agent" | "openProxy">;

/** The agent that the Owner chose, and its way to the model. Null for the built-in Executor. */
export async function agentFor(host: Host, options: RunOptions): Promise<AgentEquipment | null> {
  const { executor, model } = options;
  if (executor.trim().toLowerCase() === "builtin") return null;
  const { findAgent } = await import("../../executor/acp/find.ts");
  return {
    agent: await findAgent(executor, model, readUserConfig().agents),
    openProxy: () => proxyFor(host, model, baseUrlFor(options, model)),
  };
}

export async function openExecutor(
  { agent, model }: { agent: AgentEquipment | null; model: Model },
  workplace: Omit<AcpOptions, keyof AgentEquipment>,
): Promise<Executor> {
  if (!agent) return builtinExecutor({ ...workplace, model });
  const { AcpExecutor } = await import("../../executor/acp/executor.ts");
  return new AcpExecutor({ ...workplace, ...agent });
}

/** In the cache, because the agent must be able to write there, and the run can go on without it. */
export function agentHome({ cacheDir }: Repository, { id, session, options }: Run): string {
  return join(cacheDir, "agents", id, `${session}-${options.executor.toLowerCase().replace(/\W/g, "_")}`);
}
