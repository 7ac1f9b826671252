import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";

const maxWords = 6;
const maxColumns = 36;
const lineMarker = /^(?:(?:#+|[-*+•]|\d+[.)]|\[[ x]\])\s+)+/i;

/** The first line of a text, without the marks of a heading or a list, or anything that a terminal would act on. */
export function plainFirstLine(text: string): string {
  const [line = ""] = stripVTControlCharacters(text)
    .trim()
    .split(/[\r\n]/, 1);
  return line
    .slice(0, 1000)
    .replace(lineMarker, "")
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, " ")
    .replace(/\s+/g, " ")
    .trim();
}

/** A label for a run, from the first line of its objective or its plan's title. */
export function runName(text: string): string {
  const words = plainFirstLine(text).split(" ", maxWords);
  while (words.length > 2 && columns(words.join(" ")) > maxColumns) words.pop();
  const name = words.join(" ").replace(/[\s,:;.]+$/, "");
  return fit(isLeftOpen(name) ? `${name}…` : name) || "Untitled";
}

/** Whether the text stops inside brackets or a quotation. An apostrophe within a word opens nothing. */
export function isLeftOpen(text: string): boolean {
  const count = (marks: RegExp) => text.match(marks)?.length ?? 0;
  return count(/[([{]/g) > count(/[)\]}]/g) || count(/["`]/g) % 2 === 1 || /(^|\s)'[^']*$/.test(text);
}

/** string-width takes long to load, and the CLI's build leaves that to its first call. */
function columns(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

function fit(text: string): string {
  if (columns(text) <= maxColumns) return text;
  let kept = "";
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (columns(`${kept}${segment}…`) > maxColumns) break;
    kept += segment;
  }
  return `${kept.trimEnd()}…`;
}
