import { useLayoutEffect, useRef } from "preact/hooks";
import type { Activity } from "../../src/protocol/activity.ts";
import { Icon, type Look, Row, Section, Words } from "../parts.tsx";

const looks: Record<Activity["kind"], Look> = {
  step: { icon: "circle-small-filled", tone: "quiet", label: "Assay" },
  warning: { icon: "warning", tone: "attention", label: "Warning" },
  owner: { icon: "person", tone: "busy", label: "You" },
  prose: { icon: "comment", tone: "quiet", label: "The Executor says" },
  thinking: { icon: "lightbulb", tone: "quiet", label: "The Executor thinks" },
  tool: { icon: "tools", tone: "quiet", label: "Tool call" },
  verdict: { icon: "pass", tone: "good", label: "Verdict" },
};

const textStyles: Partial<Record<Activity["kind"], string>> = { step: "quiet", prose: "claim" };

const nearEndPx = 8;

/** Follows the newest entry until the Owner scrolls up. */
export function ActivityLog({ activity }: { activity: Activity[] }) {
  const list = useRef<HTMLOListElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) list.current?.scrollTo({ top: list.current.scrollHeight });
  }, [activity]);
  const onScroll = ({ currentTarget: element }: { currentTarget: HTMLOListElement }) => {
    following.current = element.scrollHeight - element.scrollTop - element.clientHeight < nearEndPx;
  };
  return (
    <Section title="Activity">
      <ol class="activity small" ref={list} onScroll={onScroll}>
        {activity.map((entry) => (
          <Entry key={`${entry.at} ${entry.text}`} {...entry} />
        ))}
      </ol>
    </Section>
  );
}

function Entry({ kind, text, detail, ok }: Activity) {
  const look: Look =
    ok === false ? { icon: "error", tone: "bad", label: `${looks[kind].label}, failed` } : looks[kind];
  const folded = kind === "thinking" ? text : detail;
  return (
    <Row icon={<Icon {...look} />}>
      {folded ? (
        <details class="fold">
          <summary title={text}>
            <span>{kind === "thinking" ? "Thinking" : text}</span>
            <Icon icon="chevron-right" />
          </summary>
          <pre>{folded}</pre>
        </details>
      ) : (
        <p class={`prose ${textStyles[kind] ?? ""}`}>
          <Words text={text} />
        </p>
      )}
    </Row>
  );
}
