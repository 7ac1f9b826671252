import type { RunState, RunView } from "../../src/protocol/run.ts";
import { send } from "../host.ts";
import { Icon, type Look, type Tone } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { buttonsFor, type RunButton } from "./buttons.ts";
import { criterionLooks } from "./criteria.tsx";

export const stateLooks: Record<RunState, Look> = {
  running: { icon: "loading", tone: "busy", label: "Running" },
  checking: { icon: "loading", tone: "busy", label: "Checking" },
  waiting: { icon: "watch", tone: "quiet", label: "Waiting" },
  paused: { icon: "debug-pause", tone: "quiet", label: "Paused" },
  blocked: { icon: "question", tone: "attention", label: "Blocked" },
  "budget limited": { icon: "dashboard", tone: "attention", label: "Budget limited" },
  complete: { icon: "pass", tone: "quiet", label: "Complete" },
};

function detailOf({ status, state, question, verdict, applied, doing }: RunView): string | null {
  if (question) return "needs you";
  if (status !== "complete") return state === "waiting" ? null : doing;
  return `${verdict?.proven ? "proven" : "not proven"}${applied ? " · applied" : ""}`;
}

export function RunHeader({ run }: { run: RunView }) {
  const proven = run.status === "complete" && run.verdict?.proven;
  const look = stateLooks[run.state];
  return (
    <Header
      name={run.name}
      hint={run.objective}
      look={proven ? { ...look, icon: "verified-filled", tone: "good" } : look}
      detail={detailOf(run)}
      segments={run.criteria.map(({ state }) => criterionLooks[state].tone)}
      buttons={buttonsFor(run)}
    />
  );
}

interface HeaderProps {
  name: string;
  hint: string;
  look: Look;
  detail: string | null;
  /** One for each criterion or task. */
  segments: Tone[];
  buttons: RunButton[];
}

export function Header({ name, hint, look: { icon, tone, label }, detail, segments, buttons }: HeaderProps) {
  return (
    <header class="stack">
      <div>
        <h1 title={hint}>{name}</h1>
        <p class="state" role="status">
          <Icon icon={icon} tone={tone} />
          <span title={detail ?? undefined}>
            {label}
            {detail && <span class="quiet"> · {detail}</span>}
          </span>
        </p>
      </div>
      {segments.length > 1 && (
        <div class="segments" aria-hidden="true">
          {segments.map((segment, index) => (
            <span key={index} class={segment} />
          ))}
        </div>
      )}
      <div class="buttons">
        {buttons.map(({ label, command, primary }) => (
          <Button key={command} primary={primary} onClick={() => send({ type: "command", command })}>
            {label}
          </Button>
        ))}
      </div>
    </header>
  );
}
