import type { RunState, RunView } from "../../src/protocol/run.ts";
import { send } from "../host.ts";
import { Icon, type Look } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { buttonsFor, type RunButton } from "./buttons.ts";

export const stateLooks: Record<RunState, Look> = {
  running: { icon: "loading", tone: "busy", label: "Running" },
  checking: { icon: "loading", tone: "busy", label: "Checking" },
  waiting: { icon: "watch", tone: "quiet", label: "Waiting" },
  paused: { icon: "debug-pause", tone: "quiet", label: "Paused" },
  blocked: { icon: "question", tone: "attention", label: "Blocked" },
  "budget limited": { icon: "dashboard", tone: "attention", label: "Budget limited" },
  complete: { icon: "pass", tone: "quiet", label: "Complete" },
};

function detailOf({ status, question, verdict, applied, doing }: RunView): string | null {
  if (question) return "needs you";
  if (status !== "complete") return doing;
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
      buttons={buttonsFor(run)}
    />
  );
}

interface HeaderProps {
  name: string;
  hint: string;
  look: Look;
  detail: string | null;
  buttons: RunButton[];
}

export function Header({ name, hint, look: { icon, tone, label }, detail, buttons }: HeaderProps) {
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
