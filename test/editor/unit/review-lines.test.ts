import { expect, test } from "vitest";
import {
  columnOfEdit,
  filesToReview,
  lineOfFinding,
  lineOfTest,
  marksIn,
} from "../../../src/editor/review/lines.ts";
import { quoteOf, withText } from "../../../src/editor/review/notes.ts";
import { messageFrom } from "../../../src/protocol/comments.ts";
import type { Finding } from "../../../src/protocol/verdict.ts";

const finding = (fields: Partial<Finding>): Finding => ({
  id: "id",
  kind: "guarded-change",
  severity: "review",
  message: "",
  file: "a.js",
  ...fields,
});

test("only the lines of its own file that the verdict lists are marked", () => {
  const lines = {
    changed: 9,
    held: 4,
    untried: 3,
    heldRanges: [
      { file: "a.js", ranges: [[2, 3] as [number, number]] },
      { file: "b.js", ranges: [[5, 6] as [number, number]] },
    ],
    loose: [
      { file: "a.js", line: 7, why: "mutation" as const, tried: "`<` became `<=`" },
      { file: "b.js", line: 1, why: "not-run" as const, tried: "" },
    ],
  };
  expect(marksIn({ lines }, "a.js")).toMatchObject([
    { line: 2, state: "held" },
    { line: 3, state: "held" },
    { line: 7, state: "loose", note: expect.stringContaining("`<` became `<=`, and no test failed") },
  ]);
  expect(marksIn({ lines: null }, "a.js")).toEqual([]);
});

test.each([
  ["adds", '// adds\ntest("adds more", f);\ntest("adds", f);', 3],
  ["sum > adds", "describe('sum', () => {\n  it('adds', f);", 2],
  ["tests/test_a.py::test_one", "def test_one_more():\n  pass\ndef test_one():", 3],
  ["made in a loop", "test(name, f);", null],
])("the test %s is found by its own name", (name, source, line) => {
  expect(lineOfTest(name, source)).toBe(line);
});

const names = { names: ["two"], count: 1 };

test.each<[string, Partial<Finding>, string, number]>([
  ["the place that it names", { message: "At `a.js:3`, `b.js:1`." }, "new\nb\nc", 3],
  ["the new line with what it quotes", { message: "It compares with `42`." }, "new\nb\nif (n === 42)", 3],
  ["the suppression", { kind: "suppression-added" }, "new\nb\n// @ts-ignore", 3],
  ["the edit in the test that it names", { tests: names }, 'new\ntest("two",\nedited', 3],
  ["the test, where nothing changed", { tests: names }, 'a\ntest("two",\nb\nc', 2],
  ["where lines were taken out", {}, 'a\ntest("two",\nc', 3],
  ["the top of a deleted file", {}, "", 1],
])("a finding lies at %s", (_, fields, after, line) => {
  expect(lineOfFinding(finding(fields), 'a\ntest("two",\nb\nc', after)).toBe(line);
});

test("an edit begins where its line parts from the likest old one, and an old line has none", () => {
  const before = "equal(f(1), 1);\nequal(f(2), 4);";
  const after = "equal(f(1), 1);\n// New.\nequal(f(2), 5);";
  expect([1, 2, 3].map((line) => columnOfEdit(before, after, line))).toEqual([0, 0, 12]);
});

test("the edit is found in a file that is one long line", () => {
  const start = "1,".repeat(1_000_000);
  expect(columnOfEdit(`${start}2`, `${start}3`, 1)).toBe(start.length);
});

test("a review opens each changed file that an open finding is about", () => {
  const changed = ["a.js", "accepted.js", "gone.js", "quoted file.js", "source.js"].map((path) => ({
    path,
    change: "modified" as const,
  }));
  const findings = [
    finding({ detail: "diff --git a/quoted file.js b/quoted file.js\n+source.js" }),
    finding({ file: "accepted.js", severity: "accepted" }),
    finding({ file: "unchanged.js" }),
  ];
  const rewrites = { lines: [], count: 0, deleted: { names: ["gone.js"], count: 1 } };
  expect(filesToReview({ findings, rewrites }, changed).map(({ path }) => path)).toEqual([
    "a.js",
    "gone.js",
    "quoted file.js",
  ]);
});

test("comments go in the order of the diff, each with its place and a short quotation", () => {
  const note = { runId: "run", path: "b.js", line: 2, lastLine: 9, texts: ["Split this.", "Soon."] };
  const quote = quoteOf("  one\r\n\n  two\nthree\nfour\n");
  const first = { ...note, path: "a.js", line: 4, lastLine: 4, quote: [], texts: ["Why?"] };
  expect(
    messageFrom([{ ...note, quote }, first])
      .split("\n\n")
      .slice(1),
  ).toEqual(["`a.js:4`\nWhy?", "`b.js:2-9`\n> one\n> two\n> three\nSplit this.\nSoon."]);
});

test("the second press of a double click adds nothing to a comment", () => {
  const note = withText({ runId: "run", path: "a.js", line: 1, lastLine: 1, quote: [], texts: [] }, "Why?");
  expect(withText(note, "Why?")).toBe(note);
  expect(withText(note, "Drop it.").texts).toEqual(["Why?", "Drop it."]);
});
