import type { VerdictSummary } from "../../src/protocol/run.ts";
import { Icon, type Look, Row, Section, Words } from "../parts.tsx";

const looks: Record<VerdictSummary["result"], Look> = {
  pass: { icon: "pass", tone: "good", label: "Checks passed" },
  fail: { icon: "error", tone: "bad", label: "Checks failed" },
  review: { icon: "eye", tone: "attention", label: "Checks need review" },
  inconclusive: { icon: "question", tone: "attention", label: "Checks inconclusive" },
  met: { icon: "law", tone: "quiet", label: "Evaluator: met" },
  continue: { icon: "law", tone: "attention", label: "Evaluator: continue" },
  impossible: { icon: "law", tone: "bad", label: "Evaluator: impossible" },
  unavailable: { icon: "law", tone: "quiet", label: "Evaluator unavailable" },
};

export function Verdicts({ history }: { history: VerdictSummary[] }) {
  return (
    <Section title="Verdicts" summary="newest first">
      <ol>
        {history.toReversed().map(({ at, source, turn, result, reason }) => {
          const { icon, tone, label } = looks[result];
          return (
            <Row key={`${at} ${source}`} icon={<Icon icon={icon} tone={tone} />}>
              <p>
                {label} <span class="quiet small">· turn {turn}</span>
              </p>
              <p class="quiet small">
                <Words text={reason} />
              </p>
            </Row>
          );
        })}
      </ol>
    </Section>
  );
}
