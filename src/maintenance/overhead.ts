import { statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { version as assayVersion } from "../../package.json";
import { instructionsFor } from "../contract/profiles.ts";
import type { FoundAgent } from "../executor/acp/presets.ts";
import type { Turn, TurnEnd } from "../executor/executor.ts";
import { noLimits } from "../model/account.ts";
import type { Surroundings } from "../objective/host.ts";
import type { RunOptions } from "../objective/machine/state.ts";
import { modelUnder } from "../objective/options.ts";
import { type AgentEquipment, agentFor, assertMetered, openExecutor } from "../objective/runner/equipment.ts";
import { openShells } from "../objective/shells.ts";
import { openLog } from "../objective/store/run-store.ts";
import { logChanges, logWorkaround } from "../objective/store/setup-log.ts";
import { digest } from "../platform/digest.ts";
import { commandEnvironment } from "../platform/environment.ts";
import { withTempFolder } from "../platform/temp-folder.ts";
import type { Overhead } from "../protocol/doctor.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";

const measurementSchema = z.object({ configuration: z.string(), tokens: z.number(), measuredAt: z.number() });

/** What every request of an Executor carries before any task. Measured once per configuration, at no cost. */
export async function overheadOf(
  surroundings: Surroundings,
  options: RunOptions,
  base: string,
  signal = new AbortController().signal,
): Promise<Overhead> {
  const { repository, host } = surroundings;
  const agent = await agentFor(host, options);
  assertMetered(agent);
  const instructions = await instructionsFor(repository, base, "executor");
  if (agent)
    logChanges(repository, "tool", { [agent.agent.name]: agent.agent.version ?? "no version stated" });
  // Assay's version stands for the prompts and tools that it gives an Executor.
  const configuration = digest([assayVersion, agent && identityOf(agent.agent), options.model, instructions]);
  const log = openLog(join(repository.stateDir, "overhead.jsonl"), measurementSchema);
  const known = [...log.newestFirst()].find((entry) => entry.configuration === configuration);
  if (known) return { tokens: known.tokens, measuredAt: known.measuredAt };

  const end = await takeEmptyTurn(surroundings, options, { agent, instructions, signal });
  signal.throwIfAborted();
  if (end.kind !== "refusal" || end.promptTokens === undefined) throw unmeasured(options.executor, end);
  const overhead = { tokens: end.promptTokens, measuredAt: Date.now() };
  log.append({ configuration, ...overhead });
  return overhead;
}

/**
 * An agent from the user's config states no version, so how it is started stands in for one.
 * A preset's launch must not count: it may hold a fresh password each time.
 */
function identityOf({ name, version, file, wire, launch }: FoundAgent): unknown {
  const { size, mtimeMs } = statSync(file);
  const anyProxy = {
    origin: "",
    baseUrl: "",
    token: "",
    modelName: "",
    contextWindow: 0,
    mostOutputTokens: 0,
  };
  return [name, file, size, mtimeMs, version ?? launch(wire && { ...anyProxy, wire })];
}

async function takeEmptyTurn(
  { repository, host }: Surroundings,
  options: RunOptions,
  {
    agent,
    instructions,
    signal,
  }: { agent: AgentEquipment | null; instructions: string; signal: AbortSignal },
): Promise<TurnEnd> {
  const model = await modelUnder(host, options);
  // Without a reply the built-in Executor runs no command, so it needs no sandbox.
  const { shell } = await openShells(repository, options.sandbox && agent !== null);
  if (agent && !shell.sandboxed) {
    logWorkaround(repository, "sandbox", `${agent.agent.name} was measured without a sandbox.`);
  }
  return withTempFolder(async (folder) => {
    const [worktree, home] = [join(folder, "worktree"), join(folder, "home")];
    await mkdir(worktree);
    const place = { worktree, home, sessionDir: join(folder, "session"), env: commandEnvironment() };
    const executor = await openExecutor({ agent, model }, { ...place, shell, instructions, approvals: [] });
    try {
      return await executor.runTurn(emptyTurn(signal));
    } finally {
      await executor.close();
      await shell.close();
    }
  });
}

/** Its account holds no tokens, so the meter counts the first request and refuses it. */
function emptyTurn(signal: AbortSignal): Turn {
  return {
    prompt: null,
    mode: "work",
    signal,
    account: {
      headroom: () => ({ ...noLimits, tokens: 0 }),
      admit: () => false,
      charge() {},
    },
    context: () => ({}),
    writeTodos: () => ({ ok: false, text: "There is no task." }),
    runChecks: async () => ({ ok: false, text: "There is no task." }),
    objectionToCompletion: () => null,
    async recordTool() {},
    show() {},
  };
}

function unmeasured(executor: string, end: TurnEnd): AssayError {
  const cause = "message" in end ? end.message : `Its turn ended as "${end.kind}".`;
  return new AssayError(
    "overhead_unmeasured",
    `${executor} made no request that Assay could count. ${cause}`,
    ["Check that the agent works on its own, or ", nextStep("choose_executor"), "."],
  );
}
