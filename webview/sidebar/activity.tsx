import { Component } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Activity } from "../../src/protocol/events.ts";
import type { ActivityView } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Action, Block, Fold, Icon, type Look, Row, Section, Words } from "../parts.tsx";

const looks: Record<Activity["kind"], Look> = {
  step: { icon: "circle-small-filled", tone: "quiet", label: "Assay" },
  warning: { icon: "warning", tone: "attention", label: "Warning" },
  question: { icon: "question", tone: "attention", label: "Question" },
  owner: { icon: "person", tone: "busy", label: "You" },
  prose: { icon: "comment", tone: "quiet", label: "The agent says" },
  answer: { icon: "comment", tone: "quiet", label: "The agent answers" },
  thinking: { icon: "lightbulb", tone: "quiet", label: "The agent thinks" },
  tool: { icon: "tools", tone: "quiet", label: "Tool call" },
  verdict: { icon: "pass", tone: "quiet", label: "Verdict" },
};

const textStyles: Partial<Record<Activity["kind"], string>> = { step: "quiet", prose: "claim" };

const nearEndPx = 8;

/** Holds one page of entries, and follows the newest until the user scrolls up or goes back. */
export function ActivityLog({ activity: { entries, hasEarlier, isLatest } }: { activity: ActivityView }) {
  const list = useRef<HTMLOListElement>(null);
  const [following, setFollowing] = useState(true);
  const newest = entries.at(-1)?.position;
  useLayoutEffect(() => {
    if (!following) return;
    const toEnd = () => list.current?.scrollTo({ top: list.current.scrollHeight });
    toEnd();
    addEventListener("resize", toEnd);
    return () => removeEventListener("resize", toEnd);
  }, [newest, following]);
  if (entries.length === 0) return null;

  const onScroll = ({ currentTarget: element }: { currentTarget: HTMLOListElement }) =>
    setFollowing(element.scrollHeight - element.scrollTop - element.clientHeight < nearEndPx);
  // Reading goes on where it left off: at the end of an earlier page, and at the start of a later one.
  const turning = (page: "earlier" | "later" | "latest") => () => {
    send({ type: "showActivity", page });
    setFollowing(page !== "later");
    list.current?.focus({ preventScroll: true });
    if (page === "later") list.current?.scrollTo({ top: 0 });
  };
  return (
    <Section title="Activity" summary={!isLatest && "earlier entries"}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region needs the focus */}
      <ol class="activity small" aria-label="Entries" tabIndex={0} ref={list} onScroll={onScroll}>
        {entries.map((entry) => (
          <FixedEntry key={entry.position} {...entry} />
        ))}
      </ol>
      {(hasEarlier || !isLatest || !following) && (
        <p class="links small">
          {hasEarlier && (
            <Action repeats onClick={turning("earlier")}>
              Earlier
            </Action>
          )}
          {!isLatest && (
            <Action repeats onClick={turning("later")}>
              Later
            </Action>
          )}
          {!(isLatest && following) && <Action onClick={turning("latest")}>Jump to Latest</Action>}
        </p>
      )}
    </Section>
  );
}

/** An entry never changes, so a new snapshot draws only the new ones. */
class FixedEntry extends Component<Activity> {
  override shouldComponentUpdate = () => false;
  override render = () => <Entry {...this.props} />;
}

function Entry({ kind, text, heading, detail, ok }: Activity) {
  const look: Look =
    ok === false ? { icon: "error", tone: "bad", label: `${looks[kind].label}, failed` } : looks[kind];
  const title = kind === "thinking" ? "Thinking" : heading;
  const folded = title ? text : detail;
  return (
    <Row icon={<Icon {...look} />}>
      {folded ? (
        <Fold title={title ?? text}>
          <Block text={folded} />
        </Fold>
      ) : (
        <p class={`prose ${textStyles[kind] ?? ""}`}>
          <Words text={text} />
        </p>
      )}
    </Row>
  );
}
