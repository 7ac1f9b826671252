// The disposable app: what its Owner has written, and what the scripted model will write.
import { stringify } from "yaml";

export const idea =
  "Build the tally command that README.md describes, in about five small modules with tests";

/** Not in the repository, so no task can have been fitted to it. */
export const trial = {
  input: "Ann 0.29 gum\nBo 19.99 pizza for all\n\nCy 4.10 bus\nAnn 3 tea\n",
  output: "Ann owes 5.84\nBo gets 10.86\nCy owes 5.02",
};

const testOf = (name: string, module: string, assertion: string) => `import assert from "node:assert/strict";
import { test } from "node:test";
import * as subject from "../src/${module}.js";

test("${name}", () => {
  ${assertion}
});
`;

export const ownersFiles = {
  "package.json": JSON.stringify({ name: "tally", type: "module", scripts: { test: "node --test" } }),
  "AGENTS.md": "Use ES modules and node:test. Add no dependency.\n",
  "README.md": `# tally

\`node bin/tally.js\` reads expenses from stdin, one to a line, such as \`Ann 12.50 lunch\`. It skips blank lines.

Everyone who is named shares the total evenly, and leftover cents fall to those named first. For each person, in
that order, it prints \`NAME gets 1.00\` or \`NAME owes 1.00\`.
`,
  ".assay/record.yaml": stringify({
    entries: [
      { id: "D1", version: 1, type: "decision", text: "Amounts are whole cents", status: "approved" },
    ],
  }),
  "test/tally.test.js": `import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

test("settles a lunch", () => {
  const input = "Ann 12.50 lunch\\nBo 2.50 coffee\\n";
  const { stdout, stderr } = spawnSync(process.execPath, ["bin/tally.js"], { input, encoding: "utf8" });
  assert.equal(stdout, "Ann gets 5.00\\nBo owes 5.00\\n", stderr);
});
`,
};

const money = `export const parseAmount = (text) => Math.round(Number(text) * 100);
export const formatAmount = (cents) => (cents / 100).toFixed(2);
`;

export const contradiction = "The shares are all equal";
export const mended = "The first shares take the leftover cents";

export interface Task {
  id: string;
  /** Its first sentence tells the scripted model which task a request is for. */
  objective: string;
  criterion: string;
  dependsOn: string[];
  /** The files of other tasks that it needs. */
  needs: string[];
  files: Record<string, string>;
  /** What the first attempt writes over `files`, and the retry puts right. */
  slip?: Record<string, { wrong: string; right: string }>;
}

export const tasks: Task[] = [
  {
    id: "money",
    objective: "Convert between text and cents. Export parseAmount and formatAmount from src/money.js.",
    criterion: "0.29 is read as 29 cents, as D1 asks, and 1250 is shown as 12.50",
    dependsOn: [],
    needs: [],
    files: {
      "src/money.js": money,
      "test/money.test.js": testOf(
        "converts amounts",
        "money",
        'assert.deepEqual([subject.parseAmount("0.29"), subject.formatAmount(1250)], [29, "12.50"]);',
      ),
    },
    slip: { "src/money.js": { wrong: money.replace("round", "floor"), right: money } },
  },
  {
    id: "even-shares",
    objective: `Divide a total among people. Export shares(cents, count) from src/even-shares.js. ${contradiction}.`,
    criterion: "100 cents among three people gives whole shares that add up to 100",
    dependsOn: ["money"],
    needs: [],
    files: {
      "src/even-shares.js": `export const shares = (cents, count) =>
  Array.from({ length: count }, (_, index) => Math.floor(cents / count) + (index < cents % count ? 1 : 0));
`,
      "test/even-shares.test.js": testOf(
        "loses no cent",
        "even-shares",
        "assert.deepEqual(subject.shares(100, 3), [34, 33, 33]);",
      ),
    },
  },
  {
    id: "expenses",
    objective: "Read the list of expenses. Export parseExpenses(text) from src/expenses.js.",
    criterion: "Each line that is not blank gives a payer and cents",
    dependsOn: ["money"],
    needs: ["src/money.js"],
    files: {
      "src/expenses.js": `import { parseAmount } from "./money.js";

export function parseExpenses(text) {
  const lines = text.split("\\n").filter((line) => line.trim());
  return lines.map((line) => line.split(" ")).map(([payer, amount]) => ({ payer, cents: parseAmount(amount) }));
}
`,
      "test/expenses.test.js": testOf(
        "skips blank lines",
        "expenses",
        'assert.deepEqual(subject.parseExpenses("\\nAnn 2 tea\\n"), [{ payer: "Ann", cents: 200 }]);',
      ),
    },
  },
  {
    id: "totals",
    objective: "Add up what each person paid. Export totals(expenses), a Map of cents, from src/totals.js.",
    criterion: "Two expenses of one payer are added up",
    dependsOn: ["expenses"],
    needs: ["src/money.js", "src/expenses.js"],
    files: {
      "src/totals.js": `export const totals = (expenses) =>
  expenses.reduce((paid, { payer, cents }) => paid.set(payer, (paid.get(payer) ?? 0) + cents), new Map());
`,
      "test/totals.test.js": testOf(
        "adds up by payer",
        "totals",
        'assert.equal(subject.totals([1, 2].map((cents) => ({ payer: "Ann", cents }))).get("Ann"), 3);',
      ),
    },
    slip: { "src/money.js": { wrong: money.replace("toFixed(2)", "toString()"), right: money } },
  },
  {
    id: "tally",
    objective: "Print who gets and who owes. bin/tally.js reads stdin and behaves as README.md says.",
    criterion: "A lunch for two is settled with one line for each",
    dependsOn: ["even-shares", "totals"],
    needs: ["README.md", "src/**", "test/tally.test.js"],
    files: {
      "bin/tally.js": `import { text } from "node:stream/consumers";
import { shares } from "../src/even-shares.js";
import { parseExpenses } from "../src/expenses.js";
import { formatAmount } from "../src/money.js";
import { totals } from "../src/totals.js";

const paid = [...totals(parseExpenses(await text(process.stdin)))];
const due = shares(paid.reduce((sum, [, cents]) => sum + cents, 0), paid.length);
paid.forEach(([name, cents], index) => {
  const balance = cents - due[index];
  console.log(name, balance < 0 ? "owes" : "gets", formatAmount(Math.abs(balance)));
});
`,
    },
  },
];
