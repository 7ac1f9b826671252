import { join } from "node:path";
import { readUserConfig } from "../../contract/user-config.ts";
import type { AcpOptions } from "../../executor/acp/executor.ts";
import { type BuiltinOptions, builtinExecutor } from "../../executor/builtin.ts";
import type { Executor } from "../../executor/executor.ts";
import type { Model } from "../../model/model.ts";
import type { Repository } from "../../platform/repository.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { type Host, proxyFor, type Surroundings } from "../host.ts";
import { type Run, type RunOptions, usesBuiltin } from "../machine/state.ts";
import { chosenUnder, modelUnder } from "../options.ts";
import { openShells, type Shells } from "../shells.ts";

/** What a run works with. It is gathered first, so that anything missing is refused before the run starts. */
export interface Equipment extends Shells {
  /** Null for the built-in Executor. */
  agent: AgentEquipment | null;
  model: Model;
  judge: Model;
}

export async function equip({ repository, host }: Surroundings, options: RunOptions): Promise<Equipment> {
  const agent = await agentFor(host, options);
  const model = await modelUnder(host, options);
  if (options.effort && (agent?.agent.wire === null || model.provider === "vscode")) {
    const worker = agent?.agent.name ?? options.model;
    host.onWarning?.(
      `The effort "${options.effort}" does not apply to ${worker}, which keeps its own setting.`,
    );
  }
  const { judgeModel } = options;
  const judge = judgeModel ? await modelUnder(host, options, judgeModel) : model;
  return { agent, model, judge, ...(await openShells(repository, options.sandbox)) };
}

export type AgentEquipment = Pick<AcpOptions, "agent" | "openProxy">;

/** The agent that the Owner chose, and its way to the model. Null for the built-in Executor. */
export async function agentFor(host: Host, options: RunOptions): Promise<AgentEquipment | null> {
  const { executor, model } = options;
  if (usesBuiltin(options)) return null;
  if (options.approveCommands) {
    throw new AssayError(
      "cannot_approve_commands",
      `${executor} runs its commands itself, so Assay cannot be sure to ask you about each one.`,
      ["Start a run that does not approve each command, or ", nextStep("use_builtin_executor"), "."],
    );
  }
  const { findAgent } = await import("../../executor/acp/find.ts");
  const agent = await findAgent(executor, model, readUserConfig().agents);
  if (agent.wire === null && options.costUsd !== null) {
    throw new AssayError(
      "no_price",
      `${agent.name} runs on its own login, so Assay cannot keep it to a cost budget.`,
      ["Choose another agent, or ", nextStep("drop_cost_budget"), "."],
    );
  }
  return { agent, openProxy: () => proxyFor(host, chosenUnder(options)) };
}

/** A task's limits hold for each request, which takes the proxy. */
export function assertMetered(equipment: AgentEquipment | null): void {
  if (equipment?.agent.wire !== null) return;
  const { name } = equipment.agent;
  throw new AssayError(
    "agent_on_subscription",
    `${name} runs on its own login, so Assay cannot measure its requests, and it cannot run a milestone's tasks.`,
    [
      `Take \`subscription\` out of \`agents.${name}\` in your user config, or `,
      nextStep("choose_executor"),
      ".",
    ],
  );
}

export async function openExecutor(
  { agent, model }: { agent: AgentEquipment | null; model: Model },
  workplace: Omit<AcpOptions, keyof AgentEquipment> & Pick<BuiltinOptions, "isApproved" | "leftOut">,
): Promise<Executor> {
  if (!agent) return builtinExecutor({ ...workplace, model });
  const { AcpExecutor } = await import("../../executor/acp/executor.ts");
  // What a login leaves in a home must not outlast the Owner's consent.
  const home = agent.agent.wire ? workplace.home : `${workplace.home}-login`;
  return new AcpExecutor({ ...workplace, ...agent, home });
}

/** In the cache, because the agent must be able to write there, and the run can go on without it. */
export function agentHome({ cacheDir }: Repository, { id, conversation: { session }, options }: Run): string {
  return join(cacheDir, "agents", id, `${session}-${options.executor.toLowerCase().replace(/\W/g, "_")}`);
}
