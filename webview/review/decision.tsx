import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { PlanDecision, PlanReview } from "../../src/protocol/planning.ts";
import type { ReviewSnapshot } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Icon, type Look, plural } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { draft } from "./draft.ts";

type Doing = NonNullable<ReviewSnapshot["busy"]>["action"];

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
  rework: "The Planner is reworking it",
};

function lookOf({ decision, findings }: PlanReview, doing: Doing | null): Look {
  const count = (layer: string) => findings.filter((finding) => finding.layer === layer).length;
  if (decision)
    return { icon: "lock", tone: "quiet", label: `${decided[decision]}. Edit the plan to decide anew.` };
  if (doing) return { icon: "loading", tone: "busy", label: underWay[doing] };
  if (count("code"))
    return { icon: "error", tone: "bad", label: `${plural(count("code"), "defect")} to mend` };
  if (count("judgement")) return { icon: "law", tone: "attention", label: "See what the evaluator says" };
  return { icon: "eye", tone: "quiet", label: "Waiting for your decision" };
}

interface DecisionProps {
  document: string;
  review: PlanReview;
  doing: Doing | null;
  hasPlannotator?: boolean;
  children: ComponentChildren;
}

export function Decision({ document, review, doing, hasPlannotator, children }: DecisionProps) {
  const [feedback, setFeedback] = useState(draft.read()?.feedback ?? null);
  const keep = (next: string | null) => {
    draft.write({ document, feedback: next });
    setFeedback(next);
  };
  const { icon, tone, label } = lookOf(review, doing);
  const { id: reviewId, contract, decision } = review;
  const isBusy = doing !== null;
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
            <Button disabled={isBusy} onClick={() => keep(null)}>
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
