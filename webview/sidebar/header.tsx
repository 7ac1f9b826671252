import type { RunState, RunView } from "../../src/protocol/run.ts";
import { send } from "../host.ts";
import { Icon, type Look } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { buttonsFor } from "./buttons.ts";

const looks: Record<RunState, Look> = {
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

export function Header({ run }: { run: RunView }) {
  const { icon, tone, label } = looks[run.state];
  const proven = run.status === "complete" && run.verdict?.proven;
  const detail = detailOf(run);
  return (
    <header class="stack">
      <div>
        <h1 title={run.objective}>{run.name}</h1>
        <p class="state" role="status">
          {proven ? <Icon icon="verified-filled" tone="good" /> : <Icon icon={icon} tone={tone} />}
          <span title={detail ?? undefined}>
            {label}
            {detail && <span class="quiet"> · {detail}</span>}
          </span>
        </p>
      </div>
      <div class="buttons">
        {buttonsFor(run).map(({ label, command, primary }) => (
          <Button key={command} primary={primary} onClick={() => send({ type: "command", command })}>
            {label}
          </Button>
        ))}
      </div>
    </header>
  );
}
