import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Check } from "../../contract/contract.ts";
import { checksOn } from "../../contract/detect.ts";
import { readProfile } from "../../contract/profiles.ts";
import type { Refusal } from "../../model/account.ts";
import { changedFiles, treeOf } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import { clip, counted, oneLine } from "../../platform/text.ts";
import { gapFields, gapsOf, noteGap } from "../../protocol/gaps.ts";
import {
  type CounterExample,
  type TestFile,
  testFileSchema,
  type Verdict,
  type Witness,
} from "../../protocol/verdict.ts";
import { changesOnlyComments } from "../change/comments.ts";
import { isSourcePath, isTestPath } from "../change/paths.ts";
import { readCached, writeCached } from "../checkout/slot.ts";
import { isOfKind } from "../compare/findings.ts";
import type { Judge } from "../evaluator/call.ts";
import type { EvaluationInput } from "../evaluator/input.ts";
import { buildPrompt } from "../evaluator/prompt.ts";
import { withTrials } from "../running/trial.ts";
import type { VerifyInput } from "../verify.ts";
import {
  type Challenger,
  type Ending,
  maxBytes,
  maxRequests,
  type Written,
  writeTests,
} from "./challenger.ts";
import { type Challenges, isSameTest, merged, refuted, standing, withChallenge } from "./counter-examples.ts";
import { type Briefing, briefingText, gatherMaterial, systemPrompt } from "./prompt.ts";
import { failureText, maxFailureChars, maxListed, type Range, read, type Tried, tryTests } from "./trials.ts";

type Challenged = VerifyInput & { challenges?: Challenges | null };

interface Hearing {
  /** What the evaluator would be told as things stand. The Challenger gets only a part of it. */
  input: EvaluationInput;
  judge: Judge;
  challenger: Challenger;
}

/** The verdict with what the Challenger's tests show, or with a gap. A Refusal means that the run has to stop. */
export async function challenge(
  candidate: Challenged,
  verdict: Verdict,
  hearing: Hearing,
): Promise<Verdict | Refusal> {
  const { repository, contract, commit, accepted, challenges: earlier = null } = candidate;
  if (contract.changes === "none") return verdict;
  if (earlier) {
    if (earlier.commit === commit) return withWitnesses(verdict, earlier.witnesses);
    const since = await changedFiles(repository, earlier.commit, commit);
    // Its tests may read any file but other tests and documents.
    const inputs = since.filter(({ path }) => !isTestPath(path) && !path.endsWith(".md"));
    const isAsTried =
      inputs.length === 0 ||
      (inputs.every(({ path }) => isSourcePath(path)) &&
        (await changesOnlyComments(repository, { base: earlier.commit, commit }, inputs)));
    if (isAsTried) return withWitnesses(verdict, earlier.witnesses);
    if (!since.some(({ path }) => isSourcePath(path))) return verdict;
  }
  const known = await checksOn(repository, commit, contract);
  const checks = known.filter((check) => reportsTests(check, verdict));
  const kept = await keptTests(candidate, verdict);
  const isSpent = hearing.challenger.isSpent && !kept.files;
  const barred = isSpent ? "it has run twice in this revision" : whyBarred(verdict, checks, hearing);
  if (barred) return withGaps(verdict, [`The Challenger did not try this change: ${barred}.`]);

  return onRange(candidate, known, async (range) => {
    if (kept.files)
      range.onProgress("Trying the tests that the Challenger has written against this change before");
    const written: Written = kept.files
      ? { files: kept.files, refused: [], end: { kind: "handed_in" } }
      : await askForTests(range, { checks, verdict, earlier, ...hearing });
    const { files, end } = written;
    if (end.kind === "refusal" && (end.limit === "held" || hearing.challenger.waitsForBudget)) return end;
    if (files.length > 0) writeCached(kept.path, files);
    const tried = await tryTests(range, checks, files);
    if (tried.counterExamples.length === 0) rmSync(kept.path, { force: true });
    const noted = withGaps(verdict, shortfalls(written, tried, earlier !== null));
    if (tried.tests === 0) return noted;
    const found = merged(verdict.challenge, { ...tried, tests: (earlier?.tests ?? 0) + tried.tests });
    return withWitnesses(withChallenge(noted, found, accepted), tried.witnesses);
  });
}

function whyBarred(
  { change, sameCodeAs, criteria }: Verdict,
  checks: Check[],
  { input, judge, challenger }: Hearing,
): string | undefined {
  if (!change?.sourceFiles) return "no source file changed";
  if (sameCodeAs === "base") return "only comments changed";
  // Its tests from before a follow-up are gone, and may have been a criterion's only proof.
  const asked = input.contract.criteria;
  const isSettled = asked
    .filter(({ since }) => since !== asked.at(-1)?.since)
    .every(({ id, human }) => human || criteria.some((each) => each.id === id && each.state === "proven"));
  if (sameCodeAs === "completed" && isSettled) return "its code is as it was before the follow-up";
  if (checks.length === 0) return "no check reports its tests";
  return judge.redact
    ? "the setting redact keeps the project's files from the judge model"
    : challenger.barred;
}

function reportsTests({ id, kind, hidden, render }: Check, { checks }: Verdict): boolean {
  const result = checks.find((each) => each.id === id);
  return kind === "test" && hidden === null && !render && result?.outcome === "pass" && result.tests !== null;
}

function onRange<T>(candidate: Challenged, checks: Check[], work: (range: Range) => Promise<T>): Promise<T> {
  const bench = { ...candidate, contract: { ...candidate.contract, checks } };
  return withTrials(bench, (trials) => work({ ...bench, trials }));
}

/**
 * A model never writes the same tests twice, so they are kept until they have been tried, and for good if one fails.
 * Neither a kill nor asking again loses a counter-example, and whoever accepts one gets the test that they saw.
 */
async function keptTests(
  { repository, base, commit, accepted, inRun, freshSince, challenges }: Challenged,
  { contract }: Verdict,
): Promise<{ path: string; files: TestFile[] | null }> {
  const trees = await Promise.all([base, commit].map((each) => treeOf(repository, each)));
  const key = digest(["challenge", trees, contract, challenges?.tests ?? 0]);
  const path = join(repository.cacheDir, "results", `${key}.json`);
  const isAnswer = !inRun && accepted.some((id) => isOfKind(id, "counter-example"));
  const isWanted = freshSince === undefined || isAnswer;
  return { path, files: isWanted ? readCached(path, z.array(testFileSchema)) : null };
}

/** The most that counter-examples add to the evaluator's prompt, with their names and the rules for them. */
const exampleChars = maxBytes.all + maxListed * maxFailureChars + 3000;

async function askForTests(
  range: Range,
  {
    checks,
    verdict,
    earlier,
    input,
    judge,
    challenger,
  }: Hearing & Pick<Briefing, "checks" | "verdict" | "earlier">,
): Promise<Written> {
  const { repository, base } = range;
  range.onProgress("The Challenger is writing tests against the change");
  const { contract, intent, ownerWords } = input;
  const material = await gatherMaterial(repository, range);
  const briefing = { contract, intent, ownerWords, verdict, checks, earlier, ...material };
  const { system, text } = buildPrompt(input, 1);
  return writeTests(range, challenger, {
    system: systemPrompt(await readProfile(repository, base, "challenger")),
    prompt: briefingText(briefing, challenger.model.contextWindow),
    checks,
    taken: earlier?.files?.map(({ path }) => path) ?? [],
    reservedTokens: Math.ceil((system.length + text.length + exampleChars) / 3),
    timeoutMs: judge.timeoutMs,
  });
}

const dropWords: Record<Tried["dropped"][number]["why"], string> = {
  unloaded: "does not load on the change",
  unseen: "has no test that a check runs",
  cut: "did not run to its end",
  flaky: "has a test whose result does not repeat",
};

function shortfalls(
  { end, files, refused }: Written,
  { dropped, unlisted }: Tried,
  isAgain: boolean,
): string[] {
  const cause = causeOf(end);
  const ending =
    files.length === 0
      ? [`The Challenger added no ${isAgain ? "further " : ""}test${cause ? `: ${cause}` : "."}`]
      : cause
        ? [`The Challenger stopped early: ${cause}`]
        : [];
  return [
    ...ending,
    ...refused.map((clause) => `The Challenger's ${clause}, and was not tried.`),
    ...(unlisted > 0
      ? [
          `The change also fails ${counted(unlisted, "more test")} of the Challenger's, on which nobody has ruled.`,
        ]
      : []),
    ...dropped.map(
      ({ path, why }) => `The Challenger's ${clip(path, 200)} ${dropWords[why]}, and that shows nothing.`,
    ),
  ];
}

function causeOf(end: Ending): string | null {
  switch (end.kind) {
    case "handed_in":
    case "replied":
      return null;
    case "looped":
      return "it kept making the same call.";
    case "exhausted":
      return `it used its ${maxRequests} requests.`;
    case "aborted":
      return "it ran out of time.";
    case "unprepared":
      return `its copy of the project could not be used. ${clip(oneLine(end.cause), 300)}`;
    case "refusal":
      return `the limit on ${end.limit.replace("_", " ")} leaves it no more, after the evaluator's share.`;
    case "failure":
      return `its request failed. ${clip(oneLine(end.message), 300)}`;
  }
}

function withGaps(verdict: Verdict, texts: string[]): Verdict {
  return { ...verdict, ...gapFields([...gapsOf(verdict), ...texts.map(noteGap)]) };
}

function withWitnesses(verdict: Verdict, added: Witness[]): Verdict {
  const isSame = (one: Witness) => (other: Witness) => one.check === other.check && one.test === other.test;
  const news = added.filter((witness) => !verdict.witnesses.some(isSame(witness)));
  const { witnessCount, fixedCount } = verdict;
  return {
    ...verdict,
    witnesses: [...verdict.witnesses, ...news],
    witnessCount: witnessCount === undefined ? undefined : witnessCount + news.length,
    fixedCount: fixedCount === undefined ? undefined : fixedCount + news.length,
  };
}

/**
 * Holds a later candidate to the tests that were not dismissed, in Assay's own copies, whatever the commit has in
 * their place. An upheld one that does not pass fails its check.
 */
export async function holdToEarlier(
  candidate: VerifyInput,
  challenges: Challenges,
  verdict: Verdict,
): Promise<Verdict> {
  const { repository, contract, commit, accepted } = candidate;
  const { tests, counterExamples, files = [] } = challenges;
  const checks = await checksOn(repository, commit, contract);
  const failing = await onRange(candidate, checks, async (range) => {
    const found: CounterExample[] = [];
    for (const file of files) {
      const own = counterExamples.filter((each) => each.upheld && each.file === file.path);
      const check = checks.find(({ id }) => id === own[0]?.check);
      if (own.length === 0) continue;
      const side = check && ({ check, on: "commit", timeoutMs: check.timeoutMs, isKept: true } as const);
      const reading = side && (await read(range, [file], side)).get(file);
      for (const example of own) {
        const results =
          reading?.state === "ran"
            ? reading.tests.filter(({ name }) => clip(name, 300) === example.test)
            : [];
        if (results.length > 0 && results.every(({ status }) => status === "passed")) continue;
        const message = results.find(({ message }) => message)?.message;
        const unrun = `It did not run.${reading && "output" in reading ? `\n${reading.output}` : ""}`;
        found.push({ ...example, failure: failureText(message ?? unrun) });
      }
    }
    return found;
  });

  const shown = [...counterExamples.filter(({ upheld }) => !upheld), ...failing];
  const mended = standing(challenges).filter((example) => !failing.some(isSameTest(example)));
  const held = withChallenge(
    withOrigins(verdict, mended),
    {
      tests,
      counterExamples: shown,
      files: files.filter(({ path }) => shown.some(({ file }) => file === path)),
      ...(mended.length > 0 && { mended: mended.map(({ test }) => test) }),
    },
    accepted,
  );
  return failedBy(held, standing(held.challenge));
}

/** A kept test looks like one that came with the change, and is not. */
function withOrigins(verdict: Verdict, kept: CounterExample[]): Verdict {
  const isKept = ({ origin, test, check }: Witness) =>
    origin === "change" &&
    kept.some((each) => each.kind === "unmet" && each.test === test && each.check === check);
  const witnesses = verdict.witnesses.map(
    (witness): Witness => (isKept(witness) ? { ...witness, origin: "challenger" } : witness),
  );
  const hasOwn = (check: string) =>
    witnesses.some((each) => each.check === check && each.origin === "change");
  const gaps = gapsOf(verdict).filter((gap) => gap.kind !== "own-witnesses" || hasOwn(gap.check));
  return { ...verdict, witnesses, ...gapFields(gaps) };
}

function failedBy(verdict: Verdict, examples: CounterExample[]): Verdict {
  if (examples.length === 0) return verdict;
  const checks = verdict.checks.map((result) => {
    const failures = examples
      .filter(({ check }) => check === result.id)
      .map(({ test, file, failure }) => ({ test, file, change: "new" as const, message: failure }));
    const summary = `It does not pass ${counted(failures.length, "upheld test")} of the Challenger, in Assay's own copy.`;
    return failures.length === 0 ? result : { ...result, outcome: "fail" as const, summary, failures };
  });
  return { ...verdict, outcome: "fail", proven: false, checks, criteria: refuted(verdict.criteria) };
}
