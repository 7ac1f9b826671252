import * as z from "zod";
import { clip, oneLine } from "../../platform/text.ts";
import {
  type Challenge,
  type CounterExample,
  challengeSchema,
  type Evaluation,
  type Finding,
  type Verdict,
  witnessSchema,
} from "../../protocol/verdict.ts";
import { findingId } from "../compare/findings.ts";

// What becomes of a counter-example once it is found. All of it is pure, and a run's machine decides by it.

/** What the Challenger has found in one revision of a run. */
export const challengesSchema = challengeSchema.extend({
  /** The commit that it tried last, and the witnesses that hold for that one alone. */
  commit: z.string(),
  witnesses: z.array(witnessSchema),
});
export type Challenges = z.infer<typeof challengesSchema>;

/** The evaluator has yet to rule on these. Their order gives them their labels. */
export function unjudged(challenge: Challenge | null | undefined): CounterExample[] {
  return challenge?.counterExamples.filter(({ upheld, why }) => upheld && why === undefined) ?? [];
}

/** Ruled on, and not dismissed. */
export function standing(challenge: Challenge | null | undefined): CounterExample[] {
  return challenge?.counterExamples.filter(({ upheld, why }) => upheld && why !== undefined) ?? [];
}

export function sourceOf(challenge: Challenge | null | undefined, { file }: CounterExample): string {
  return challenge?.files?.find(({ path }) => path === file)?.text ?? "";
}

export const isSameTest = (one: Pick<CounterExample, "file" | "test">) => (other: typeof one) =>
  one.file === other.file && one.test === other.test;

const kindWords: Record<CounterExample["kind"], string> = {
  regression: "passes on the base and fails on the change",
  unmet: "fails on the base and on the change",
};

export function describeExample({ test, file, kind }: CounterExample): string {
  return `\`${oneLine(test)}\` in ${oneLine(file)} ${kindWords[kind]}`;
}

/** Its id covers the test's source, so accepting it accepts no other test of that name. */
export function findingFor(challenge: Challenge, example: CounterExample): Finding {
  const { file, test, failure, why } = example;
  const source = sourceOf(challenge, example);
  return {
    id: findingId("counter-example", [file, test, source]),
    kind: "counter-example",
    severity: "review",
    message: `The Challenger's test ${describeExample(example)}.${why ? ` ${why}` : ""}`,
    file,
    tests: { names: [test], count: 1 },
    detail: `${source.trimEnd()}\n\nIt fails with:\n${failure}`,
  };
}

/** The Owner's decision beats the evaluator's, before it or after. */
export function withSetAside<Found extends Challenge>(challenge: Found, accepted: string[]): Found {
  const counterExamples = challenge.counterExamples.map((example) =>
    accepted.includes(findingFor(challenge, example).id)
      ? { ...example, upheld: false, why: "It was set aside in review." }
      : example,
  );
  return { ...challenge, counterExamples };
}

/** The verdict with `challenge`, and a finding for each test that the Owner has set aside. */
export function withChallenge(verdict: Verdict, challenge: Challenge, accepted: string[]): Verdict {
  const settled = challenge.counterExamples
    .map((example) => findingFor(challenge, { ...example, why: undefined }))
    .filter(({ id }) => accepted.includes(id) && !verdict.findings.some((found) => found.id === id))
    .map((found): Finding => ({ ...found, severity: "accepted" }));
  return {
    ...verdict,
    challenge: withSetAside(challenge, accepted),
    findings: [...verdict.findings, ...settled],
  };
}

/** The verdict after the evaluator's rulings. Each test that it did not dismiss is a finding. */
export function withRulings(verdict: Verdict, { challenges = [] }: Evaluation): Verdict {
  const open = unjudged(verdict.challenge);
  if (!verdict.challenge || open.length === 0) return verdict;
  const counterExamples = verdict.challenge.counterExamples.map((example) => ({
    ...example,
    ...(open.includes(example) && challenges.find(isSameTest(example))),
  }));
  const challenge = { ...verdict.challenge, counterExamples };
  const findings = counterExamples
    .filter((example) => example.upheld && open.some(isSameTest(example)))
    .map((example) => findingFor(challenge, example));
  // An evaluation that was unavailable has left findings for them all.
  const outdated = open.map((example) => findingFor(challenge, example).id);
  return {
    ...verdict,
    challenge,
    criteria: standing(challenge).length > 0 ? refuted(verdict.criteria) : verdict.criteria,
    proven: verdict.proven && !counterExamples.some(({ upheld }) => upheld),
    findings: [...verdict.findings.filter(({ id }) => !outdated.includes(id)), ...findings],
  };
}

/** An upheld test names no criterion, so none is shown to be met while it fails. */
export function refuted(criteria: Verdict["criteria"]): Verdict["criteria"] {
  return criteria.map((each) => (each.state === "human" ? each : { ...each, state: "unproven" }));
}

/** Adds what a verdict shows to what was known. A test that passes by now is in no verdict, and still stands. */
export function merged(earlier: Challenge | null, latest: Challenge): Challenge {
  const older = earlier?.counterExamples.filter((each) => !latest.counterExamples.some(isSameTest(each)));
  const files = [...(earlier?.files ?? []), ...(latest.files ?? [])];
  return {
    tests: latest.tests,
    ...(earlier?.mended && { mended: earlier.mended }),
    counterExamples: [...(older ?? []), ...latest.counterExamples],
    files: [...new Map(files.map((file) => [file.path, file])).values()],
  };
}

/** The files that can join the project as they are, because every test in them has to pass. */
export function filesToKeep(challenge: Challenge | null): NonNullable<Challenge["files"]> {
  return (challenge?.files ?? []).filter(({ path, failsOtherwise }) => {
    const own = challenge?.counterExamples.filter(({ file }) => file === path) ?? [];
    return !failsOtherwise && own.every((example) => standing(challenge).includes(example));
  });
}

/** Those of the standing tests that fail in a verdict, or whose file no longer loads. */
export function stillFailing(challenge: Challenge | null, { checks }: Verdict): CounterExample[] {
  const failures = checks.flatMap(({ failures }) => failures);
  return standing(challenge).filter((example) =>
    failures.some(
      ({ test, file = example.file }) => file === example.file && [example.test, file].includes(test),
    ),
  );
}

export function requirementOf({ test }: Pick<CounterExample, "test">): string {
  return `The Challenger's test \`${clip(oneLine(test), 200)}\` must pass.`;
}
