import { isProven, outcomeOf } from "../../src/protocol/overview.ts";
import type { RunState, RunView } from "../../src/protocol/run.ts";
import type { ActivityView, PageCommand } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Action, Icon, type Look, Row, type Tone } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { type Offers, offersFor } from "./buttons.ts";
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

export const provenLook: Look = { ...stateLooks.complete, icon: "verified-filled", tone: "good" };

function detailOf(run: RunView): string | null {
  const { status, state, question, applied, doing, past } = run;
  if (question) return "needs you";
  const parts = [
    // "Running" says as much as "Working".
    state !== "waiting" && doing !== "Working" && doing,
    outcomeOf(run),
    status === "complete" && applied && "applied",
    past && "past run",
  ];
  return parts.filter(Boolean).join(" · ") || null;
}

const nowLength = 90;

/** What the agent is at: its Todo in progress, and its latest tool call of this turn. */
interface Now {
  todo?: string;
  call?: string;
}

export function nowOf({ state, todos, turn }: RunView, { entries, isLatest }: ActivityView): Now {
  if (state !== "running") return {};
  const call = entries.findLast((entry) => entry.kind === "tool" && entry.turn === turn);
  return {
    todo: todos.find(({ status }) => status === "in_progress")?.content,
    call: isLatest ? call?.text : undefined,
  };
}

/** The header covers what scrolls under it, so it stays short. Todos and Activity have the whole text. */
function short(text: string): string {
  const letters = [...text.replace(/\s+/g, " ")];
  return letters.length > nowLength ? `${letters.slice(0, nowLength).join("")}…` : letters.join("");
}

const titleLength = 70;

/** A run's name is the first words of its objective, which alone read as a sentence that was cut off. */
function titleOf({ name, objective }: RunView): string {
  const isStart = objective.startsWith(name) && /^[ ,:;]+\S/.test(objective.slice(name.length));
  if (!isStart) return name;
  return objective.length <= titleLength && !objective.includes("\n") ? objective : `${name}…`;
}

/** Tells the style sheet how much the header covers, so that the focus is scrolled clear of it. */
function measure(header: HTMLElement | null) {
  if (!header) return;
  const observer = new ResizeObserver(() =>
    document.documentElement.style.setProperty("--header-height", `${header.offsetHeight}px`),
  );
  observer.observe(header);
  return () => observer.disconnect();
}

export function RunHeader({ run, activity }: { run: RunView; activity: ActivityView }) {
  return (
    <Header
      runId={run.id}
      name={titleOf(run)}
      hint={run.objective}
      look={isProven(run) ? provenLook : stateLooks[run.state]}
      detail={detailOf(run)}
      now={nowOf(run, activity)}
      segments={run.criteria.map(({ state }) => criterionLooks[state].tone)}
      offers={offersFor(run)}
    />
  );
}

interface HeaderProps {
  /** What its buttons act on. Null is the milestone. */
  runId: string | null;
  name: string;
  hint: string;
  look: Look;
  detail: string | null;
  now: Now;
  /** One for each criterion or task. */
  segments: Tone[];
  offers: Offers;
}

export function Header({ runId, name, hint, look, detail, now, segments, offers }: HeaderProps) {
  const sending = (command: PageCommand) => () => send({ type: "command", command, runId });
  return (
    <>
      <header class="stack" ref={measure}>
        <div>
          <h1 title={hint}>{name}</h1>
          <p class="state" role="status">
            <Icon icon={look.icon} tone={look.tone} />
            <span>
              {look.label}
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
          {offers.buttons.map(({ label, command, primary }) => (
            <Button key={command} primary={primary} onClick={sending(command)}>
              {label}
            </Button>
          ))}
        </div>
        {/* Under the buttons, which would otherwise move with each call. */}
        {(now.todo || now.call) && (
          <ul class="small" aria-label="Doing now">
            {now.todo && <Row icon={<Icon icon="circle-filled" tone="busy" />}>{short(now.todo)}</Row>}
            {now.call && (
              <Row icon={<Icon icon="tools" tone="quiet" />}>
                <p class="one-line" title={now.call}>
                  {now.call}
                </p>
              </Row>
            )}
          </ul>
        )}
      </header>
      {offers.links.length > 0 && (
        <p class="links small more-actions">
          {offers.links.map(({ label, command }) => (
            <Action key={command} onClick={sending(command)}>
              {label}
            </Action>
          ))}
        </p>
      )}
    </>
  );
}
