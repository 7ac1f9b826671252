import type { Repository } from "../../platform/repository.ts";
import { openSandbox } from "../../platform/sandbox/open.ts";
import { guardStash } from "../../platform/sandbox/stash-guard.ts";
import { hostShell, type Shell } from "../../platform/shell.ts";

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
