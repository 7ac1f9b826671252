import { testsOf } from "../../src/verifier/compare/comparison.ts";
import { measureReach } from "../../src/verifier/lines/reach.ts";
import type { CheckRun, Trial } from "../../src/verifier/running/check-run.ts";
import { withTrials } from "../../src/verifier/running/trial.ts";
import { testCheck } from "../support/contract.ts";
import { scenario } from "./scenario.ts";

type Terms = NonNullable<Parameters<typeof scenario>[1]>;

/** Measures the lines that end in a comment `@name`, and gives the test files of each by that name. */
export async function reachOf(
  run: string,
  project: Record<string, string>,
  terms: Terms = {},
  files?: string[],
) {
  const check = testCheck({ run });
  const { bench, base } = await scenario(project, { checks: [check], ...terms });
  const marks = Object.entries(project).flatMap(([path, text]) =>
    text.split("\n").flatMap((row, index) => {
      const name = /(?:\/\/|#) @(\w+)\r?$/.exec(row)?.[1];
      return name ? [{ name, path, line: index + 1 }] : [];
    }),
  );
  const sources = Object.entries(project)
    .map(([path, text]) => ({
      path,
      text,
      lines: marks.filter((mark) => mark.path === path).map(({ line }) => line),
    }))
    .filter(({ lines }) => lines.length > 0);
  const reach = await withTrials(bench, (trials) =>
    measureReach(bench, trials, { check, commit: base, sources, timeoutMs: check.timeoutMs, files }),
  );
  const lines = Object.fromEntries(marks.map(({ name, path, line }) => [name, reach(path, line)]));
  return { lines, isSeen: reach.isSeen, output: reach.run?.output };
}

export const overlayOf = (files: Record<string, string>) =>
  Object.entries(files).map(([path, text]) => ({ path, bytes: Buffer.from(text), mode: 0o644 }));

/** Runs each overlay as a mutant, one after the other, and gives the names of the tests that ran, by their status. */
export async function mutantsOf(
  run: string,
  project: Record<string, string>,
  mutants: (Partial<Trial> & { edit?: Record<string, string> })[],
  terms: Terms = {},
) {
  const check = testCheck({ run });
  const { bench, base: commit } = await scenario(project, { checks: [check], ...terms });
  const runs: (CheckRun & { results: string[] })[] = [];
  await withTrials(bench, async (trials) => {
    for (const { edit = {}, ...rest } of mutants) {
      const trial = {
        check,
        commit,
        label: "it",
        overlay: overlayOf(edit),
        isMutant: true,
        untilFailure: true,
      };
      const ran = await trials.run({ ...trial, ...rest });
      runs.push({ ...ran, results: testsOf(ran).map(({ name, status }) => `${name} ${status}`) });
    }
  });
  return runs;
}

const artifact = (group: string, name: string, version: string) =>
  `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
export const junitPom = `<project><modelVersion>4.0.0</modelVersion>${artifact("p", "p", "1")}
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies><dependency>${artifact("junit", "junit", "4.13.2")}</dependency></dependencies>
  <build><plugins><plugin>${artifact("org.apache.maven.plugins", "maven-surefire-plugin", "3.2.5")}</plugin></plugins></build></project>`;
