import type { GitPlace } from "../../platform/git.ts";
import type { ChangedFile } from "../../protocol/engine.ts";
import { loadGrammars, nodesOf, readTree } from "../syntax.ts";
import { inlineTests } from "./assertions.ts";
import { blobReader, type Range, readEdit } from "./blobs.ts";
import { commentsOf, literalsOf, maxParsedChars, replaceSpans, skeletonOf } from "./code.ts";
import { isSourcePath, languageOf } from "./paths.ts";

/** Whether source files changed, and only in their comments. No test could fail without such a change. */
export async function changesOnlyComments(
  place: GitPlace,
  range: Range,
  files: ChangedFile[],
): Promise<boolean> {
  const sources = files.filter(({ path }) => isSourcePath(path));
  if (sources.length === 0 || sources.some(({ change }) => change !== "modified")) return false;
  const read = blobReader(place, maxParsedChars);
  for (const file of sources) {
    const { path, before, after, unread } = await readEdit(read, range, file);
    if (unread || before === after || !(await isSameCode(path, before, after))) return false;
  }
  return true;
}

/** A comment that a compiler, a type checker, a bundler, a test runner or the system obeys. */
const directive =
  /^#!|^#.*coding[:=]|^# *(frozen_string_literal|type:|cython:)|@(ts|jest|vitest)-|^\/\/(go:| *\+build|export |\/ *<reference)|^\/\*[+!] |^#\{|[@#]__\w+__|@jsx|\b(webpack[A-Z]|@?vite-ignore)/;

/** In such a file, what looks like a comment or spacing may be text or code: a here-document, a page, cgo, an example's output. */
const doubtful: [path: RegExp, text: RegExp][] = [
  [/\.((ba|z)?sh|bats)$/, /<</],
  [/\.(rb|pl)$/, /<<[~-]?["'A-Z]/],
  [/\.php$/, /^(?!<\?php)|\?>|<<</],
  [/\.(c|cc|cpp|cs|h|hpp|zig)$/, /R"\w*\(|@\$?"|^\s*\\\\/m],
  [/\.go$/, /^import "C"|^func Example/m],
];

/** Other languages are read as one with the same comment marks. In a style sheet, `//` may be part of an address. */
function syntaxOf(path: string): { like: string; mark: RegExp } | null {
  const language = languageOf(path);
  if (language) return { like: path, mark: language === "python" || language === "shell" ? /^#/ : /^\/[/*]/ };
  if (/\.(rb|pl|exs?)$/.test(path)) return { like: "plain", mark: /^#/ };
  if (/\.(s?css|sql)$/.test(path)) return { like: "like.kt", mark: /^\/\*/ };
  return /\.(vue|svelte|astro|html|lua)$/.test(path) ? null : { like: "like.kt", mark: /^\/[/*]/ };
}

/** True where only comments, Python's docstrings and blank lines differ. In doubt, false. */
export async function isSameCode(path: string, before: string, after: string): Promise<boolean> {
  const syntax = syntaxOf(path);
  if (!syntax || doubtful.some(([name, text]) => name.test(path) && text.test(after))) return false;
  const { like, mark } = syntax;
  await loadGrammars([like]);
  const codeOf = (whole: string) => {
    const text =
      languageOf(path) === "python" && !whole.includes("__doc__") ? withoutDocstrings(whole, path) : whole;
    const lines = skeletonOf(text, like)
      .split("\n")
      .map((line) => line.trimEnd().replace(/(?<=\S) +/g, " "));
    return JSON.stringify([
      lines.filter(Boolean),
      // The kind of quote decides whether a variable in it is expanded.
      literalsOf(text, like).map(({ start, value }) => text[start] + value),
      commentsOf(text, like).filter((comment) => !mark.test(comment) || directive.test(comment)),
      inlineTests(path, whole),
    ]);
  };
  return codeOf(before) === codeOf(after);
}

function withoutDocstrings(text: string, path: string): string {
  const docstrings = readTree(path, text, (root) =>
    nodesOf(root, "expression_statement")
      .filter(
        (node) => node.childCount === 1 && node.firstChild?.type === "string" && /^r?["']/.test(node.text),
      )
      .map(({ startIndex, endIndex }) => ({ start: startIndex, end: endIndex, text: "" })),
  );
  return replaceSpans(text, docstrings ?? []);
}
