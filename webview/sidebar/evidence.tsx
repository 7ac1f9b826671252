import {
  challengeSentence,
  counterWords,
  heldSentence,
  looseMeaning,
  looseReason,
  untriedClause,
} from "../../src/protocol/beyond-tests.ts";
import { causesOf } from "../../src/protocol/causes.ts";
import {
  type Challenge,
  type CheckResult,
  type Lines,
  looseCount,
  type Verdict,
  type Witness,
} from "../../src/protocol/verdict.ts";
import type { VerdictReference } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Action, Block, Fold, FoldedRow, Icon, type Look, plural, Row, Section, Words } from "../parts.tsx";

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
const looseLimit = 8;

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
      {verdict.lines && <LinesRow verdict={verdict} lines={verdict.lines} />}
      {verdict.challenge && <ChallengeRows verdict={verdict} challenge={verdict.challenge} />}
      {causesOf(verdict).map(({ id, sentences, severity }) => (
        <Row
          key={`${severity} ${id}`}
          icon={<Icon icon="eye" tone={severity === "review" ? "attention" : "quiet"} label="Finding" />}
        >
          <Words text={sentences.join(" ")} />
        </Row>
      ))}
      {verdict.gaps.length > 0 && <Gaps gaps={verdict.gaps} />}
    </ul>
  );
}

function LinesRow({ verdict: { commit, contract }, lines }: { verdict: Verdict; lines: Lines }) {
  if (lines.changed === 0) return null;
  const listed = lines.loose.slice(0, looseLimit);
  const others = looseCount(lines) - listed.length;
  return (
    <Row
      icon={
        <Icon
          icon="shield"
          tone={lines.held === lines.changed ? "good" : "attention"}
          label="Changed lines"
        />
      }
    >
      <p>{heldSentence(lines)}</p>
      {listed.length > 0 && <p class="quiet small">{looseMeaning}</p>}
      {listed.map((loose, index) => (
        <p key={`${loose.file}:${loose.line}`} class="small">
          <Action onClick={() => send({ type: "showLooseLine", verdict: { commit, contract }, index })}>
            {`${loose.file}:${loose.line}`}
          </Action>{" "}
          <span class="quiet">
            <Words text={looseReason(loose)} />
          </span>
        </p>
      ))}
      {others > 0 && <p class="quiet small">and {others} more</p>}
      {lines.untried > 0 && (
        <p class="quiet small">
          {untriedClause(lines)}.
          {!lines.isExhausted && " The setting assay.mutate gives later runs more time."}
        </p>
      )}
    </Row>
  );
}

function ChallengeRows({ verdict, challenge }: { verdict: Verdict; challenge: Challenge }) {
  return (
    <>
      <Row icon={<Icon icon="target" tone="quiet" label="Challenger" />}>
        <p>{challengeSentence(challenge)}</p>
      </Row>
      {challenge.counterExamples.map(({ test, file, kind, upheld, failure, why }, index) => (
        <Row
          key={`${file} ${test}`}
          icon={<Icon icon={upheld ? "close" : "dash"} tone={upheld ? "bad" : "quiet"} />}
        >
          <Fold title={test}>
            <Block text={failure} />
          </Fold>
          <p class="quiet small">
            {upheld ? "Counter-example" : "Dismissed"}: {counterWords[kind]}
          </p>
          {why && (
            <p class="quiet small">
              Ruling: <Words text={why} />
            </p>
          )}
          <OpenCounterExample verdict={verdict} index={index} />
        </Row>
      ))}
    </>
  );
}

export function OpenCounterExample({ verdict, index }: { verdict: Verdict; index: number }) {
  const { commit, contract, challenge } = verdict;
  return (
    <p class="small">
      <Action onClick={() => send({ type: "showCounterExample", verdict: { commit, contract }, index })}>
        Open {challenge?.counterExamples[index]?.file}
      </Action>
    </p>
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
        <Row key={`${check} ${test}`} icon={<Icon icon="beaker" tone="quiet" label="Test" />}>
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

interface CheckProps {
  verdict: VerdictReference;
  check: CheckResult;
}

export function CheckRow({ verdict: { commit, contract }, check: result }: CheckProps) {
  const { id, tests, failures, log, output, screenshots = [] } = result;
  const check = { commit, contract, id };
  // The check's own summary would name the failures a second time.
  const summary =
    tests?.failed && failures.length > 0 ? `${tests.failed} failed, ${tests.passed} passed` : result.summary;
  return (
    <Row icon={<Icon {...looks[result.outcome]} />}>
      <code>{result.command}</code>
      <p class="spread small">
        <span class="quiet">
          <Words text={summary} />
        </span>
        <span class="links">
          {screenshots.length > 0 && (
            <Action onClick={() => send({ type: "showScreenshots", check })}>Screenshots</Action>
          )}
          {(log || output) && <Action onClick={() => send({ type: "showLog", check })}>Log</Action>}
        </span>
      </p>
      {failures.map(({ test, message, file, line }, index) => (
        <div key={`${index} ${test}`} class="failure">
          <Fold title={test}>
            <Block text={message} />
          </Fold>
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
