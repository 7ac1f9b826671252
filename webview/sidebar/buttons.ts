import { type MilestoneView, milestoneCommands } from "../../src/protocol/milestone.ts";
import type { CommandName, RunStatus, RunView } from "../../src/protocol/run.ts";
import type { PageCommand } from "../../src/protocol/webview.ts";

export interface RunButton {
  label: string;
  command: PageCommand;
  /** The command that must be valid. */
  needs?: CommandName;
  primary?: boolean;
}

/** At most two buttons stay in view. The links under them scroll away. */
export interface Offers {
  buttons: RunButton[];
  links: RunButton[];
}

const pause: RunButton = { label: "Pause", command: "pause", needs: "pause" };
const stop: RunButton = { label: "Stop Now", command: "stop", needs: "stop" };
const resume: RunButton = { label: "Resume", command: "resume", needs: "resume", primary: true };
const show: RunButton = { label: "Show Changes", command: "showChanges", needs: "diff" };
const apply: RunButton = { label: "Apply Changes", command: "applyChanges", needs: "apply", primary: true };
const start: RunButton = { label: "New Objective", command: "start", primary: true };
const ask: RunButton = { label: "Ask…", command: "ask", needs: "ask" };
const commit: RunButton = { label: "Commit…", command: "commitWithMessage", needs: "apply" };
const publish: RunButton = { label: "Publish…", command: "publish", needs: "publish" };
const bundle: RunButton = { label: "Review Bundle", command: "showBundle" };
const publishMilestone: RunButton = { label: "Publish…", command: "publishMilestone" };
/** It asks first, since nothing has accepted the change. */
const applyUnfinished: RunButton = { label: "Apply Changes…", command: "applyChanges" };

type Situation = RunStatus | "abandoned" | "asking" | "applied" | "left";

const buttonsBySituation: Record<Situation, [RunButton] | [RunButton, RunButton]> = {
  active: [pause, show],
  abandoned: [resume, show],
  paused: [resume, show],
  asking: [show],
  blocked: [resume, show],
  budget_limited: [resume, show],
  complete: [apply, show],
  applied: [start, show],
  left: [applyUnfinished, show],
};

function situationOf({ status, driven, question, applied, past, base, head }: RunView): Situation {
  if (question) return "asking";
  if (status === "active" && !driven) return "abandoned";
  if (past && status !== "complete" && head !== base) return "left";
  return status === "complete" && applied ? "applied" : status;
}

function validAmong(commands: CommandName[], { buttons, links }: Offers): Offers {
  const isValid = ({ needs }: RunButton) => !needs || commands.includes(needs);
  return { buttons: buttons.filter(isValid), links: links.filter(isValid) };
}

export function offersFor(run: RunView): Offers {
  const links = [...(run.status === "paused" ? [stop] : []), ask, commit, publish];
  return validAmong(run.commands, { buttons: buttonsBySituation[situationOf(run)], links });
}

export function milestoneOffers(milestone: MilestoneView): Offers {
  const { status, driven } = milestone;
  const halt = status === "paused" ? stop : pause;
  return validAmong(
    milestoneCommands(milestone),
    status === "complete"
      ? { buttons: [apply, bundle], links: [show, commit, publishMilestone] }
      : { buttons: [driven ? halt : { ...resume, primary: status !== "blocked" }, bundle], links: [show] },
  );
}
