import type { CriterionView, RunView } from "../../src/protocol/run.ts";
import type { EvaluationEntry } from "../../src/protocol/verdict.ts";
import { FoldedRow, Icon, type Look, Row, Section, Words } from "../parts.tsx";
import { CheckRow, WitnessRows } from "./evidence.tsx";

/** Only what is proven is green. */
export const criterionLooks: Record<CriterionView["state"], Look & { meaning?: string }> = {
  proven: { icon: "verified-filled", tone: "good", label: "Proven" },
  "self-tested": {
    icon: "beaker",
    tone: "attention",
    label: "Self-tested",
    meaning: "only by tests that came with the change",
  },
  judged: { icon: "law", tone: "attention", label: "Judged", meaning: "the evaluator's word only" },
  unproven: { icon: "circle-large-outline", tone: "quiet", label: "Unproven" },
  failed: { icon: "error", tone: "bad", label: "Failed" },
  human: { icon: "person", tone: "attention", label: "For you to check" },
  stale: { icon: "history", tone: "quiet", label: "Stale", meaning: "changed since the last verdict" },
};

export function Criteria({ run }: { run: RunView }) {
  const count = (wanted: CriterionView["state"]) =>
    run.criteria.filter(({ state }) => state === wanted).length;
  const summary = `${count("proven")} of ${run.criteria.length - count("human")} proven`;
  return (
    <Section title="Criteria" summary={summary}>
      <ul>
        {run.criteria.map((criterion) => (
          <Criterion key={criterion.id} run={run} criterion={criterion} />
        ))}
      </ul>
    </Section>
  );
}

function Criterion({ run, criterion }: { run: RunView; criterion: CriterionView }) {
  const { icon, tone, label, meaning } = criterionLooks[criterion.state];
  const head = (
    <>
      <p class="prose">
        <Words text={criterion.text} />
      </p>
      <p class="quiet small">
        {run.criteria.length > 1 && `${criterion.id} · `}
        {meaning ? `${label}: ${meaning}` : label}
      </p>
    </>
  );
  const mark = <Icon icon={icon} tone={tone} />;
  return criterion.state === "human" ? (
    <Row icon={mark}>{head}</Row>
  ) : (
    <FoldedRow icon={mark} head={head}>
      <OwnEvidence run={run} criterion={criterion} />
    </FoldedRow>
  );
}

/** The checks that it is tied to, the tests that show it, and what the evaluator said and cited for it. */
function OwnEvidence({ run, criterion }: { run: RunView; criterion: CriterionView }) {
  const tied = [...criterion.checks, ...criterion.preserves];
  // A criterion that was added after the verdict may have the id of another.
  const isCovered = run.verdict?.criteria.some(
    ({ id, text }) => id === criterion.id && text === criterion.text,
  );
  const { verdict } = run;
  if (!verdict || !isCovered) {
    const commands = run.checks.filter(({ id }) => tied.includes(id)).map(({ command }) => `\`${command}\``);
    const plan = commands.length > 0 ? `Assay will run ${commands.join(", ")}.` : "No check is tied to it.";
    return (
      <p class="quiet small">
        Not checked yet. <Words text={plan} />
      </p>
    );
  }
  const judgements = judgementsOf(run).filter((entry) => entry.criterion === criterion.id);
  const cited = judgements.flatMap(({ evidence }) => evidence);
  const checks = verdict.checks.filter(
    ({ id }) => tied.includes(id) || cited.some(({ check }) => check === id),
  );
  const witnesses = verdict.witnesses.filter(
    ({ check, test }) =>
      criterion.checks.includes(check) || cited.some((item) => item.check === check && item.test === test),
  );
  return (
    <ul class={run.verdictStale ? "stale" : undefined}>
      {tied.length === 0 && (
        <Row icon={<Icon icon="info" tone="quiet" />}>
          <p class="quiet small">No check is tied to it.</p>
        </Row>
      )}
      {checks.map((check) => (
        <CheckRow key={check.id} verdict={verdict} check={check} />
      ))}
      <WitnessRows witnesses={witnesses} />
      {judgements.map((entry) => (
        <Judgement key={entry.requirement} {...entry} />
      ))}
    </ul>
  );
}

/** An evaluation from before the latest checks says nothing of them. */
function judgementsOf({ history, evaluation }: RunView): EvaluationEntry[] {
  return history.at(-1)?.source === "evaluator" ? (evaluation?.checks ?? []) : [];
}

function Judgement({ requirement, met, failureMode, evidence }: EvaluationEntry) {
  const cites = evidence.map(({ label }) => `“${label}”`).join(", ") || "nothing";
  return (
    <Row icon={<Icon icon="law" tone={met ? "quiet" : "attention"} />}>
      <p>
        <Words text={requirement} />
      </p>
      <p class="quiet small">
        {met ? "Met" : "Not met"}, says the evaluator, citing {cites}
      </p>
      {failureMode && (
        <p class="quiet small">
          Risk considered: <Words text={failureMode} />
        </p>
      )}
    </Row>
  );
}
