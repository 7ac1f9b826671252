import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { PlanDecision, PlanReview } from "../../src/protocol/planning.ts";
import type { ReviewSnapshot } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Icon, type Look, plural } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { draft } from "./draft.ts";

type Busy = ReviewSnapshot["busy"];
type Doing = NonNullable<Busy>["action"];

const decided: Record<PlanDecision["type"], string> = {
  run: "Executed as a run",
  milestone: "Executed as a milestone",
  rework: "Sent back for rework",
  discard: "Discarded",
};

const underWay: Record<Doing, string> = {
  check: "Running the checks on the base",
  annotate: "Handed to Plannotator",
  execute: "Starting",
  milestone: "Starting a milestone. Follow or pause it in the sidebar.",
  rework: "The Planner is reworking it",
};

/** A run or a milestone is paused and stopped in the sidebar. */
const cancellable: Doing[] = ["check", "annotate", "rework"];

function lookOf({ decision, findings }: PlanReview, busy: Busy): Look {
  const count = (layer: string) => findings.filter((finding) => finding.layer === layer).length;
  if (decision)
    return { icon: "lock", tone: "quiet", label: `${decided[decision]}. Edit the plan to decide anew.` };
  if (busy)
    return { icon: "loading", tone: "busy", label: busy.isCancelling ? "Cancelling" : underWay[busy.action] };
  if (count("code"))
    return { icon: "error", tone: "bad", label: `${plural(count("code"), "problem")} to fix` };
  if (count("judgement")) return { icon: "law", tone: "attention", label: "See what the evaluator says" };
  return { icon: "eye", tone: "quiet", label: "Waiting for your decision" };
}

interface DecisionProps {
  document: string;
  review: PlanReview;
  busy: Busy;
  hasPlannotator?: boolean;
  children: ComponentChildren;
}

export function Decision({ document, review, busy, hasPlannotator, children }: DecisionProps) {
  const [feedback, setFeedback] = useState(draft.read()?.feedback ?? null);
  const keep = (next: string | null) => {
    draft.write({ document, feedback: next });
    setFeedback(next);
  };
  const { icon, tone, label } = lookOf(review, busy);
  const { id: reviewId, contract, decision } = review;
  const isBusy = busy !== null;
  const canCancel = isBusy && !busy.isCancelling && cancellable.includes(busy.action);
  const cancel = () => send({ type: "cancel" });
  const executing = (as: "run" | "milestone") => () => send({ type: "execute", reviewId, as });
  return (
    <header class="stack">
      <div>
        <h1 title={review.path}>{contract?.name ?? review.path.split(/[\\/]/).at(-1)}</h1>
        <p class="state" role="status">
          <Icon icon={icon} tone={tone} />
          <span>{label}</span>
        </p>
      </div>
      {!decision && feedback === null && (
        <div class="buttons">
          <Button primary disabled={isBusy || !contract} onClick={executing("run")}>
            Execute
          </Button>
          <Button disabled={isBusy || !contract} onClick={executing("milestone")}>
            Execute as Milestone
          </Button>
          <Button disabled={isBusy} onClick={() => keep("")}>
            Rework…
          </Button>
          {hasPlannotator && (
            <Button disabled={isBusy} onClick={() => send({ type: "annotate", reviewId })}>
              Review in Plannotator
            </Button>
          )}
          {canCancel && <Button onClick={cancel}>Cancel</Button>}
        </div>
      )}
      {!decision && feedback !== null && (
        <>
          <textarea
            ref={focusIfEmpty}
            rows={3}
            aria-label="Feedback for the Planner"
            placeholder="What should the Planner change?"
            value={feedback}
            onInput={({ currentTarget }) => keep(currentTarget.value)}
          />
          <div class="buttons">
            <Button
              primary
              disabled={isBusy || !feedback.trim()}
              onClick={() => send({ type: "rework", reviewId, feedback })}
            >
              Rework
            </Button>
            <Button disabled={isBusy && !canCancel} onClick={isBusy ? cancel : () => keep(null)}>
              Cancel
            </Button>
          </div>
        </>
      )}
      {children}
    </header>
  );
}

/** A draft that comes back with the page must not take the focus from the document. */
function focusIfEmpty(box: HTMLTextAreaElement | null): void {
  if (box?.value === "") box.focus();
}
