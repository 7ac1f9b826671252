// `assay verify` beside one plain run of the same tests, when the base is cached and no guarded file has changed.
// Usage: npm run bench -- verify [SECONDS], which is how long the suite takes.
import { brokenSum, fixedSum, testRepository } from "../test/support/repository.ts";
import { assay, measure } from "./support/command.ts";
import { isolated, median, repeat, report } from "./support/figures.ts";

const suiteSeconds = Number(process.argv[2] ?? 5);
const testCount = 100;
const rounds = 3;

/** Its tests wait instead of working, so that a busy machine does not lengthen the baseline. */
const suite = `import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { sum } from "../sum.js";

for (let n = 1; n <= ${testCount}; n++)
  test(\`adds \${n}\`, async () => assert.equal(sum(await setTimeout(${(suiteSeconds * 1000) / testCount}, n), 1), n + 1));
`;

await isolated(async () => {
  const { root, base, write } = testRepository({ ...brokenSum, "test/sum.test.js": suite });
  const [, ...warm] = await repeat(1 + rounds, async (round) => {
    write({ "sum.js": `${fixedSum["sum.js"]}// Change ${round}\n` });
    const verifyMs = (await measure(root, assay("verify", "--base", base))).ms;
    return { verifyMs, plainMs: (await measure(root, { file: "npm", args: ["test"] })).ms };
  });
  const plainMs = median(warm.map((times) => times.plainMs));
  const verifyMs = median(warm.map((times) => times.verifyMs));
  report({
    name: "assay verify",
    value: verifyMs,
    unit: "ms",
    beside: [{ name: "npm test", value: plainMs }],
    goals: [{ name: "1.2 times npm test", value: 1.2 * plainMs }],
  });
  report({ name: "Its fixed cost", value: verifyMs - plainMs, unit: "ms" });
  report({
    name: "The shortest suite for which the goal holds",
    value: (verifyMs - plainMs) / 0.2,
    unit: "ms",
  });
});
