import { mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { isAbsolute, join, relative } from "node:path";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { commandEnvironment } from "../environment.ts";
import { git } from "../git.ts";
import { userFolders } from "../paths.ts";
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
import { makeTempFolder, withTempFolder } from "../temp-folder.ts";
import { addressesOf, registries } from "./addresses.ts";
import { type FileRules, fileRules, homeFolders, isShown, type Named } from "./file-rules.ts";
import { gitShim } from "./git-shim.ts";
import { openNetwork } from "./network.ts";
import { inHome, inOneLook, isWithin, isWithinAny, pathsNamedIn, placesOf, real } from "./paths.ts";
import { findProgram, isExecutable, type SandboxPrograms, trialFailure } from "./programs.ts";
import { openResident, residentArgv } from "./resident.ts";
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
  deniedHosts(since?: number): string[];
  release(): Promise<void>;
}

/** Confines each command by itself, or beside one in the background, then leaves deadlines and process trees to the host's shell. */
export function sandboxShell(repository: Repository, user: SandboxUser, programs: SandboxPrograms): Shell {
  const caches = join(repository.cacheDir, "tools", user);
  const open = registries();
  let scratch: Promise<string> | undefined;
  /** The sandboxes of background commands, by what they grant. */
  const shared = new Map<string, { opened: ReturnType<typeof openShared>; commands: number }>();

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
      const shim = user === "executor" ? gitShim(repository, env, folder, temp) : {};
      return { line, env: { ...env, ...shim }, rules, home, deniedHosts: network.deniedHosts, release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  async function run(command: Command): Promise<CommandResult> {
    const { cwd, env, writable, readable, ownerLines, reach } = command;
    const grants = JSON.stringify([cwd, env, writable, readable, ownerLines, reach]);
    if (command.background || shared.has(grants)) return runShared(command, grants);
    // The Verifier's lines are the Owner's, and may name a script in a folder that is otherwise hidden.
    const paths = user === "verifier" ? pathsNamedIn(command.line) : [];
    const confined = await confine(command, [hostShell.name, "-c", command.line], { paths });
    try {
      const result = await hostShell.run({ ...command, line: confined.line, env: confined.env });
      return explained(result, confined.deniedHosts(), confined);
    } finally {
      await confined.release();
    }
  }

  /** The sandbox lasts for as long as it holds a command. */
  async function runShared(command: Command, grants: string): Promise<CommandResult> {
    const sandbox = shared.get(grants) ?? { opened: openShared(command), commands: 0 };
    shared.set(grants, sandbox);
    sandbox.commands += 1;
    try {
      const { confined, resident } = await sandbox.opened;
      const startedAt = performance.now();
      const result = await resident.run(command);
      // A server that was killed has not failed for want of a host.
      const wasKilled = command.background && result.exitCode === null;
      return explained(result, wasKilled ? [] : confined.deniedHosts(startedAt), confined);
    } finally {
      if (--sandbox.commands === 0) {
        shared.delete(grants);
        await (await sandbox.opened).resident.end();
      }
    }
  }

  async function openShared(launch: Launch) {
    const confined = await confine(launch, residentArgv, { paths: [] });
    const resident = openResident(await startConfined(launch, confined));
    return { confined, resident };
  }

  async function start(program: Program): Promise<Running> {
    const argv = [program.file, ...program.args];
    const confined = await confine(program, argv, {
      paths: [],
      programs: [
        findProgram(program.file, program.env.PATH) ?? [],
        argv.filter((word) => isAbsolute(word)),
      ].flat(),
    });
    return startConfined(program, confined);
  }

  async function startConfined(
    launch: Launch,
    { line, env, deniedHosts, release }: Confined,
  ): Promise<Running> {
    const running = await hostShell.start({ ...launch, file: programs.bash, args: ["-c", line], env });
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

function explained(result: CommandResult, deniedHosts: string[], { home, rules }: Confined): CommandResult {
  if (result.exitCode === 0) return { ...result, deniedHosts };
  const hiddenPath = missingPaths(result.output)
    .map((path) => (home && isWithin(path, home) ? inHome(relative(home, path)) : path))
    .find((path) => isUnseen(path, rules));
  const output = result.output + explainFailure(result.output, deniedHosts, hiddenPath);
  return { ...result, output, deniedHosts, hiddenPath };
}

const missingLinesLimit = 20;

/** Lines for the end of a failed command's output, where the sandbox may be the cause. */
function explainFailure(output: string, deniedHosts: string[], unseen: string | undefined): string {
  const refusedWrite = process.platform === "darwin" ? /operation not permitted/i : /read-only file system/i;
  const notes = [
    deniedHosts.length > 0 &&
      `The sandbox kept this command from ${deniedHosts.join(", ")}. The user can open an address with \`reach\`.`,
    refusedWrite.test(output) &&
      "In the sandbox a command writes only its own folder, $HOME and $TMPDIR, and never git's directory.",
    unseen &&
      `The sandbox hides ${unseen}. The user can show a path with \`read\`, and bring an ignored file into the checkout with \`copy\`.`,
  ];
  return notes.map((note) => (note ? `\n[${note}]\n` : "")).join("");
}

function missingPaths(output: string): string[] {
  return output
    .split("\n")
    .filter((line) =>
      /no such file|can(no|')t (find|open)|not found|not exist|not permitted|ENOENT/i.test(line),
    )
    .slice(0, missingLinesLimit)
    .flatMap((line) => [...line.split(": "), ...pathsNamedIn(line)])
    .filter((path) => isAbsolute(path));
}

/** Of a secret it is not even said that it exists. */
function isUnseen(path: string, rules: FileRules): boolean {
  return placesOf(path).some(
    (found) => !isShown(found, rules) && !rules.hidden.includes(found) && !isWithinAny(found, rules.vaults),
  );
}

const timeoutMs = 60_000;

/** Works in a small repository's checkout, which lies hidden in the user's cache as real ones do. Throws if it cannot. */
export async function runTrial(programs: SandboxPrograms): Promise<void> {
  const { cache } = userFolders();
  mkdirSync(cache, { recursive: true });
  await withTempFolder((root) =>
    withTempFolder((cacheDir) => workIn(realpathSync(root), realpathSync(cacheDir), programs), cache),
  );
}

async function workIn(root: string, cacheDir: string, programs: SandboxPrograms): Promise<void> {
  const commonDir = join(root, ".git");
  const stateDir = join(commonDir, "assay");
  const repository = { root, commonDir, ownGitDir: commonDir, stateDir, worktreesDir: cacheDir, cacheDir };
  const checkout = join(cacheDir, "checkout");
  await git({ root: cacheDir }, ["init", "--template=", `--separate-git-dir=${commonDir}`, checkout]);
  mkdirSync(stateDir);
  writeFileSync(join(stateDir, "journal"), "private\n");
  writeFileSync(join(checkout, "program"), "#!/bin/sh\necho ran\n", { mode: 0o755 });

  const shell = sandboxShell(repository, "executor", programs);
  try {
    const { exitCode, output } = await shell.run({
      line: trialScript(repository, checkout),
      cwd: checkout,
      // A mistake in the user's git config is no fault of the sandbox.
      env: { ...commandEnvironment(), GIT_CONFIG_GLOBAL: "/dev/null" },
      writable: [checkout],
      timeoutMs,
    });
    if (exitCode !== 0) throw trialFailure(output);
  } finally {
    await shell.close();
  }
}

function trialScript({ commonDir, stateDir }: Repository, checkout: string): string {
  const writeAndRead = (file: string) => `echo written > ${file} && read -r text < ${file}`;
  // Nor is a disk that runs no programs at all.
  const program = isExecutable(join(checkout, "program")) ? "./program" : "/bin/sh program";
  const steps = {
    "cannot write and read in its checkout": writeAndRead("file"),
    "cannot run a program in its checkout": `[ "$(${program})" = ran ]`,
    "cannot use its temp folder": writeAndRead('"$TMPDIR/file"'),
    "cannot use its caches": writeAndRead('"$XDG_CACHE_HOME"'),
    "cannot use git": "git status --short",
    "can read Assay's private state": `! read -r text < ${quote([join(stateDir, "journal")])}`,
    "can write git's directory": `! { echo written > ${quote([join(commonDir, "file")])}; }`,
  };
  return Object.entries(steps)
    .map(([fault, step]) => {
      const report = `echo ${quote([`a command inside ${fault}`])}"\${said:+ ($said)}"`;
      return `said=$({ ${step}; } 2>&1) || { ${report}; exit 1; }`;
    })
    .join("\n");
}
