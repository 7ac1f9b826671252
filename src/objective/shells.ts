import type { Contract } from "../contract/contract.ts";
import type { Repository } from "../platform/repository.ts";
import { guardStash } from "../platform/sandbox/git-shim.ts";
import { openSandbox, sandboxProblem } from "../platform/sandbox/open.ts";
import { hostShell, type Shell, withRead } from "../platform/shell.ts";
import type { RunChoices } from "../protocol/engine.ts";
import { type AssayError, errorWords } from "../protocol/errors.ts";
import { warnWith } from "../protocol/next-steps.ts";
import { type Host, preferences, type Surroundings } from "./host.ts";

/** They hold nothing until their first command. */
export interface Shells {
  /** The Executor's. */
  shell: Shell;
  /** For setup and checks. */
  verifierShell: Shell;
}

export async function openShells(repository: Repository, sandbox: boolean): Promise<Shells> {
  if (!sandbox) return { shell: guardStash(hostShell, repository), verifierShell: hostShell };
  return {
    shell: await openSandbox(repository, { reach: [], user: "executor" }),
    verifierShell: await openSandbox(repository, { reach: [], user: "verifier" }),
  };
}

/** Like the Executor's, with a temporary folder of its own. The Verifier's would open whatever a line names. */
export async function challengerShell(
  repository: Repository,
  sandbox: boolean,
  { reach, read }: Pick<Contract, "reach" | "read">,
): Promise<Shell> {
  if (!sandbox) return guardStash(hostShell, repository);
  return withRead(await openSandbox(repository, { reach, user: "executor" }), read);
}

/** Has the sandbox's trial run beside `work`, since both mostly wait. A failure shows when the shells are opened. */
export async function whileTryingSandbox<T>(
  { host }: Surroundings,
  sandbox: RunChoices["sandbox"],
  work: Promise<T>,
): Promise<T> {
  const trial = async () => isWanted(host, sandbox) && sandboxProblem();
  await Promise.allSettled([work, trial()]);
  return work;
}

function isWanted(host: Host, sandbox: RunChoices["sandbox"]): boolean {
  return (sandbox ?? preferences({ ...host, onWarning: undefined }).sandbox) !== "off";
}

/** For checks outside a run. Throws where no sandbox can start, unless the Owner has chosen to go without. */
export async function verifierShell(
  { repository, host }: Surroundings,
  sandbox: RunChoices["sandbox"],
  { reach, read }: Pick<Contract, "reach" | "read">,
): Promise<Shell> {
  if (!isWanted(host, sandbox)) return hostShell;
  return withRead(await openSandbox(repository, { reach, user: "verifier" }), read);
}

/** Why no sandbox can start, when the Owner has neither insisted on one nor chosen to go without. */
export async function undecidedSandbox(
  host: Host,
  sandbox: RunChoices["sandbox"],
): Promise<AssayError | null> {
  return sandbox !== "on" && isWanted(host, sandbox) ? sandboxProblem() : null;
}

/** For trying a plan or a packet, which a model may have drafted. Null, with a warning, when it must not run. */
export async function trialShell(
  surroundings: Surroundings,
  sandbox: RunChoices["sandbox"],
  grants: Pick<Contract, "reach" | "read">,
): Promise<Shell | null> {
  const problem = await undecidedSandbox(surroundings.host, sandbox);
  if (!problem) return verifierShell(surroundings, sandbox, grants);
  warnWith(surroundings.host.onWarning, "The checks were not tried. ", errorWords(problem));
  return null;
}

/** The contract's commands that the Executor may know of, and so may run for itself. */
export function openLines({ setup, build, checks }: Contract): string[] {
  return [...(setup ?? []), ...build, ...checks.flatMap(({ run, hidden }) => (hidden === null ? run : []))];
}

/** Tells `onDenied` of the hosts that a failed command was kept from. */
export function reportingDenials(shell: Shell, onDenied: (hosts: string[]) => void): Shell {
  return {
    ...shell,
    async run(command) {
      const result = await shell.run(command);
      if (result.exitCode !== 0 && result.ended !== "aborted") onDenied(result.deniedHosts ?? []);
      return result;
    },
  };
}
