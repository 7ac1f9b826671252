import { nodesOf, readTree } from "../syntax.ts";
import type { Edit } from "./blobs.ts";
import {
  nextOutsideBrackets,
  normalisedParts,
  rustTestFunctions,
  rustTestItems,
  skeletonOf,
} from "./code.ts";
import { type Language, languageOf } from "./paths.ts";

const patterns: Record<Language, RegExp> = {
  javascript:
    /(?<!function\s+)\b(?:assert\w*(?:\s*\.\s*\w+)*|expect(?:TypeOf|\.soft|\.poll)?|(?:t|tt|st)\s*\.\s*(?:ok|notOk|is|not|true|false|truthy|falsy|same|like|match|regex|error|fail|snapshot|\w*(?:[eE]quals?|[tT]hrows?\w*|[rR]ejects?)))\s*\(|(?<![.\w])(?:ok|equal|match|throws|rejects|(?:not|deep|strict|doesNot)\w*(?:Equal|Throw|Match|Reject))\s*\(|\.should\b/g,
  python:
    /(?<![.\w])assert\b|(?<!def\s+)\b_?assert\w+\s*\(|\b(?:pytest\.)?(?:raises|warns)\s*\(|\b(?:self|pytest)\.fail\s*\(|\braise\s+AssertionError\b/g,
  go: /\b(?:t|tb|b|f)\.(?:Errorf?|Fatalf?|Fail(?:Now)?)\(|\b(?:assert|require)\.(?!New\()\w+\(|(?<!func\s+)\b(?:assert\w*|Expect)\(/g,
  rust: /\b(?:debug_|prop_)?assert\w*\s*!|(?<!fn\s+)\bassert\w*\s*\(|\bpanic\s*!|\bshould_panic\b|\.(?:unwrap|expect)_err\s*\(/g,
  java: /(?<!void\s+)\b(?:assert\w*|verify|fail)\s*[({]|\bassert\s+(?!\()|\bexpected\s*=\s*\w+\.class/g,
  shell: /(?:^|[;&|!]|\bif)[ \t]*(?:\[\[?|test|diff|cmp|grep|assert\w*)[ \t]/gm,
};

/** Comments and strings hold none. */
export function countAssertions(text: string, path: string): number {
  const language = languageOf(path);
  return language ? assertionsIn(skeletonOf(text, path), language) : 0;
}

export function assertionsIn(masked: string, language: Language): number {
  return masked.match(patterns[language])?.length ?? 0;
}

/** The numbers of the lines that assertions are written on, with the `if` that one may hang from. */
export function assertionLines(text: string, path: string): Set<number> {
  const language = languageOf(path);
  const masked = language ? skeletonOf(text, path) : text;
  const starts = [...masked.matchAll(language ? patterns[language] : /assert|expect|\bCHECK|\bREQUIRE/gi)];
  const rows = text.split("\n");
  const lines = new Set<number>();
  let [row, rowEnd] = [0, rows[0]?.length ?? 0];
  for (const { index } of starts) {
    while (rowEnd < index) rowEnd += (rows[++row]?.length ?? 0) + 1;
    let end = nextOutsideBrackets(masked, index + 1, "\n");
    while (/^\n\s*\./.test(masked.slice(end, end + 200))) end = nextOutsideBrackets(masked, end + 1, "\n");
    const last = row + text.slice(index, end).split("\n").length - 1;
    const first = /^\s*(\} else )?if\b/.test(rows[row - 1] ?? "") ? row - 1 : row;
    for (let each = first; each <= last; each++) lines.add(each + 1);
  }
  return lines;
}

/** A test or a suite as its file declares it. It is read for when no runner says what ran. */
interface TestCase {
  name: string;
  /** Masked, and up to the next declaration. */
  code: string;
  start: number;
}

/** One pattern serves every language, since a check with no report may be in any. */
const declaration = new RegExp(
  [
    /(?<![.\w])(?:[xf]?(?:it|test|describe|context|specify|suite)|Deno\.test|t\.(?:test|Run))(?:\.\w+)*(?:\([^()]*\)(?=\())?[ \t]*\(?\s*(?<title>"+)/,
    /\b(?:def|func|function|class)\s+(?<name>[tT]est\w*)/,
    /(?:@(?:Parameterized)?Test\b|#\[(?:\w+::)?test\b|\[(?:Fact|Theory|Test|TestMethod)\b)[\s\S]{0,300}?\b(?:void|fun|fn|Task)\s+(?<marked>\w+)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
/** These stand before the test that they switch off. */
const leadingMarker =
  /@(?:\w+\.)*(?:skip\w*|xfail|expectedFailure|Disabled\w*|Ignore)\b|#\[ignore\b|\[Ignore\b|@tag :skip\b/g;
const innerMarker =
  /\b(?:it|test|describe|context|suite|t|this|ctx)(?:\.\w+)*\.(?:skip|skipIf|runIf|todo|fixme|failing|fails|ignore)\b|(?<![.\w])x(?:it|test|describe|context|specify)\b|\b(?:skip|todo|ignore)\s*:(?!\s*false)|\.Skip(?:f|Now)?\(|\b(?:skipTest|SkipTest|importorskip|markTest(?:Skipped|Incomplete)|assume(?:True|False))\b|(?<!@)\bpytest\.(?:mark\.)?(?:skip|skipif|xfail)\b|^[ \t]*(?:skip|pending)\b(?!\s*=)|\b(?:Skip\s*=|enabled\s*=\s*false|__test__\s*=\s*False)/gm;
const focusMarker =
  /\b(?:it|test|describe|context|suite)(?:\.\w+)*\.only\b|(?<![.\w])f(?:it|describe|context)\s*\(?\s*"|\b(?:only|focus)\s*:\s*true/g;

export function testCases(path: string, text: string): TestCase[] {
  const code = skeletonOf(text, path);
  const found = [...code.matchAll(declaration)];
  return found.map(({ index, 0: head, groups = {} }, at) => {
    const end = index + head.length;
    const name = groups.title ? text.slice(end - groups.title.length + 1, end - 1) : undefined;
    return {
      name: name ?? groups.name ?? groups.marked ?? "",
      code: code.slice(index, found[at + 1]?.index),
      start: index,
    };
  });
}

/** For each mark that keeps a test from counting, that test's name. A mark on the whole file gives its path. */
export function switchedOff(path: string, text: string): string[] {
  const code = skeletonOf(text, path);
  const cases = testCases(path, text);
  const around = (index: number) => cases.findLast(({ start }) => start <= index);
  const after = (index: number) => {
    const current = around(index);
    // An annotation may stand between `@Test` and the method's name.
    const isInHead = current && /^[@#[][^{]*$/.test(code.slice(current.start, index));
    return isInHead ? current : cases.find(({ start }) => start > index);
  };
  return [
    ...[...code.matchAll(leadingMarker)].map(({ index }) => after(index)),
    ...[...code.matchAll(innerMarker)].map(({ index }) => around(index)),
  ].map((test) => test?.name ?? path);
}

/** Marks that leave every other test out. */
export function countFocused(path: string, text: string): number {
  return skeletonOf(text, path).match(focusMarker)?.length ?? 0;
}

/** A test inside a source file. */
interface InlineTest {
  name: string;
  /** What it does, without its name and formatting. */
  steps: string[];
}

const pythonExample = /^[ \t]*>>> .*(?:\n(?![ \t]*(?:>>>|"""|'''|$)).*)*/gm;

export function inlineTests(path: string, text: string): InlineTest[] {
  switch (languageOf(path)) {
    case "rust":
      return [
        ...rustTestFunctions(text).map((code) => ({
          name: /\bfn\s+(\w+)/.exec(skeletonOf(code, path))?.[1] ?? "test",
          steps: stepsOf(code.replace(/\bfn\s+\w+/g, "fn f"), path),
        })),
        ...rustDoctests(text).map((code) => ({ name: "doctest", steps: stepsOf(code, path) })),
      ];
    case "python":
      return pythonExamples(text).map((example) => ({
        name: example.split("\n", 1).join().trim(),
        steps: [
          example
            .replace(/^\s*\.\.\. /gm, "")
            .replace(/\s/g, "")
            .replaceAll("'", '"'),
        ],
      }));
    case "javascript":
      return vitestCases(path, text).map((code) => ({
        name: /["'`](.*?)["'`]/.exec(code)?.[1] ?? "test",
        steps: stepsOf(code.replace(/(["'`]).*?\1/, '""'), path),
      }));
    default:
      return [];
  }
}

/** The assertions of a source file's tests, without those of its own code. */
export function countInlineAssertions(path: string, text: string): number {
  switch (languageOf(path)) {
    case "rust":
      return countAssertions([...rustTestItems(text), ...rustDoctests(text)].join("\n"), path);
    case "python":
      return pythonExamples(text).filter((example) => example.includes("\n")).length;
    case "javascript":
      return countAssertions(vitestCases(path, text).join(";\n"), path);
    default:
      return 0;
  }
}

/** Whether `test` does all that `old` did, in order, and nothing more but further assertions. */
export function keeps(test: InlineTest, old: InlineTest): boolean {
  let kept = 0;
  for (const step of test.steps) {
    if (step === old.steps[kept]) kept++;
    else if (!/^(assert|expect\()/.test(step)) return false;
  }
  return kept === old.steps.length;
}

function stepsOf(code: string, path: string): string[] {
  return normalisedParts(code, path, /[;{}]|(?=\b(?:assert|expect)\w*[!(.])/g).filter((step) => step !== "");
}

function pythonExamples(text: string): string[] {
  return (text.match(pythonExample) ?? []).map((example) => example.replace(/("""|''')\s*$/, ""));
}

/** Each starts with its fence's attributes, such as `ignore`. Blocks that never run are left out. */
function rustDoctests(text: string): string[] {
  const docs = (text.match(/^[ \t]*\/\/[/!].*/gm) ?? []).map((line) => line.trimStart().slice(3)).join("\n");
  return [...docs.matchAll(/^[ \t]*```(.*)\n([\s\S]*?)^[ \t]*```/gm)]
    .filter(([, info = ""]) => /^(rust|should_panic|compile_fail|edition\d+|[,\s])*$/.test(info))
    .map(([, info = "", code]) => `${info.replace(/rust,?/, "")};${code}`);
}

/** In a file that does not parse, all that follows the first mention is one test. */
function vitestCases(path: string, text: string): string[] {
  const mention = text.indexOf("import.meta.vitest");
  if (mention < 0) return [];
  const cases = readTree(path, text, (root) => {
    if (root.hasError) return [text.slice(mention)];
    return nodesOf(root, "if_statement")
      .filter((node) => /^if\s*\(\s*import\.meta\.vitest\s*\)/.test(node.text))
      .flatMap((block) => nodesOf(block, "call_expression"))
      .filter(
        (call) => /^(it|test)(\.\w+)*\s*[(`]/.test(call.text) && call.parent?.type !== "call_expression",
      )
      .map((call) => call.text);
  });
  return cases ?? [];
}

const declarations: Partial<Record<Language, RegExp>> = {
  javascript: /(?<![.\w])(?:t\.)?(?:test|it|specify)(?:\.\w+)*\s*[(`]/g,
  python: /\bdef\s+test/g,
  go: /\bfunc\s+(?:Test|Example|Fuzz)|\.Run\(/g,
  java: /@\w*Test\b/g,
};

const countDeclared = (pattern: RegExp, path: string, text: string) =>
  skeletonOf(text, path).match(pattern)?.length ?? 0;

/** False where the language gives no way to tell. */
export function declaresNoTest(path: string, text: string): boolean {
  const language = languageOf(path);
  const pattern = language && declarations[language];
  return pattern !== undefined && countDeclared(pattern, path, text) === 0;
}

/**
 * How many more assertions run than are written, because `tests` now hold tables. A row shows as a test that ran
 * without a declaration of its own; `testsGained` is how many more tests ran than on the base.
 */
export function assertionsInNewRows(tests: Edit[], testsGained: number): number {
  let rows = testsGained;
  let assertions = 0;
  let declared = 0;
  for (const { path, before, after } of tests) {
    const language = languageOf(path);
    if (!language) continue;
    const pattern = declarations[language];
    if (!pattern) return 0;
    const added = addedCode(before, after, path);
    rows -= countDeclared(pattern, path, after) - countDeclared(pattern, path, before);
    assertions += assertionsIn(added, language);
    declared += added.match(pattern)?.length ?? 0;
  }
  return testsGained < 0 ? 0 : rows * Math.ceil(assertions / Math.max(declared, 1));
}

/** The new lines, masked. The whole text is masked first, since a line may lie inside a comment. */
function addedCode(before: string, after: string, path: string): string {
  const old = new Set(before.split("\n").map((line) => line.trim()));
  const masked = skeletonOf(after, path);
  return [...after.matchAll(/.+/g)]
    .filter(([line]) => !old.has(line.trim()))
    .map(({ 0: line, index }) => masked.slice(index, index + line.length))
    .join("\n");
}
