import { isAbsolute } from "node:path";
import { execa } from "execa";
import which from "which";
import { type Wire, wiresOf } from "../../model/providers.ts";
import type { Hookup } from "../../model/proxy/proxy.ts";
import { commandEnvironment } from "../../platform/environment.ts";
import { withTempFolder } from "../../platform/temp-folder.ts";
import { clip, isSameName, isVersionAtLeast, oneLine } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { homeEnvironment, onSubscription } from "./login.ts";
import type { Agent, FoundAgent, Login } from "./presets.ts";
import { presets } from "./presets.ts";

/** An agent as the user's config gives it. */
export interface OwnAgent {
  command?: string | null;
  args: string[];
  env: Record<string, string>;
  wire: Wire;
  timeoutMs?: number;
  subscription?: Login | null;
}

const versionTimeoutMs = 60_000;

const wireProviders: Record<Wire, string> = {
  chat: "openai, openrouter, ollama or openai-compatible",
  responses: "openai",
  messages: "anthropic",
  gemini: "google",
};

/** Refuses an agent that is unknown, missing, too old, or unable to speak to the model. */
export async function findAgent(
  name: string,
  modelId: string,
  ownAgents: Record<string, OwnAgent>,
): Promise<FoundAgent> {
  const own = Object.entries(ownAgents).find(([key]) => isSameName(key, name))?.[1];
  const listed = agentNamed(name, ownAgents);
  const agent = own?.subscription ? await onSubscription(listed, own.subscription) : listed;
  const wire = own?.subscription ? null : wireTo(modelId, agent);
  const file = await which(agent.command, { nothrow: true });
  // A relative path would name a file of the repository.
  if (!file || !isAbsolute(file)) {
    const message = `The command ${agent.command}, which starts ${agent.name}, is not on PATH.`;
    throw new AssayError("agent_missing", message, installAdvice(agent));
  }
  const version = agent.release && (await versionOf(agent, file));
  if (agent.release) assertRecent(agent, version, agent.release.oldest);
  return { ...agent, file, version, wire };
}

export function installAdvice({ name, release }: Agent): string {
  return release
    ? `Install it with \`npm install -g ${release.npmPackage}@latest\`.`
    : `Check \`agents.${name}\` in your user config.`;
}

function wireTo(modelId: string, { name, wires }: Agent): Wire {
  const wire = wires.find((spoken) => wiresOf(modelId).includes(spoken));
  if (wire) return wire;
  const providers = wires.filter((spoken) => spoken !== "responses" || wires.length === 1);
  throw new AssayError("wrong_wire", `${name} cannot speak to ${modelId}.`, [
    `Choose a model from ${providers.map((spoken) => wireProviders[spoken]).join(", or from ")}, or `,
    nextStep("use_builtin_executor"),
    ".",
  ]);
}

function agentNamed(name: string, ownAgents: Record<string, OwnAgent>): Agent {
  const agents = [
    ...Object.entries(ownAgents).flatMap(([key, own]) => fromConfig(key, own) ?? []),
    ...presets,
  ];
  const agent = agents.find((known) => isSameName(known.name, name));
  if (agent) return agent;
  const names = new Set(["builtin", ...agents.map((known) => known.name)]);
  throw new AssayError(
    "unknown_executor",
    `There is no agent named ${name}.`,
    `Use one of ${[...names].join(", ")}, or add yours, with its \`command\`, under \`agents:\` in your user config.`,
  );
}

/** An entry without a command adds to the preset of its name, if there is one. */
function fromConfig(name: string, { command, args, env, wire, timeoutMs }: OwnAgent): Agent | undefined {
  const base: Agent | undefined = command
    ? {
        name,
        command,
        wires: [wire],
        refusalStatus: 402,
        login: { files: [], hosts: [] },
        launch: () => ({ args: [], env: {} }),
      }
    : presets.find((preset) => isSameName(preset.name, name));
  if (!base) return undefined;
  const launch = (hookup: Hookup | null) => {
    const { baseUrl, origin, token, modelName } = hookup ?? {};
    const values: Record<string, string | undefined> = { url: baseUrl, origin, token, model: modelName };
    const fill = (text: string) => text.replace(/\$\{(\w+)\}/g, (whole, key) => values[key] ?? whole);
    const variables = Object.entries(env).map(([variable, value]) => [variable, fill(value)]);
    const usual = base.launch(hookup);
    return {
      args: [...usual.args, ...args.map(fill)],
      env: { ...usual.env, ...Object.fromEntries(variables) },
    };
  };
  return { ...base, timeoutMs, launch };
}

/** Agents make their folders even to print a version, so it gets a home to throw away. */
function versionOf(agent: Agent, file: string): Promise<string | undefined> {
  return withTempFolder(async (home) => {
    const { failed, stdout, stderr } = await execa(file, ["--version"], {
      cwd: home,
      env: { ...commandEnvironment(), ...homeEnvironment(home) },
      extendEnv: false,
      stdin: "ignore",
      timeout: versionTimeoutMs,
      killSignal: "SIGKILL",
      reject: false,
    });
    if (!failed) return /\d+\.\d+\.\d+/.exec(stdout)?.[0];
    const complaint = clip(oneLine(stderr ?? ""), 300) || "it gave no reason";
    throw new AssayError("agent_broken", `\`${file} --version\` failed: ${complaint}.`, installAdvice(agent));
  });
}

/** A development build states no version, and is left to the protocol's handshake. */
function assertRecent(agent: Agent, version: string | undefined, oldest: string): void {
  if (!version || isVersionAtLeast(version, oldest)) return;
  const message = `${agent.name} ${version} is too old: Assay needs ${oldest} or later.`;
  throw new AssayError("agent_too_old", message, installAdvice(agent));
}
