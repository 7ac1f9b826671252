import { mkdirSync, mkdtempSync, realpathSync, symlinkSync } from "node:fs";
import { rm } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import type { Repository } from "../repository.ts";
import {
  type Command,
  type CommandResult,
  hostShell,
  type Launch,
  type Program,
  type Running,
  type Shell,
} from "../shell.ts";
import { makeTempFolder } from "../temp-folder.ts";
import { addressesOf } from "./addresses.ts";
import { explainFailure } from "./explain.ts";
import { type FileRules, fileRules } from "./file-rules.ts";
import { openNetwork } from "./network.ts";
import { pathsNamedIn } from "./paths.ts";
import type { SandboxPrograms } from "./programs.ts";
import { registries } from "./registries.ts";
import { redactedConfigs } from "./secrets.ts";
import { configLinks, sandboxEnvironment } from "./tool-settings.ts";
import { confinedLine } from "./wrap.ts";

/** Each has its own caches and temp folder, so that an Executor cannot prepare what a check will load. */
export type SandboxUser = "executor" | "verifier";

interface Confined {
  line: string;
  env: Record<string, string>;
  rules: FileRules;
  deniedHosts(): string[];
  release(): Promise<void>;
}

/** Confines each command by itself, then leaves deadlines and process trees to the host's shell. */
export function sandboxShell(repository: Repository, user: SandboxUser, programs: SandboxPrograms): Shell {
  const caches = join(repository.cacheDir, "tools", user);
  const open = registries();
  let home: Promise<string> | undefined;

  async function confine(launch: Launch, argv: string[], named: string[]): Promise<Confined> {
    home ??= makeTempFolder().then((made) => realpathSync(made));
    const base = await home;
    const temp = join(base, "tmp");
    for (const made of [caches, temp]) mkdirSync(made, { recursive: true });
    const folder = mkdtempSync(join(base, "c"));
    const cachesAlias = join(folder, "caches");
    symlinkSync(caches, cachesAlias);
    const network = await openNetwork([...open, ...(launch.reach ?? []).flatMap(addressesOf)], folder);
    const release = (): Promise<void> => {
      network.close();
      return rm(folder, { recursive: true, force: true });
    };
    try {
      const writable = [...launch.writable, caches, temp];
      const readable = [...(launch.readable ?? []), folder, ...network.bridges.map(({ socket }) => socket)];
      const needed = [...named, ...(launch.ownerLines ?? []).flatMap(pathsNamedIn)];
      const rules = fileRules(repository, { ...launch, writable, readable }, needed);
      const line = await confinedLine({
        argv,
        rules,
        redacted: redactedConfigs(repository),
        links: configLinks(caches),
        bridges: network.bridges,
        programs,
        folder,
      });
      const env = sandboxEnvironment(launch, { temp, caches, cachesAlias, proxyPort: network.proxyPort });
      return { line, env, rules, deniedHosts: network.deniedHosts, release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  async function run(command: Command): Promise<CommandResult> {
    // The Verifier's lines are the Owner's, and may name a script in a folder that is otherwise hidden.
    const named = user === "verifier" ? pathsNamedIn(command.line) : [];
    const { line, env, rules, deniedHosts, release } = await confine(
      command,
      [hostShell.name, "-c", command.line],
      named,
    );
    try {
      const result = await hostShell.run({ ...command, line, env });
      const denied = deniedHosts();
      const note = result.exitCode === 0 ? "" : explainFailure(result.output, denied, rules);
      return { ...result, output: result.output + note, deniedHosts: denied };
    } finally {
      await release();
    }
  }

  async function start(program: Program): Promise<Running> {
    const argv = [program.file, ...program.args];
    const { line, env, deniedHosts, release } = await confine(
      program,
      argv,
      argv.filter((word) => isAbsolute(word)),
    );
    const running = await hostShell.start({ ...program, file: programs.bash, args: ["-c", line], env });
    const exited = running.exited.finally(release);
    return {
      ...running,
      deniedHosts,
      exited,
      async end() {
        await Promise.all([running.end(), exited]);
      },
    };
  }

  async function close(): Promise<void> {
    const base = await home?.catch(() => undefined);
    home = undefined;
    // What a command made unremovable stays for the system to clear.
    if (base) await rm(base, { recursive: true, force: true }).catch(() => {});
  }

  return { name: hostShell.name, sandboxed: true, reach: [], run, start, close };
}
