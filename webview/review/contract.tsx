import type { BaseResult, PlanContract, PlanReview } from "../../src/protocol/planning.ts";
import { send } from "../host.ts";
import { Icon, type Look, Row, Section, Words } from "../parts.tsx";
import { Button } from "../toolkit.tsx";

/** Before the work, neither passing nor failing is good or bad. */
const looks: Record<BaseResult["state"], Look> = {
  green: { icon: "check", tone: "quiet", label: "Passes on the base" },
  red: { icon: "close", tone: "quiet", label: "Fails on the base" },
  cannot_run: { icon: "error", tone: "bad", label: "Cannot run" },
  not_run: { icon: "dash", tone: "attention", label: "Not run" },
};

export function Contract({ contract: { criteria } }: { contract: PlanContract }) {
  return (
    <Section title="Contract" summary={criteria.length === 1 ? "1 criterion" : `${criteria.length} criteria`}>
      <ol>
        {criteria.map((criterion) => (
          <Row
            key={criterion.id}
            icon={<Icon icon={criterion.human ? "person" : "circle-large-outline"} tone="quiet" />}
          >
            <button
              type="button"
              class="jump"
              onClick={() => send({ type: "showLine", line: criterion.line })}
            >
              <Words text={criterion.text} />
            </button>
            <p class="quiet small">
              {criterion.id} · {decidedBy(criterion)}
            </p>
          </Row>
        ))}
      </ol>
    </Section>
  );
}

function decidedBy({ human, checks, preserves }: PlanContract["criteria"][number]): string {
  if (human) return "yours to check";
  const ties = [...checks.map((id) => `checked by ${id}`), ...preserves.map((id) => `preserves ${id}`)];
  return ties.join(", ") || "no check named";
}

interface CommandsProps {
  review: PlanReview;
  commands: PlanContract["commands"];
  isBusy: boolean;
}

export function Commands({ review, commands, isBusy }: CommandsProps) {
  return (
    <Section title="Commands" summary="in order">
      <div class="stack">
        {commands.length === 0 && <p class="quiet">None, so nothing can be proven.</p>}
        <ol>
          {commands.map((command, index) => (
            <Command
              key={index}
              {...command}
              result={review.baseline.find(({ check }) => check === command.id)}
            />
          ))}
        </ol>
        {!review.decision && (
          <div class="buttons">
            <Button disabled={isBusy} onClick={() => send({ type: "check", reviewId: review.id })}>
              Check on the Base
            </Button>
            <p class="quiet small">Runs these commands, and asks the evaluator if a model is selected.</p>
          </div>
        )}
      </div>
    </Section>
  );
}

function Command({ stage, id, command, result }: PlanContract["commands"][number] & { result?: BaseResult }) {
  return (
    <Row
      icon={
        result ? <Icon {...looks[result.state]} /> : <Icon icon={id ? "beaker" : "package"} tone="quiet" />
      }
    >
      <code class="prose">{command}</code>
      <p class="quiet small">
        {id ? `Check ${id}` : stage}
        {result && (
          <>
            {" · on the base: "}
            <Words text={result.summary} />
          </>
        )}
      </p>
    </Row>
  );
}
