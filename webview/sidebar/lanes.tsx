import type { LaneSummary } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Action, Icon, type Look, Section } from "../parts.tsx";
import { stateLooks } from "./header.tsx";

const looks: Record<LaneSummary["state"], Look> = {
  ...stateLooks,
  empty: { icon: "circle-large-outline", tone: "quiet", label: "Empty" },
  unreadable: { icon: "warning", tone: "attention", label: "Unreadable" },
};
const provenLook: Look = { icon: "verified-filled", tone: "good", label: "Complete and proven" };

/** Absent while there is nothing to switch to. Folded, it still says how many of the others need the Owner. */
export function Lanes({ lanes, folded }: { lanes: LaneSummary[]; folded?: boolean }) {
  const others = lanes.filter(({ isShown }) => !isShown);
  if (others.length === 0) return null;
  const needy = others.filter(({ state }) => looks[state].tone === "attention").length;
  const summary = (
    <>
      {others.length} more{needy > 0 && <strong> · {needy === 1 ? "1 needs" : `${needy} need`} you</strong>}
    </>
  );
  return (
    <Section title="Lanes" summary={summary} folded={folded}>
      <ul>
        {lanes.map(({ lane, name, state, proven, isShown }) => (
          <li key={lane ?? ""}>
            <button
              type="button"
              class="row lane"
              aria-current={isShown}
              title={name}
              onClick={() => send({ type: "showLane", lane })}
            >
              <Icon {...(proven ? provenLook : looks[state])} />
              <span>
                {lane ?? "Milestone"} <span class="quiet">{name}</span>
              </span>
            </button>
          </li>
        ))}
      </ul>
      <p class="links small">
        <Action onClick={() => send({ type: "command", command: "switchLane" })}>Switch or Add…</Action>
      </p>
    </Section>
  );
}
