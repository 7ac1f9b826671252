import type { RunView } from "../../src/protocol/run.ts";
import type { CheckResult, Verdict } from "../../src/protocol/verdict.ts";
import { Icon, type Look, Row, Section, Words } from "../parts.tsx";

/** Only what is proven is green. */
const looks: Record<RunView["criteria"][number]["state"], Look & { meaning?: string }> = {
  proven: { icon: "verified-filled", tone: "good", label: "Proven" },
  "self-tested": {
    icon: "beaker",
    tone: "attention",
    label: "Self-tested",
    meaning: "only by tests that came with the change",
  },
  judged: { icon: "law", tone: "attention", label: "Judged", meaning: "by the evaluator, with no witness" },
  unproven: { icon: "circle-large-outline", tone: "quiet", label: "Unproven" },
  failed: { icon: "error", tone: "bad", label: "Failed" },
  human: { icon: "person", tone: "attention", label: "For you to check" },
  stale: { icon: "history", tone: "quiet", label: "Stale", meaning: "changed since the last verdict" },
};

const checkLooks: Record<CheckResult["outcome"], Look> = {
  pass: { icon: "check", tone: "good", label: "Passed" },
  fail: { icon: "close", tone: "bad", label: "Failed" },
  review: { icon: "eye", tone: "attention", label: "Needs review" },
  inconclusive: { icon: "question", tone: "attention", label: "Inconclusive" },
  skipped: { icon: "dash", tone: "quiet", label: "Skipped" },
};

const witnessLimit = 5;

export function Criteria({ run }: { run: RunView }) {
  const proven = run.criteria.filter(({ state }) => state === "proven").length;
  const stale = run.criteria.some(({ state }) => state === "stale");
  return (
    <>
      <Section title="Criteria" summary={`${proven} of ${run.criteria.length} proven`}>
        <ul>
          {run.criteria.map(({ id, text, state }) => {
            const { icon, tone, label, meaning } = looks[state];
            return (
              <Row key={id} icon={<Icon icon={icon} tone={tone} />}>
                <p class="prose">
                  <Words text={text} />
                </p>
                <p class="quiet small">{meaning ? `${label}: ${meaning}` : label}</p>
              </Row>
            );
          })}
        </ul>
      </Section>
      {run.verdict && <Evidence verdict={run.verdict} stale={stale} />}
    </>
  );
}

function Evidence({ verdict, stale }: { verdict: Verdict; stale: boolean }) {
  return (
    <Section title="Evidence" summary={`${stale ? "stale, " : ""}at ${verdict.commit.slice(0, 7)}`}>
      <ul>
        {verdict.checks.map((check) => (
          <CheckRow key={check.id} check={check} />
        ))}
        {verdict.witnesses.slice(0, witnessLimit).map(({ check, test }) => (
          <Row key={`${check} ${test}`} icon={<Icon icon="beaker" tone="quiet" label="Witness" />}>
            <p>{test}</p>
            <p class="quiet small">Failed before the change, passes after</p>
          </Row>
        ))}
        {verdict.witnesses.length > witnessLimit && (
          <Row icon={<Icon icon="ellipsis" tone="quiet" />}>{verdict.witnesses.length} witnesses in all</Row>
        )}
        {verdict.findings.map(({ id, message, severity }) => (
          <Row
            key={id}
            icon={<Icon icon="eye" tone={severity === "review" ? "attention" : "quiet"} label="Finding" />}
          >
            <Words text={message} />
          </Row>
        ))}
        {verdict.gaps.map((gap) => (
          <Row key={gap} icon={<Icon icon="info" tone="quiet" label="Gap" />}>
            <p class="quiet">
              <Words text={gap} />
            </p>
          </Row>
        ))}
      </ul>
    </Section>
  );
}

function CheckRow({ check }: { check: CheckResult }) {
  const { tests, failures } = check;
  // The check's own summary would name the failures a second time.
  const summary =
    tests?.failed && failures.length > 0 ? `${tests.failed} failed, ${tests.passed} passed` : check.summary;
  return (
    <Row icon={<Icon {...checkLooks[check.outcome]} />}>
      <code>{check.command}</code>
      <p class="quiet small">
        <Words text={summary} />
      </p>
      {failures.map(({ test, message }) => (
        <details key={test} class="fold">
          <summary>
            <span>{test}</span>
            <Icon icon="chevron-right" />
          </summary>
          <pre>{message}</pre>
        </details>
      ))}
    </Row>
  );
}
