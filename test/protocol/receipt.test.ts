import { expect, test } from "vitest";
import { fitted } from "../../src/protocol/columns.ts";
import { gapFields, noteGap } from "../../src/protocol/gaps.ts";
import { markdown } from "../../src/protocol/markdown.ts";
import { criterionLine, evidenceLines, fullReceipt, plainText, receipt } from "../../src/protocol/receipt.ts";
import type { CheckResult, Finding, Verdict } from "../../src/protocol/verdict.ts";

function checkOf(fields: Partial<CheckResult>): CheckResult {
  const nothing = { summary: "", coverage: "", tests: null, failures: [], output: "", log: null };
  return { id: "test", command: "npm test", outcome: "pass", ...nothing, ...fields };
}

function verdictOf(check: Partial<CheckResult>, fields: Partial<Verdict> = {}): Verdict {
  return {
    version: 1,
    outcome: "pass",
    proven: false,
    base: "a".repeat(40),
    commit: "b".repeat(40),
    contract: "",
    criteria: [],
    checks: [checkOf(check)],
    witnesses: [],
    findings: [],
    gaps: [],
    sandboxed: false,
    timing: { totalMs: 0, commandMs: 0 },
    ...fields,
  };
}

const receiptOf = (check: Partial<CheckResult>, fields?: Partial<Verdict>) =>
  plainText(receipt(verdictOf(check, fields)));
const times = (text: string, part: string) => text.split(part).length - 1;

test("a pass with no witness says that it is not proven", () => {
  expect(receiptOf({})).toMatch(/^Verdict: pass, not proven \(aaaaaaa\.\.bbbbbbb\)/);
});

test("a few witnesses are named with where they came from, and the rest are counted", () => {
  const witnesses = [..."abcdefg"].map((name) => ({ check: "test", test: name, origin: "change" as const }));

  expect(receiptOf({}, { witnesses, witnessCount: 30 })).toContain(
    "`a` and 29 more failed before and pass now (they came with the change)",
  );
  const verdict = verdictOf({}, { witnesses, witnessCount: 30 });
  expect(plainText(fullReceipt(verdict))).toMatch(/`g` failed before and passes now.*\n\s*and 23 more tests/);
  expect(plainText(evidenceLines(verdict))).toContain("and 25 more tests");
});

test("a test that two checks run is counted once", () => {
  const witnesses = ["test", "ci"].map((check) => ({ check, test: "adds", origin: "base" as const }));

  expect(receiptOf({}, { witnesses, witnessCount: 2 })).toContain("`adds` failed before and passes now");
});

test("a failure is named once, though two checks and a finding are about it", () => {
  const failures = [{ test: "adds", change: "still_failing" as const, message: "1 !== 5" }];
  const failed = { outcome: "fail" as const, summary: "1 test failed, as on the base: `adds`.", failures };
  const tests = { names: ["adds"], count: 1 };
  const text = receiptOf(failed, {
    outcome: "fail",
    checks: [checkOf(failed), checkOf({ ...failed, id: "ci", command: "npm run ci" })],
    findings: [{ id: "f", kind: "still-failing", message: "It fails `adds`.", severity: "review", tests }],
  });

  expect([times(text, "adds"), times(text, "npm test")]).toEqual([1, 1]);
  expect(text).toContain("`npm run ci`: 1 test failed, as on the base.");
});

test("a check's output is shown only when nothing else explains it", () => {
  const output = "Segmentation fault";
  const failures = [{ test: "adds", change: "regressed" as const, message: "1 !== 5" }];

  expect(receiptOf({ outcome: "fail", output })).toContain(output);
  expect(receiptOf({ outcome: "fail", output, failures })).toMatch(
    /`adds` passed before and fails now\n +1 !== 5\n\n/,
  );
  expect(receiptOf({ outcome: "review", output })).not.toContain(output);
  expect(receiptOf({ outcome: "skipped", output })).not.toContain(output);
});

const tests = { passed: 42, failed: 0, skipped: 0 };
const witnesses = [{ check: "test", test: "keeps the remainder", origin: "base" as const }];
const change = { files: 1, sourceFiles: 1, guardedFiles: 0 };

test("an ordinary fix reads as one sentence", () => {
  expect(receiptOf({ tests, stillPassing: 41 }, { witnesses, change }).split("\n")[1]).toBe(
    "`keeps the remainder` failed before and passes now; 41 other tests still pass; no test was weakened.",
  );
});

test("new tests are not said to still pass", () => {
  expect(receiptOf({ tests, stillPassing: 40 }, { witnesses })).toContain("41 other tests pass");
});

test("nothing is said of weakening that the verdict does not show", () => {
  const findings = [
    { id: "f", kind: "test-gone", message: "A test is gone.", severity: "accepted" as const },
  ];

  expect(receiptOf({ tests }, { witnesses })).not.toContain("weakened");
  expect(receiptOf({ tests: null }, { change })).not.toContain("weakened");
  expect(receiptOf({ tests }, { change, findings })).not.toContain("weakened");
  expect(receiptOf({ tests }, { change: { ...change, guardedFiles: 1 } })).toContain(
    "no weakened test was found",
  );
});

test("a pass does not hide the failures that it forgave", () => {
  expect(receiptOf({ tests: { ...tests, failed: 1 } })).toContain("42 tests pass and 1 test fails as before");
});

test("a finding comes with the flag that clears it, also beside a failure, and its diff only in full", () => {
  const findings = [
    { id: "f-1", kind: "k", message: "Changed.", severity: "review" as const, detail: "-a\n+b" },
  ];
  const verdict = verdictOf({ outcome: "fail" }, { outcome: "fail", findings, gaps: ["Unknown."] });

  expect(plainText(receipt(verdict))).toMatch(
    /Changed\.\n\n.*\n.*--accept f-1\n\nGap: Unknown\.\n.*--details/,
  );
  expect(plainText(fullReceipt(verdict))).toMatch(/Changed\.\n +-a\n +\+b\n/);
});

test("a deleted test file is one thing to review and to accept, and its diff is given once", () => {
  const diff = "diff --git a/a.test.js b/a.test.js\n-assert(strip())";
  const shared = { severity: "review" as const, group: "g", file: "a.test.js", message: "It is gone." };
  const tests = { names: ["strips"], count: 1 };
  const findings: Finding[] = [
    { ...shared, id: "1", kind: "test-gone", tests, detail: "a.test.js: strips" },
    { ...shared, id: "2", kind: "guarded-change", tests, detail: `a.test.js: strips\n\n${diff}` },
    { ...shared, id: "3", kind: "assertions-lost", detail: diff },
  ];
  const rewrites = { lines: [], count: 0, deleted: { names: ["a.test.js"], count: 1 } };
  const verdict = verdictOf({ outcome: "review" }, { outcome: "review", findings, rewrites });

  expect(plainText(receipt(verdict))).toContain(`1 finding needs your decision.

To review: The change deletes \`a.test.js\`.
  \`strips\` no longer runs. It would fail on the new code.

If that is intended, verify again with --accept g
`);
  expect(times(plainText(fullReceipt(verdict)), "-assert(strip())")).toBe(1);
});

test("a test that was loosened beside a right fix is shown, old and new, where they differ", () => {
  const lead = `assert.equal(${"deeply.".repeat(12)}total, `;
  const lines = [{ file: "a.test.js", line: 7, before: `${lead}1000);`, after: `${lead}anything);` }];
  const rewrites = { lines, count: 1, deleted: { names: [], count: 0 } };

  const text = receiptOf({ tests }, { witnesses, change: { ...change, guardedFiles: 1 }, rewrites });

  expect(text).toMatch(/a\.test\.js, before +│ now\n +7 .*total, 1000\); +│ .*total, anything\);/);
  expect(text).not.toContain("weakened");
});

test.each(["pass", "fail", "review", "inconclusive"] as const)("a huge %s fits one screen", (outcome) => {
  const many = <T>(make: (name: string) => T) =>
    Array.from({ length: 30 }, (_, index) => make(`${index} ${"a long name ".repeat(20)}`));
  const output = many((name) => name).join("\n");
  const failures = many((test) => ({ test, change: "regressed" as const, message: output, file: test }));
  const severity = outcome === "pass" ? "info" : "review";
  const verdict = verdictOf(
    {},
    {
      outcome,
      criteria: many((text) => ({ id: "C1", text, state: "unproven" })),
      checks: many((command) => checkOf({ command, outcome, summary: output, output, failures, tests })),
      witnesses: many((test) => ({ check: "test", test, origin: "change" })),
      findings: many((name) => ({ id: `k-${name.slice(0, 2).trim()}`, kind: "k", severity, message: name })),
      rewrites: {
        lines: many((file) => ({ file, line: 1, before: file, after: "" })),
        count: 900,
        deleted: { names: [], count: 0 },
      },
      ...gapFields(many(noteGap)),
    },
  );

  const rows = plainText(receipt(verdict)).split("\n");

  expect(rows.length, rows.join("\n")).toBeLessThanOrEqual(28);
  expect(rows.filter((row) => row.length > 100)).toEqual([]);
  expect(markdown(receipt(verdict)).length).toBeLessThan(3000);
});

test("a criterion that is a whole bug report is shown by its first line", () => {
  const { text } = criterionLine({
    id: "C1",
    state: "proven",
    text: "It prints twice\r\n\r\nSteps:\r\n1. Run it",
  });
  expect(text).toBe("C1 proven: It prints twice …");
});

test("output loses its paths before its words, and the sandbox's note stays whole", () => {
  const note =
    "[In the sandbox a command writes only its own folder, $HOME and $TMPDIR, and never git's directory.]";
  const output = `error: could not create temp file /home/someone/.rustup/tmp/shk5q50j_c_5795h_file: Read-only file system (os error 30)\n${note}`;
  const text = plainText(receipt(verdictOf({ outcome: "fail", output }, { outcome: "fail" })));

  expect(text).toContain("could not create temp file …/tmp/shk5q50j_c_5795h_file: Read-only file system");
  expect(text.replace(/\s+/g, " ")).toContain(note);
});

test("a name is cut between words at any width", () => {
  const name = "passing static options to a subcommand › with several arguments › includes defaults";
  for (let columns = 20; columns < name.length; columns++) {
    const cut = fitted(name, columns);
    expect(cut.length).toBeLessThanOrEqual(columns);
    expect(name.split(" ")).toEqual(expect.arrayContaining(cut.match(/\w+/g) ?? [""]));
  }
});

test("one id for many findings says how many of them are not shown", () => {
  const findings = Array.from({ length: 30 }, (_, index): Finding => {
    const message = `test/${index}.js loses assertions.`;
    return { id: `${index}`, group: "all", kind: "assertions-lost", severity: "review", message };
  });
  const text = receiptOf({}, { outcome: "review", findings });
  expect(text).toContain(`and ${30 - times(text, "loses assertions")} more findings`);
});

test("a setup that failed for several checks is told once", () => {
  const stopped = { outcome: "inconclusive", setupFailed: true, summary: "`npm ci` failed." } as const;
  const checks = ["test", "lint", "types"].map((id) =>
    checkOf({ ...stopped, id, command: `npm run ${id}`, output: "npm error 404" }),
  );
  const text = receiptOf({}, { outcome: "inconclusive", checks });
  expect([times(text, "`npm ci` failed"), times(text, "error 404")]).toEqual([1, 1]);
  expect(text).toContain("That also stopped `npm run lint`, `npm run types`.");
});
