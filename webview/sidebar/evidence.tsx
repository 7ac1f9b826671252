import type { CheckResult, Verdict, Witness } from "../../src/protocol/verdict.ts";
import { send } from "../host.ts";
import { Action, Block, FoldedRow, Icon, type Look, plural, Row, Section, Words } from "../parts.tsx";

const looks: Record<CheckResult["outcome"], Look> = {
  pass: { icon: "check", tone: "good", label: "Passed" },
  fail: { icon: "close", tone: "bad", label: "Failed" },
  review: { icon: "eye", tone: "attention", label: "Needs review" },
  inconclusive: { icon: "question", tone: "attention", label: "Inconclusive" },
  skipped: { icon: "dash", tone: "quiet", label: "Skipped" },
};

const origins: Record<Witness["origin"], string> = {
  base: "Failed before, passes now",
  owner: "Your test: failed before, passes now",
  change: "New test: fails without the change",
  challenger: "The Challenger's test: failed before, passes now",
};

const witnessLimit = 5;

export function Evidence({ verdict, stale }: { verdict: Verdict; stale: boolean }) {
  return (
    <Section title="Evidence" summary={`${stale ? "stale, " : ""}at ${verdict.commit.slice(0, 7)}`}>
      <VerdictRows verdict={verdict} stale={stale} />
    </Section>
  );
}

export function VerdictRows({ verdict, stale }: { verdict: Verdict; stale: boolean }) {
  return (
    <ul class={stale ? "stale" : undefined}>
      {verdict.checks.map((check) => (
        <CheckRow key={check.id} verdict={verdict} check={check} />
      ))}
      <WitnessRows witnesses={verdict.witnesses} count={verdict.witnessCount} />
      {verdict.findings.map(({ id, message, severity }) => (
        <Row
          key={id}
          icon={<Icon icon="eye" tone={severity === "review" ? "attention" : "quiet"} label="Finding" />}
        >
          <Words text={message} />
        </Row>
      ))}
      {verdict.gaps.length > 0 && <Gaps gaps={verdict.gaps} />}
    </ul>
  );
}

function Gaps({ gaps }: { gaps: string[] }) {
  return (
    <FoldedRow
      icon={<Icon icon="info" tone="quiet" />}
      head={`${plural(gaps.length, "gap")} in the evidence`}
    >
      {gaps.map((gap) => (
        <p key={gap} class="gap quiet small">
          <Words text={gap} />
        </p>
      ))}
    </FoldedRow>
  );
}

export function WitnessRows({
  witnesses,
  count = witnesses.length,
}: {
  witnesses: Witness[];
  count?: number;
}) {
  const listed = witnesses.slice(0, witnessLimit);
  return (
    <>
      {listed.map(({ check, test, origin }) => (
        <Row key={`${check} ${test}`} icon={<Icon icon="beaker" tone="quiet" label="Witness" />}>
          <p>{test}</p>
          <p class="quiet small">{origins[origin]}</p>
        </Row>
      ))}
      {count > listed.length && (
        <Row icon={<Icon icon="ellipsis" tone="quiet" />}>
          <p class="quiet small">and {count - listed.length} more</p>
        </Row>
      )}
    </>
  );
}

export function CheckRow({
  verdict: { commit, contract },
  check: result,
}: {
  verdict: Verdict;
  check: CheckResult;
}) {
  const { id, tests, failures, log, output, screenshots = [] } = result;
  const check = { commit, contract, id };
  // The check's own summary would name the failures a second time.
  const summary =
    tests?.failed && failures.length > 0 ? `${tests.failed} failed, ${tests.passed} passed` : result.summary;
  return (
    <Row icon={<Icon {...looks[result.outcome]} />}>
      <p class="spread">
        <code>{result.command}</code>
        <span class="links small">
          {screenshots.length > 0 && (
            <Action onClick={() => send({ type: "showScreenshots", check })}>Screenshots</Action>
          )}
          {(log || output) && <Action onClick={() => send({ type: "showLog", check })}>Log</Action>}
        </span>
      </p>
      <p class="quiet small">
        <Words text={summary} />
      </p>
      {failures.map(({ test, message, file, line }, index) => (
        <div key={`${index} ${test}`} class="failure">
          <details class="fold">
            <summary title={test}>
              <span>{test}</span>
              <Icon icon="chevron-right" />
            </summary>
            <Block text={message} />
          </details>
          {file && (
            <p class="small">
              <Action onClick={() => send({ type: "showFailure", check, index })}>
                {line ? `${file}:${line}` : file}
              </Action>
            </p>
          )}
        </div>
      ))}
    </Row>
  );
}
