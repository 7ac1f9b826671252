import { expect, test } from "vitest";
import { withCriterion } from "../../src/contract/revise.ts";
import { failureReport, lacksWitness, previewReport } from "../../src/verifier/feedback.ts";
import { withFollowUps } from "../../src/verifier/pipeline.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { checkResult, passingVerdict } from "./evaluator/fixtures.ts";
import { scenario } from "./scenario.ts";

const greenSum = { ...brokenSum, ...fixedSum };
const sum = fixedSum["sum.js"];

test("a formatter that fails in front of the tests is reported by its own words, with no test's name", async () => {
  const project = await scenario(
    { ...greenSum, "format.sh": "if grep -q ' $' sum.js; then echo 'sum.js: trailing space'; exit 1; fi" },
    { check: { run: "sh format.sh && node --test" } },
  );
  const verdict = await project.verify({ "sum.js": `${sum} \n` });
  expect(verdict.checks).toMatchObject([{ outcome: "fail", failures: [] }]);
  expect(failureReport(verdict)).toMatch(
    /^Check test .* failed: It exited with 1 before any test had a result.\nThe end of its output:\nsum.js: trailing space\n/,
  );
});

test("tests that did not run stand behind the cause", () => {
  const unrun = [1, 2, 3, 4].map((n) => ({ test: `other ${n}`, change: "not_run" as const, message: "" }));
  const reportOf = (failures) =>
    failureReport({
      ...passingVerdict(),
      checks: [checkResult({ outcome: "fail", output: "Crash", failures })],
    });

  expect(reportOf(unrun)).toMatch(/Crash\n- other 1.*other 3 \(not run\)\n- and others that did not run/s);
  expect(reportOf([{ test: "a.js", change: "new", message: "SyntaxError" }, ...unrun])).toMatch(
    /SyntaxError\n- and others that did not run\n.*\nCrash/,
  );
});

test("a change to a comment is not asked for a test, as a follow-up either, and one to the code is", async () => {
  const project = await scenario(greenSum);
  const comment = await project.verify({ "sum.js": `// Adds.\n${sum}` });
  const code = await project.verify({ "sum.js": sum.replace("a + b", "b + a") });
  expect([comment, code].map(lacksWitness)).toEqual([false, true]);
  expect(previewReport(code)).toMatch(/^test \(pass\): 2 tests passed.\nNo test fails without your change/);

  const contract = withCriterion(project.bench.contract, "Say why", code.commit);
  const whole = await project.verify({ "sum.js": `// Why.\n${sum.replace("a + b", "b + a")}` }, { contract });
  const input = {
    ...project.bench,
    contract,
    base: project.base,
    commit: whole.commit,
    accepted: [],
    inRun: true,
  };
  expect([whole, await withFollowUps(input, whole)].map(lacksWitness)).toEqual([true, false]);
});
