import type { ListedRun } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Action, Icon, type Look, Section } from "../parts.tsx";
import { provenLook, stateLooks } from "./header.tsx";

const looks: Record<ListedRun["state"], Look> = {
  ...stateLooks,
  unreadable: { icon: "warning", tone: "attention", label: "Unreadable" },
};

/** Absent while there is no other run. Beside a shown run, it starts folded when the others are all past. */
export function Runs({ runs }: { runs: ListedRun[] }) {
  const others = runs.filter(({ isShown }) => !isShown);
  if (others.length === 0) return null;
  const needy = others.filter(({ need }) => need).length;
  const past = runs.filter((run) => run.past);
  const summary = (
    <>
      {others.length} more{needy > 0 && <strong> · {needy === 1 ? "1 needs" : `${needy} need`} you</strong>}
    </>
  );
  const folded = runs.some(({ isShown, past }) => isShown && !past) && others.every((run) => run.past);
  return (
    <Section title="Runs" summary={summary} folded={folded}>
      <div class="runs">
        <Rows label="Present runs" runs={runs.filter((run) => !run.past)} />
        {past.length > 0 && <p class="quiet small">Past</p>}
        <Rows label="Past runs" runs={past} />
      </div>
      <p class="links small">
        <Action onClick={() => send({ type: "command", command: "start" })}>New Objective…</Action>
        <Action onClick={() => send({ type: "command", command: "switchLane" })}>Find a Run…</Action>
      </p>
    </Section>
  );
}

function Rows({ label, runs }: { label: string; runs: ListedRun[] }) {
  if (runs.length === 0) return null;
  return (
    <ul aria-label={label}>
      {runs.map(({ runId, lane, name, state, proven, need, facts, isShown }) => {
        const look = proven ? provenLook : looks[state];
        return (
          <li key={runId ?? lane ?? ""}>
            <button
              type="button"
              class="row listed-run"
              aria-current={isShown}
              onClick={() => send({ type: "showRun", runId, lane })}
            >
              <Icon icon={look.icon} tone={look.tone} />
              <span>
                <span class="run-name">{name}</span>{" "}
                <span class="quiet small">
                  {look.label}
                  {need && <strong> · {need}</strong>}
                  {facts.map((fact) => ` · ${fact}`)}
                </span>
              </span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}
