import { expect, test } from "vitest";
import { readChangedSource } from "../../../src/verifier/lines/changed-lines.ts";
import { overlayFor, plannedLines } from "../../../src/verifier/lines/plan.ts";
import { loadGrammars } from "../../../src/verifier/syntax.ts";

await loadGrammars(["a.js", "a.py"]);
const planned = (path: string, before: string, after: string) =>
  plannedLines(path, after, readChangedSource(path, before, after));

test.each([
  ["a.js", "function f(a) {\n  return a + 1;\n}\n", true],
  ["a.js", "app.use(cors);\n", false],
  ["a.js", "function f(a) {\n  a.flush();\n}\n", false],
  ["a.c", "int f(int a) { return a + 1; }\n", false],
])("in %s, whether the new code %j is judged by its mutants alone: %s", (path, text, isTidyUp) => {
  expect(planned(path, "", text)).toMatchObject([{ hunk: { isTidyUp } }]);
});

test.each([
  ["a.js", "if (a < 0) return 0;\n", "if ((a < 0)) throw new Error();\n"],
  ["a.py", "if a < 0:\n    raise ValueError\n", "if (a < 0): raise RuntimeError\n"],
  ["a.js", "if (a < 0) h();\n", undefined],
  ["a.js", "if (a < 0) return 0;\nh();\n", undefined],
])("in %s, where %j is removed, %j is tried in place of the old code", (path, removed, text) => {
  const [line, ...others] = planned(path, `f(a)\n${removed}g(a)\n`, "f(a)\ng(a)\n");
  expect(line?.mutants.flatMap(({ splices }) => splices)).toEqual(
    text ? [{ path, start: 5, end: 5, text }] : [],
  );
  expect([line?.hunk?.isTidyUp, others]).toEqual([text !== undefined, []]);
});

test("a mutant in a long statement is shown on its own line", () => {
  const [only, ...others] = planned("a.js", "", "const a = b\n  .trim()\n  .concat(1);\n");
  expect([only?.line, only?.mutants.map(({ line }) => line), others]).toEqual([1, [2, 3], []]);
});

test.each([
  ["LF", "a\nb\nc\n", "a\nx\ny\nc\n"],
  ["CRLF and a byte-order mark", "\uFEFFa\r\nb\r\nc\r\n", "\uFEFFa\r\nx\r\ny\r\nc\r\n"],
  ["one CRLF elsewhere", "a\r\nb\nc\n", "a\r\nx\ny\nc\n"],
  ["one CRLF on its line", "a\nb\r\nc\n", "a\nx\r\ny\r\nc\n"],
])("a breakage changes only its own span of a file saved with %s", (_, saved, broken) => {
  const sources = ["a.sh", "b.sh"].map((path) => ({
    path,
    text: "a\nb\nc\n",
    saved,
    mode: 0o755,
    lines: [],
    overlooked: [],
  }));
  const splices = [{ path: "b.sh", start: 2, end: 3, text: "x\ny" }];
  expect(overlayFor(sources, { id: "", tried: "", splices })).toEqual([
    { path: "b.sh", bytes: Buffer.from(broken), mode: 0o755 },
  ]);
});
