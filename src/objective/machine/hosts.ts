import { prompts } from "./prompts.ts";
import type { Run } from "./state.ts";
import { askApproval, type Transition, tell } from "./transition.ts";

export const hostsCode = "host_denied";
/** The same form as a `reach` request of the config. */
const grantPrefix = "reach ";

/** The addresses that the Owner has opened to the run's commands. */
export function grantedReach({ contract, approvals }: Run): string[] {
  return [...new Set([...contract.reach, ...hostsIn(approvals)])];
}

/** Those of the denied hosts that the Owner has not yet refused. */
export function worthAsking({ refusedHosts }: Run, hosts: string[]): string[] {
  return hosts.filter((host) => !refusedHosts.includes(host));
}

export function askAboutHosts(transition: Transition, hosts: string[]): void {
  const message = `A command of the Executor failed after the sandbox kept it from ${hosts.join(", ")}. Approve to let this run's commands and checks connect there.`;
  const grants = hosts.map((host) => `${grantPrefix}${host}`);
  askApproval(transition, hostsCode, { message }, grants);
}

export function onHostsApproved(transition: Transition): void {
  tell(transition, prompts.hostsOpened(hostsIn(transition.run.awaiting)));
}

export function onHostsRefused({ run }: Transition): void {
  run.refusedHosts.push(...hostsIn(run.awaiting));
}

function hostsIn(grants: string[]): string[] {
  return grants.flatMap((grant) => (grant.startsWith(grantPrefix) ? grant.slice(grantPrefix.length) : []));
}
