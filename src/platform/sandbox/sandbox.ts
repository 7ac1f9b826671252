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
import { type FileRules, fileRules, homeFolders, type Named } from "./file-rules.ts";
import { openNetwork } from "./network.ts";
import { inOneLook, isWithin, isWithinAny, pathsNamedIn, real } from "./paths.ts";
import { findProgram, type SandboxPrograms } from "./programs.ts";
import { registries } from "./registries.ts";
import { redactedConfigs } from "./secrets.ts";
import { configLinks, homeLinks, sandboxEnvironment } from "./tool-settings.ts";
import { confinedLine } from "./wrap.ts";

/** Each has its own caches and temp folder, so that an Executor cannot prepare what a check will load. */
export type SandboxUser = "executor" | "verifier";

interface Confined {
  line: string;
  env: Record<string, string>;
  rules: FileRules;
  home: string | null;
  deniedHosts(): string[];
  release(): Promise<void>;
}

/** Confines each command by itself, then leaves deadlines and process trees to the host's shell. */
export function sandboxShell(repository: Repository, user: SandboxUser, programs: SandboxPrograms): Shell {
  const caches = join(repository.cacheDir, "tools", user);
  const open = registries();
  let scratch: Promise<string> | undefined;

  async function confine(launch: Launch, argv: string[], named: Named): Promise<Confined> {
    scratch ??= makeTempFolder().then((made) => realpathSync(made));
    const base = await scratch;
    const folder = mkdtempSync(join(base, "c"));
    // One check leaves nothing there for the next.
    const own = mkdtempSync(join(base, "o"));
    const temp = user === "verifier" ? join(own, "t") : join(base, "tmp");
    const home = movedHome(launch, join(own, "home"));
    for (const made of [caches, temp, home ?? own]) mkdirSync(made, { recursive: true });
    const cachesAlias = join(folder, "caches");
    symlinkSync(caches, cachesAlias);
    const network = await openNetwork([...open, ...(launch.reach ?? []).flatMap(addressesOf)], folder);
    const release = async (): Promise<void> => {
      network.close();
      await Promise.all([rm(folder, { recursive: true, force: true }), discard(own)]);
    };
    try {
      const writable = [...launch.writable, caches, own, ...(isWithin(temp, own) ? [] : [temp])];
      const readable = [...(launch.readable ?? []), folder, ...network.bridges.map(({ socket }) => socket)];
      const paths = [...named.paths, ...(launch.ownerLines ?? []).flatMap(pathsNamedIn)];
      const rules = inOneLook(() =>
        fileRules(repository, { ...launch, writable, readable }, { ...named, paths }),
      );
      const line = await confinedLine({
        argv,
        rules,
        redacted: redactedConfigs(repository, rules.readable),
        links: [...configLinks(caches), ...(home ? homeLinks(home, launch.readable ?? []) : [])],
        bridges: network.bridges,
        programs,
        folder,
      });
      const env = sandboxEnvironment(launch, {
        temp,
        caches,
        cachesAlias,
        home,
        proxyPort: network.proxyPort,
      });
      return { line, env, rules, home, deniedHosts: network.deniedHosts, release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  async function run(command: Command): Promise<CommandResult> {
    // The Verifier's lines are the Owner's, and may name a script in a folder that is otherwise hidden.
    const paths = user === "verifier" ? pathsNamedIn(command.line) : [];
    const { line, env, rules, home, deniedHosts, release } = await confine(
      command,
      [hostShell.name, "-c", command.line],
      { paths },
    );
    try {
      const result = await hostShell.run({ ...command, line, env });
      const denied = deniedHosts();
      const note = result.exitCode === 0 ? "" : explainFailure(result.output, denied, rules, home);
      return { ...result, output: result.output + note, deniedHosts: denied };
    } finally {
      await release();
    }
  }

  async function start(program: Program): Promise<Running> {
    const argv = [program.file, ...program.args];
    const { line, env, deniedHosts, release } = await confine(program, argv, {
      paths: [],
      programs: [
        findProgram(program.file, program.env.PATH) ?? [],
        argv.filter((word) => isAbsolute(word)),
      ].flat(),
    });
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
    const base = await scratch?.catch(() => undefined);
    scratch = undefined;
    if (base) await discard(base);
  }

  return { name: hostShell.name, sandboxed: true, reach: [], run, start, close };
}

/**
 * On Linux the home folder that is hidden is an empty one that can be written, so it serves as the command's own,
 * and this gives null. macOS can only forbid it. An agent brings its own.
 */
function movedHome({ env, writable }: Launch, spare: string): string | null {
  const { HOME = "" } = env;
  if (isWithinAny(HOME, writable)) return HOME;
  const isCovered =
    process.platform === "linux" && real([HOME]).some((path) => isWithinAny(path, homeFolders()));
  return isCovered ? null : spare;
}

/** What a command made unremovable stays for the system to clear. */
function discard(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}
