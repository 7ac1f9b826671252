import { unmistakable } from "../../platform/text.ts";
import { prompts } from "./prompts.ts";
import type { Run } from "./state.ts";
import { askApproval, type Transition, tell } from "./transition.ts";

const grantFor = (command: string): string => `run ${command}`;

export function isApproved({ options, approvals }: Run, command: string): boolean {
  return !options.approveCommands || approvals.includes(grantFor(command));
}

export function askAboutCommand(transition: Transition, command: string): void {
  const rights = transition.run.options.sandbox ? "in the sandbox" : "with your own rights";
  const message = `The Executor asks to run this command ${rights}. Approve to allow exactly it, for the rest of this run:\n\n${unmistakable(command)}`;
  tell(transition, prompts.permissionAsked);
  askApproval(transition, "command_approval", { message }, [grantFor(command)]);
}
