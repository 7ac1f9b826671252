import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";

const maxWords = 6;
const maxColumns = 36;
const lineMarker = /^(?:(?:#+|[-*+•]|\d+[.)]|\[[ x]\])\s+)+/i;

/** A label for a run, from the first line of its objective or its plan's title. */
export function runName(text: string): string {
  const [line = ""] = stripVTControlCharacters(text)
    .trim()
    .split(/[\r\n]/, 1);
  const words = line
    .slice(0, 1000)
    .replace(lineMarker, "")
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, " ")
    .trim()
    .split(/\s+/, maxWords);
  while (words.length > 2 && stringWidth(words.join(" ")) > maxColumns) words.pop();
  return fit(words.join(" ").replace(/[\s,:;.]+$/, "")) || "Untitled";
}

function fit(text: string): string {
  if (stringWidth(text) <= maxColumns) return text;
  let kept = "";
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (stringWidth(`${kept}${segment}…`) > maxColumns) break;
    kept += segment;
  }
  return `${kept.trimEnd()}…`;
}
