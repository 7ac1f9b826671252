import { countAssertions } from "./assertions.ts";
import { closeOf, mask, normalise } from "./code.ts";
import { type Language, languageOf } from "./paths.ts";
import { rustTestFunctions, rustTestItems } from "./rust.ts";

/** A test inside a source file. */
export interface InlineTest {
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
          name: /\bfn\s+(\w+)/.exec(mask(code, "rust"))?.[1] ?? "test",
          steps: stepsOf(code.replace(/\bfn\s+\w+/g, "fn"), "rust"),
        })),
        ...rustDoctests(text).map((code) => ({ name: "doctest", steps: stepsOf(code, "rust") })),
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
      return vitestCases(text).map((code) => ({
        name: /["'`](.*?)["'`]/.exec(code)?.[1] ?? "test",
        steps: stepsOf(code.replace(/(["'`]).*?\1/, ""), "javascript"),
      }));
    default:
      return [];
  }
}

/** The assertions of a source file's tests, without those of its own code. */
export function countInlineAssertions(path: string, text: string): number {
  switch (languageOf(path)) {
    case "rust":
      return countAssertions([...rustTestItems(text), ...rustDoctests(text)].join("\n"), "rust");
    case "python":
      return pythonExamples(text).filter((example) => example.includes("\n")).length;
    case "javascript":
      return countAssertions(vitestCases(text).join("\n"), "javascript");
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

function stepsOf(code: string, language: Language): string[] {
  const ends = [...mask(code, language).matchAll(/[;{}]|(?=\b(?:assert|expect)\w*[!(.])/g)].map(
    ({ index }) => index,
  );
  return [0, ...ends]
    .map((start, index) => normalise(code.slice(start, ends[index]).replace(/^[;{}]/, ""), language))
    .filter((step) => step !== "");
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

function vitestCases(text: string): string[] {
  if (!text.includes("import.meta.vitest")) return [];
  const masked = mask(text, "javascript");
  return [...masked.matchAll(/if\s*\(\s*import\.meta\.vitest\s*\)\s*\{/g)].flatMap(
    ({ index, 0: opening }) => {
      const block = masked.slice(index, closeOf(masked, index + opening.length - 1));
      return [...block.matchAll(/(?<![.\w])(?:it|test)(?:\.\w+)*\s*\(/g)].map((call) => {
        const end = closeOf(block, call.index + call[0].length - 1);
        return text.slice(index + call.index, index + (block[end] === "(" ? closeOf(block, end) : end));
      });
    },
  );
}
