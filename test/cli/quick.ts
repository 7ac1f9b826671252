import { scenario } from "../support/cli.ts";
import { brokenSum } from "../support/repository.ts";

/** `brokenSum` with a check that starts no test runner, for stories that are not about single tests. */
export const quickSum = {
  "sum.js": brokenSum["sum.js"],
  "check.sh": "echo Checking; grep -F 'a + b' sum.js\n",
  ".assay/config.yaml": "checks:\n  test: sh check.sh\n",
};

/** `brokenSum` with its one test file as the check: one process, where `npm test` takes three. */
export const testedSum = {
  ...brokenSum,
  "package.json": '{ "type": "module" }',
  ".assay/config.yaml": "checks: { test: node test/sum.test.js }\n",
};

/** `quickSum`, with more lines in its config. */
export const quickSumWith = (lines: string) => ({
  ...quickSum,
  ".assay/config.yaml": quickSum[".assay/config.yaml"] + lines,
});

export const quickScenario: typeof scenario = (script) => scenario({ files: quickSum, ...script });
