import { LRUCache } from "lru-cache";
import { grammarOf, nodesOf, readTree, type SyntaxNode } from "../syntax.ts";
import { languageOf } from "./paths.ts";

// What takes a path here needs `loadGrammars` to have been given one of that kind.

export interface Span {
  start: number;
  end: number;
}

/** A comment or a literal. */
interface Token extends Span {
  isComment: boolean;
}

const tokenTypes =
  `comment line_comment block_comment string template_string regex jsx_text raw_string ansi_c_string
  string_literal raw_string_literal interpreted_string_literal char_literal character_literal rune_literal`.split(
    /\s+/,
  );
const quoted = /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'/.source;
const slashTokens = new RegExp(`(//.*|/\\*[\\s\\S]*?\\*/)|${quoted}`, "g");
const hashTokens = new RegExp(`((?<!\\S)#.*)|${quoted}`, "g");
/** Parsing takes a second a megabyte, and a longer file is generated. */
export const maxParsedChars = 2 ** 19;
const knownTokens = new LRUCache<string, Token[]>({
  maxSize: 2 ** 24,
  sizeCalculation: (_, key) => key.length,
});

/** Where there is no grammar, or it could not read everything, the usual quotes and comment marks count too. */
function tokensOf(text: string, path: string): Token[] {
  const language = languageOf(path) ?? "shell";
  const key = `${grammarOf(path)} ${language} ${text}`;
  const known = knownTokens.get(key);
  if (known) return known;
  const tree =
    text.length > maxParsedChars
      ? undefined
      : readTree(path, text, (root) => ({
          found: outermost(tokensIn(root, text)),
          isWhole: !root.hasError,
        }));
  const { found = [], isWhole = false } = tree ?? {};
  const rest = isWhole ? "" : filled(text, found, () => " ");
  const guessed = [
    ...rest.matchAll(language === "shell" || language === "python" ? hashTokens : slashTokens),
  ].map(({ index, 0: all, 1: comment }) => ({ start: index, end: index + all.length, isComment: !!comment }));
  const tokens = outermost([...found, ...guessed].sort((a, b) => a.start - b.start));
  knownTokens.set(key, tokens);
  return tokens;
}

/** A literal starts at its quote, after any prefix. A comment ends before its line does. */
function tokensIn(root: SyntaxNode, text: string): Token[] {
  return nodesOf(root, ...tokenTypes).flatMap(({ type, startIndex, endIndex, hasError }) => {
    const token = text.slice(startIndex, endIndex);
    const start = startIndex + (/^[a-z]{1,2}(?=["'])/i.exec(token)?.[0].length ?? 0);
    const end = startIndex + token.trimEnd().length;
    return start < end && !hasError
      ? [{ start, end, isComment: type.endsWith("comment") || type === "jsx_text" }]
      : [];
  });
}

function outermost(tokens: Token[]): Token[] {
  const kept: Token[] = [];
  for (const token of tokens) if (token.start >= (kept.at(-1)?.end ?? 0)) kept.push(token);
  return kept;
}

function filled(text: string, tokens: Token[], filler: (token: Token) => string): string {
  return replaceSpans(
    text,
    tokens.map((token) => ({ ...token, text: filler(token).repeat(token.end - token.start) })),
  );
}

/** The text with comments turned into spaces and literals into quotes, so that every offset still holds. */
export function skeletonOf(text: string, path: string): string {
  return filled(text, tokensOf(text, path), ({ isComment }) => (isComment ? " " : '"'));
}

export function withoutComments(text: string, path: string): string {
  const comments = tokensOf(text, path).filter(({ isComment }) => isComment);
  return filled(text, comments, () => " ");
}

/** The text between JSX tags is among them. */
export function commentsOf(text: string, path: string): string[] {
  return tokensOf(text, path).flatMap(({ start, end, isComment }) =>
    isComment ? text.slice(start, end) : [],
  );
}

/** Each literal without its quotes, and where it starts. */
export function literalsOf(text: string, path: string): { start: number; value: string }[] {
  return tokensOf(text, path)
    .filter(({ isComment }) => !isComment)
    .map(({ start, end }) => ({ start, value: text.slice(start + 1, end - 1) }));
}

/** The parts between `cuts`. They are equal where only comments, spacing, trailing commas or quotes differ. */
export function normalisedParts(text: string, path: string, cuts?: RegExp): string[] {
  const masked = skeletonOf(text, path);
  const literals = literalsOf(text, path);
  const ends = cuts ? [...masked.matchAll(cuts)].map(({ index }) => index) : [];
  return [0, ...ends].map((from, index) => {
    const to = ends[index] ?? text.length;
    const code = masked
      .slice(from, to)
      .replace(/"+/g, '"')
      .replace(/^[;{}]|\s+/g, "");
    const values = literals
      .filter(({ start }) => start >= from && start < to)
      .map(({ value }) => `"${value}"`);
    return code.replace(/,(?=[)\]}])/g, "") + values.join("");
  });
}

/** In masked text, the offset of the first of `stops` outside brackets, or of the bracket that ends the block. */
export function nextOutsideBrackets(masked: string, from: number, stops = ""): number {
  let depth = 0;
  for (let index = from; index < masked.length; index++) {
    const character = masked.charAt(index);
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character) ? depth-- === 0 : depth === 0 && stops.includes(character))
      return index;
  }
  return masked.length;
}

/** The spans must not overlap. */
export function replaceSpans(text: string, replacements: (Span & { text: string })[]): string {
  let result = "";
  let offset = 0;
  for (const { start, end, text: replacement } of replacements.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(offset, start) + replacement;
    offset = end;
  }
  return result + text.slice(offset);
}

const rustPath = "lib.rs";
const testAttribute = /#\s*\[\s*(?:(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b)/;
const testCondition = /#\s*\[\s*cfg\s*\(\s*(?:all\s*\((?:[^()]*,)?\s*)?test\s*[,)]/;
const marksTest = (code: string) => testAttribute.test(code) || testCondition.test(code);

/** The items that exist only under test: `#[cfg(test)]` ones and `#[test]` functions outside those. */
export function rustTestItems(text: string): string[] {
  return rustTestSpans(text).map(({ start, end }) => text.slice(start, end).trim());
}

export function rustTestSpans(text: string): Span[] {
  return marksTest(text) ? outline(text).tests : [];
}

/** Every `#[test]` function at any depth, with its attributes. */
export function rustTestFunctions(text: string): string[] {
  return marksTest(text) ? outline(text).functions : [];
}

export function rustTestsDiffer(before: string, after: string): boolean {
  const read = (text: string) => normalisedParts(rustTestItems(text).join("\n"), rustPath).join();
  return read(before) !== read(after);
}

/** `code` with the test items of `donor` in place of its own. Those whose block is gone are left out. */
export function spliceRustTests(code: string, donor: string): string {
  const { tests, scopeEnds } = outline(code);
  const added = outline(donor).tests.flatMap(({ scope, start, end }) => {
    const at = scopeEnds.get(scope);
    // A file's `//!` lines lie above its first item, and are an error anywhere else.
    const item = donor.slice(start, end).replace(/^(\s*\/\/.*\n)+/, "");
    return at === undefined ? [] : [{ start: at, end: at, text: `\n${item}\n` }];
  });
  return replaceSpans(code, [...tests.map((item) => ({ ...item, text: "" })), ...added]);
}

/** An item starts with the comments above it. Its scope is the headers of the `mod` and `impl` blocks around it. */
function outline(text: string) {
  const masked = skeletonOf(text, rustPath);
  const tests: (Span & { scope: string })[] = [];
  const functions: string[] = [];
  const scopeEnds = new Map<string, number>();
  function walk(block: SyntaxNode, { start, end: blockEnd }: Span, scope: string, inTest: boolean): void {
    if (!inTest) scopeEnds.set(scope, blockEnd);
    for (const node of block.namedChildren) {
      if (!node || node.endIndex <= start || /^attribute_item$|comment$/.test(node.type)) continue;
      const body = /^(mod|impl)_item$/.test(node.type) ? node.childForFieldName("body") : null;
      const header = masked.slice(start, (body ?? node).startIndex);
      // Nothing tells where a test ends that does not parse, so it takes the rest of its block.
      const hasEnd =
        body || (node.type === "function_item" && marksTest(header)) || !(node.hasError || block.isError);
      const isBroken = !hasEnd && marksTest(masked.slice(start, node.endIndex));
      const end = isBroken ? blockEnd : node.endIndex + Number(masked[node.endIndex] === ";");
      const isTest = isBroken || marksTest(header);
      if (isTest && !inTest) tests.push({ start, end, scope });
      if (isBroken || testAttribute.test(header)) functions.push(text.slice(start, end));
      else if (body) {
        const inner = `${scope}/${header.replace(/#\s*\[[^\]]*\]|\bpub\b(\([^)]*\))?|\s/g, "")}`;
        const bodyEnd = body.endIndex - Number(!body.lastChild?.isMissing);
        walk(body, { start: body.startIndex + 1, end: bodyEnd }, inner, inTest || isTest);
      }
      start = end;
    }
  }
  readTree(rustPath, text, (root) => walk(root, { start: 0, end: text.length }, "", false));
  return { tests, functions, scopeEnds };
}
