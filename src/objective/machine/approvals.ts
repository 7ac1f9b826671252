import { accessKinds } from "../../contract/contract.ts";
import { unmistakable } from "../../platform/text.ts";
import { testChangeKinds } from "../../protocol/causes.ts";
import { grantText, needsRemedy, needsText, subjectsOf } from "../../protocol/grants.ts";
import type { Need } from "../../protocol/verdict.ts";
import { gistOf } from "../../verifier/compare/findings.ts";
import { prompts } from "./prompts.ts";
import type { Run } from "./state.ts";
import { askApproval, move, type Transition, tell } from "./transition.ts";

export const hostsCode = "host_denied";

/** The addresses that the Owner has opened to the run's commands. */
export function grantedReach({ contract, owner }: Run): string[] {
  return [...new Set([...contract.reach, ...subjectsOf(owner.approvals, "reach")])];
}

/** Cuts the turn short, for the Owner to decide about the hosts that they have not yet refused. */
export function onHostsDenied({ run: { operation, owner }, effects }: Transition, hosts: string[]): void {
  if (!operation || operation.deniedHosts.length > 0) return;
  operation.deniedHosts = hosts.filter((host) => !owner.refusedHosts.includes(host));
  if (operation.deniedHosts.length > 0) effects.push({ type: "abort" });
}

export function askAboutHosts(transition: Transition, hosts: string[]): void {
  const message = `One of the agent's commands failed after the sandbox kept it from ${hosts.join(", ")}. Approve to let this run's commands and checks connect there.`;
  const grants = hosts.map((subject) => grantText({ kind: "reach", subject }));
  askApproval(transition, hostsCode, { message }, grants);
}

export function onHostsApproved(transition: Transition): void {
  tell(transition, prompts.hostsOpened(subjectsOf(transition.run.owner.awaiting, "reach")));
  move(transition.run, "more_to_do");
}

export function onHostsRefused({ run }: Transition): void {
  run.owner.refusedHosts.push(...subjectsOf(run.owner.awaiting, "reach"));
}

export function isApproved({ options, owner }: Run, command: string): boolean {
  return !options.approveCommands || owner.approvals.includes(grantText({ kind: "run", subject: command }));
}

export function askAboutCommand(transition: Transition, command: string): void {
  const rights = transition.run.options.sandbox ? "in the sandbox" : "with your own rights";
  const message = `The agent asks to run this command ${rights}. Approve to allow exactly it, for the rest of this run:\n\n${unmistakable(command)}`;
  tell(transition, prompts.permissionAsked);
  askApproval(transition, "command_approval", { message }, [grantText({ kind: "run", subject: command })]);
}

export function askPermission(transition: Transition, grants: string[], call: string): void {
  const message = `The agent asks to go beyond its worktree, for the rest of this run: ${grants.join(", ")}.`;
  tell(transition, prompts.permissionAsked);
  askApproval(transition, "agent_permission", { message, unverified: call || null }, grants);
}

export function askAboutAccess(transition: Transition, access: string[]): void {
  const message = `The project's checks ask for this from your machine: ${access.join(", ")}.`;
  askApproval(transition, "requests", { message }, access);
}

/** The run goes on without what the Owner would not grant. */
export function withdrawAccess({ run: { contract, owner } }: Transition): void {
  for (const kind of accessKinds) {
    const refused = subjectsOf(owner.awaiting, kind);
    const asked = contract[kind];
    if (asked) contract[kind] = asked.filter((value) => !refused.includes(value));
  }
}

export function onReviewApproved({ owner, conversation, evidence: { verdict } }: Run): void {
  conversation.justification = null;
  const gists = (verdict?.findings ?? [])
    .filter(({ kind }) => testChangeKinds.includes(kind))
    .filter(({ id, severity }) => severity === "accepted" || owner.awaiting.includes(id))
    .map(gistOf);
  if (verdict && gists.length > 0) owner.approvedTests = { commit: verdict.commit, gists };
}

export const needsCode = "base_needs";

/** Cuts short whatever is in flight, since no work can pass meanwhile. False if there is nothing to ask. */
export function askAboutNeeds(transition: Transition, found: Need[]): boolean {
  const { run, effects } = transition;
  const answered = [...run.owner.approvals, ...run.owner.declined];
  const open = found.filter((need) => need.kind !== "build" && !answered.includes(grantText(need)));
  const needs = [...new Map(open.map((need) => [grantText(need), need])).values()];
  // A task's contract is its packet's, which landing checks again.
  if (needs.length === 0 || run.status !== "active" || run.policy.task) return false;
  const message = `The checks fail on the base, because they run without ${needsText(needs)}. Approve to allow that in this repository, and give it to this run's checks and commands; reject if the work must do without. For later runs: ${needsRemedy(needs)}`;
  askApproval(transition, needsCode, { message }, needs.map(grantText));
  if (run.operation) {
    run.operation.superseded = true;
    effects.push({ type: "abort" });
  }
  return true;
}

export function onNeedsApproved({ run }: Transition): void {
  for (const kind of accessKinds) {
    const granted = subjectsOf(run.owner.awaiting, kind);
    if (granted.length > 0) run.contract[kind] = [...(run.contract[kind] ?? []), ...granted];
  }
  // The worktree gets its files when it is set up.
  if (subjectsOf(run.owner.awaiting, "copy").length > 0) run.worktree.setupPaths = null;
}
