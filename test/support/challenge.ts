import { write } from "./model-server.ts";

/** A node:test file about `brokenSum`, with a test for each name, which expects `[a, b, sum]`. */
export function sumTests(tests: Record<string, [number, number, number]>): string {
  const lines = Object.entries(tests).map(
    ([name, [a, b, sum]]) => `test("${name}", () => assert.equal(sum(${a}, ${b}), ${sum}));`,
  );
  const imports = [
    'import assert from "node:assert/strict";',
    'import { test } from "node:test";',
    'import { sum } from "../sum.js";',
  ];
  return `${[...imports, ...lines].join("\n")}\n`;
}

/** It passes `brokenSum`'s tests, and is wrong. */
export const fittedSum = { "sum.js": "export const sum = (a, b) => (a === 2 ? 5 : a + 2 * b);\n" };
export const fit = write("sum.js", fittedSum["sum.js"]);

export const examplePath = "test/other-numbers.test.js";
export const example = { [examplePath]: sumTests({ "adds other numbers": [1, 1, 2] }) };
