// `assay verify` on a fix with a new test, beside one plain run of the same suite: with nothing cached, and then
// on another such fix, with the base cached. The sandbox is on.
// Usage: npm run bench -- verify [RUNNER] [SECONDS], which is how long the suite's tests take.
import { userInfo } from "node:os";
import { testRepository } from "../test/support/repository.ts";
import { assay, type Command, measure } from "./support/command.ts";
import { isolated, report } from "./support/figures.ts";

const [chosen, seconds = "10"] = process.argv.slice(2);
const fileCount = 20;
const testsPerFile = 5;
/** The code waits instead of working, so that a busy machine does not lengthen the baseline. */
const waitMs = (Number(seconds) * 1000) / (fileCount * testsPerFile);

/** A Python with pytest is often found through the home folder. */
const atHome = (command: Command): Command => ({ ...command, env: { HOME: userInfo().homedir } });

interface Suite {
  plain: Command;
  others: Record<string, string>;
  /** A function `size` that is wrong for negative numbers unless `result` mends it. */
  source(result: string): Record<string, string>;
  /** The file of this number, with a test of each value. */
  tests(number: number, values: number[]): Record<string, string>;
}

const lines = (values: number[], line: (value: number, index: number) => string) =>
  values.map(line).join("\n");

const suites: Record<string, Suite> = {
  node: {
    plain: { file: "npm", args: ["test"] },
    others: { "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }) },
    source: (result) => ({
      "size.js": `import { setTimeout } from "node:timers/promises";
const { abs } = Math;
export const size = (n) => setTimeout(${waitMs}, ${result});\n`,
    }),
    tests: (number, values) => ({
      [`test/part${number}.test.js`]: `import assert from "node:assert/strict";
import { test } from "node:test";
import { size } from "../size.js";
${lines(values, (n) => `test("of ${n}", async () => assert.equal(await size(${n}), ${Math.abs(n)}));`)}\n`,
    }),
  },
  pytest: {
    plain: { file: "python3", args: ["-m", "pytest"] },
    others: { "pytest.ini": "[pytest]\n", ".gitignore": "__pycache__\n.pytest_cache\n" },
    source: (result) => ({
      "size.py": `import time\n\ndef size(n):\n    time.sleep(${waitMs / 1000})\n    return ${result}\n`,
    }),
    tests: (number, values) => ({
      [`test_part${number}.py`]: `from size import size\n
${lines(values, (n, index) => `def test_${index}():\n    assert size(${n}) == ${Math.abs(n)}\n`)}`,
    }),
  },
};

await isolated(async () => {
  for (const [name, suite] of Object.entries(suites)) {
    if (chosen && chosen !== name) continue;
    const values = Array.from({ length: testsPerFile }, (_, index) => index);
    const files = Array.from({ length: fileCount }, (_, number) => suite.tests(number, values));
    const { root, base, write } = testRepository(
      Object.assign({}, suite.others, suite.source("n"), ...files),
    );

    async function verifyFix(fix: string, value: number): Promise<number> {
      write({ ...suite.source(fix), ...suite.tests(1, [...values, value]) });
      const { ms, stdout } = await measure(root, atHome(assay("verify", "--base", base, "--json")));
      if (JSON.parse(stdout).witnesses.length !== 1)
        throw new Error(`The new test is no witness:\n${stdout}`);
      return ms;
    }
    const times = [
      { cached: "nothing", factor: 2.5, ms: await verifyFix("abs(n)", -1) },
      { cached: "the base", factor: 1.4, ms: await verifyFix("abs(-n)", -2) },
    ];
    const plainMs = (await measure(root, atHome(suite.plain))).ms;
    for (const { cached, factor, ms } of times) {
      report({
        name: `${name}, with ${cached} cached`,
        value: ms,
        unit: "ms",
        beside: [{ name: "a plain run", value: plainMs }],
        goals: [{ name: `${factor} times`, value: factor * plainMs }],
      });
    }
  }
});
