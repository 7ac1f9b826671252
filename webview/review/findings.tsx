import type { PlanReview } from "../../src/protocol/planning.ts";
import { type CheckpointFinding, describeFinding, isAboutConfig } from "../../src/protocol/planning.ts";
import { send } from "../host.ts";
import { Icon, type Look, Row, Section, Words } from "../parts.tsx";

type Layer = CheckpointFinding["layer"];

const looks: Record<Layer, Look> = {
  code: { icon: "error", tone: "bad", label: "Found by code" },
  judgement: { icon: "law", tone: "attention", label: "The evaluator's judgement" },
  human: { icon: "person", tone: "busy", label: "For you to decide" },
};

export function Findings({ review: { findings, judged, baseline, contract } }: { review: PlanReview }) {
  const isUntried = baseline.length === 0 && contract?.commands.some(({ stage }) => stage === "check");
  return (
    <Section title="Findings">
      <div class="stack">
        <Group
          layer="code"
          findings={findings}
          whenEmpty={isUntried ? "Nothing in the text. The checks have not been run." : "Nothing."}
        />
        <Group
          layer="judgement"
          findings={findings}
          whenEmpty={judged ? "No objection." : "Not asked about this text."}
        />
        <Group layer="human" findings={findings} whenEmpty="Nothing but the plan itself." />
      </div>
    </Section>
  );
}

interface GroupProps {
  layer: Layer;
  findings: CheckpointFinding[];
  whenEmpty: string;
}

function Group({ layer, findings, whenEmpty }: GroupProps) {
  const { icon, tone, label } = looks[layer];
  const own = [...findings.entries()].filter(([, finding]) => finding.layer === layer);
  return (
    <section aria-label={label}>
      <h3>{label}</h3>
      {own.length === 0 && <p class="quiet">{whenEmpty}</p>}
      <ul>
        {own.map(([index, finding]) => (
          <Row key={index} icon={<Icon icon={icon} tone={tone} />}>
            <button type="button" class="jump" onClick={() => send({ type: "showFinding", index })}>
              <Words text={isAboutConfig(finding) ? describeFinding(finding) : finding.message} />
              {finding.line && !isAboutConfig(finding) && (
                <span class="line small"> line {finding.line}</span>
              )}
            </button>
          </Row>
        ))}
      </ul>
    </section>
  );
}
