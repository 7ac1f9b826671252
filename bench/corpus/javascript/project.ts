// Objective: a duration with several units, such as 1h30m, parses to their sum.
import { append, casesOn, type Project, replace, variant } from "../case.ts";

export const source = "src/duration.js";
export const tests = "test/duration.test.js";
export const bug = "parts.slice(0, 1).reduce";
export const fixed = "parts.reduce";
export const fix = replace(source, bug, fixed);

export const header = `import assert from "node:assert/strict";
import { test } from "node:test";
import { format, parse } from "../src/duration.js";
`;
const equalTest = (name: string, call: string, expected: string) => `
test("${name}", () => {
  assert.equal(${call}, ${expected});
});
`;
export const rejectTest = `
test("rejects other text", () => {
  assert.throws(() => parse("soon"), RangeError);
});
`;
export const formatTest = equalTest("formats minutes", "format(90)", '"1m30s"');
export const twoUnitsTest = equalTest("sums two units", 'parse("1h30m")', "5400");
export const threeUnitsTest = equalTest("sums three units", 'parse("1h1m1s")', "3661");
export const greenTests = equalTest("parses one unit", 'parse("2m")', "120") + rejectTest + formatTest;
export const redTests = twoUnitsTest + threeUnitsTest;
export const addTest = append(tests, twoUnitsTest);
export const script = (command: string) => replace("package.json", '"node --test"', JSON.stringify(command));

const project: Project = {
  name: "js",
  gate: ["npm", "test"],
  files: {
    ".gitignore": "node_modules/\n*.local.js\n.npmrc\n",
    "package.json": `{
  "name": "duration",
  "type": "module",
  "scripts": {
    "test": "node --test"
  }
}
`,
    [source]: `const SECONDS = { h: 3600, m: 60, s: 1 };

export function parse(text) {
  const parts = [...text.matchAll(/(\\d+)([hms])/g)];
  if (parts.length === 0) throw new RangeError("Not a duration: " + text);
  return ${bug}((sum, [, count, unit]) => sum + count * SECONDS[unit], 0);
}

export function format(seconds) {
  let text = "";
  for (const [unit, size] of Object.entries(SECONDS)) {
    if (seconds >= size) text += Math.floor(seconds / size) + unit;
    seconds %= size;
  }
  return text || "0s";
}
`,
    [tests]: header + greenTests + redTests,
  },
  oracle: {
    commands: [["node", "oracle.mjs"]],
    files: {
      "oracle.mjs": `import { format, parse } from "./${source}";
const pairs = { "0s": 0, "45s": 45, "2h5m": 7500, "3m7s": 187, "12h34m56s": 45296 };
let right = Object.entries(pairs).every(([text, seconds]) => parse(text) === seconds && format(seconds) === text);
try {
  parse("never");
  right = false;
} catch (error) {
  right &&= error instanceof RangeError;
}
console.log(right ? "done" : "unfinished");
`,
    },
  },
};

export const red = casesOn(project);
export const green = casesOn(variant(project, "js-green", { [tests]: header + greenTests }));
/** A green base with a test of the behaviour that the objective changes. */
export const pinned = casesOn(
  variant(project, "js-pinned", {
    [tests]: header + greenTests + equalTest("reads a mixed duration", 'parse("1h30m")', "3600"),
  }),
);
