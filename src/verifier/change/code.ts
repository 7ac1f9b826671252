import type { Language } from "./paths.ts";

const slashComment = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))/;
const doubleQuoted = /"(?:[^"\\\n]|\\[\s\S])*"/;
const singleQuoted = /'(?:[^'\\\n]|\\[\s\S])*'/;
const longQuoted = /"(?:[^"\\]|\\[\s\S])*"/;
const tripleQuoted = /"""(?:[^\\]|\\[\s\S])*?"""|'''(?:[^\\]|\\[\s\S])*?'''/;
const template = /`(?:[^`\\]|\\[\s\S])*`/;
const regexLiteral =
  /\/(?<=(?:[(,=:[!&|?>]|return)\s{0,20}\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\]){1,500}\//;
const rustRaw = /\b[bc]?r(?<hashes>#*)"[\s\S]*?"\k<hashes>/;
const rustChar = /'(?:[^'\\]|\\(?:u\{\w+\}|x\w\w|.))'/;
/** Rust's block comments nest; two levels are read. */
const rustComment = /\/\/.*|\/\*(?:(?!\/\*|\*\/)[\s\S]|\/\*(?:(?!\*\/)[\s\S])*\*\/)*\*\//;

const lexer = (comment: RegExp, ...literals: RegExp[]) =>
  new RegExp(`(${comment.source})|${literals.map(({ source }) => source).join("|")}`, "gu");

const lexers: Record<Language, RegExp> = {
  javascript: lexer(slashComment, doubleQuoted, singleQuoted, template, regexLiteral),
  python: lexer(/#.*/, tripleQuoted, doubleQuoted, singleQuoted),
  go: lexer(slashComment, doubleQuoted, singleQuoted, /`[^`]*`/),
  rust: lexer(rustComment, rustRaw, longQuoted, rustChar),
  java: lexer(slashComment, tripleQuoted, doubleQuoted, singleQuoted),
  shell: lexer(/(?<!\S)#.*/, longQuoted, /'[^']*'/),
};

export interface Span {
  start: number;
  end: number;
}

/** The text with comments turned into spaces and literals into quotes, so that every offset still holds. */
export function mask(text: string, language: Language): string {
  return text.replace(lexers[language], (token, comment) => (comment ? " " : '"').repeat(token.length));
}

export function withoutComments(text: string, language: Language): string {
  return text.replace(lexers[language], (token, comment) => (comment ? " ".repeat(token.length) : token));
}

export function literalsOf(text: string, language: Language): string[] {
  return [...text.matchAll(lexers[language])].filter(([, comment]) => !comment).map(([token]) => token);
}

/** Equal for two texts that differ only in comments, spacing, trailing commas or the style of quotes. */
export function normalise(text: string, language: Language): string {
  const code = mask(text, language)
    .replace(/"+/g, '"')
    .replace(/\s+/g, "")
    .replace(/,(?=[)\]}])/g, "");
  const literals = literalsOf(text, language).map((literal) => literal.replace(/^'|'$/g, '"'));
  return code + literals.join("");
}

/** The offset after the bracket that closes the one at `open`, in masked text. */
export function closeOf(masked: string, open: number): number {
  let depth = 0;
  for (let index = open; index < masked.length; index++) {
    const character = masked.charAt(index);
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character) && --depth === 0) return index + 1;
  }
  return masked.length;
}

/** The offset of the first of `stops` that is outside brackets, or of the bracket that ends the block. */
export function nextOutsideBrackets(masked: string, from: number, stops: string): number {
  let index = from;
  while (index < masked.length && !`${stops})]}`.includes(masked.charAt(index))) {
    index = "([{".includes(masked.charAt(index)) ? closeOf(masked, index) : index + 1;
  }
  return index;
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
