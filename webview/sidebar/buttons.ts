import type { MilestoneView } from "../../src/protocol/milestone.ts";
import type { CommandName, RunStatus, RunView } from "../../src/protocol/run.ts";
import type { PageCommand } from "../../src/protocol/webview.ts";

export interface RunButton {
  label: string;
  command: PageCommand;
  /** The run's command that must be valid. */
  needs?: CommandName;
  primary?: boolean;
}

const pause: RunButton = { label: "Pause", command: "pause", needs: "pause" };
const resume: RunButton = { label: "Resume", command: "resume", needs: "resume", primary: true };
const show: RunButton = { label: "Show Changes", command: "showChanges", needs: "diff" };
const apply: RunButton = { label: "Apply Changes", command: "applyChanges", needs: "apply", primary: true };
const start: RunButton = { label: "New Objective", command: "start", primary: true };
const bundle: RunButton = { label: "Review Bundle", command: "showBundle" };
const publish: RunButton = { label: "Publish…", command: "publishMilestone" };

type Situation = RunStatus | "abandoned" | "asking" | "applied";

const buttonsBySituation: Record<Situation, [RunButton] | [RunButton, RunButton]> = {
  active: [pause, show],
  abandoned: [resume, show],
  paused: [resume, show],
  asking: [show],
  blocked: [resume, show],
  budget_limited: [resume, show],
  complete: [apply, show],
  applied: [start, show],
};

function situationOf({ status, driven, question, applied }: RunView): Situation {
  if (question) return "asking";
  if (status === "active" && !driven) return "abandoned";
  return status === "complete" && applied ? "applied" : status;
}

export function buttonsFor(run: RunView): RunButton[] {
  return buttonsBySituation[situationOf(run)].filter(({ needs }) => !needs || run.commands.includes(needs));
}

export function milestoneButtons({ status, driven }: MilestoneView): RunButton[] {
  if (status === "complete") return [{ ...bundle, primary: true }, publish];
  return [driven ? pause : { ...resume, primary: status !== "blocked" }, bundle];
}
