import { clip, clipMiddle, counted, oneLine } from "../../platform/text.ts";

const lineBreak = /\r\n|[\n\r\v\f\u0085\u2028\u2029]/;

/** Only Assay's own labels may stand in square brackets. */
const withoutLabels = (text: string) => text.replace(/\[(\s*[CE]\d+\s*)\]/gi, "⟦$1⟧");

/** Outside text as a block of at most about `maxChars`. Every line is marked, so none can pose as Assay's. */
export function quote(text: string, maxChars: number): string {
  const marked = `| ${withoutLabels(text).trimEnd().split(lineBreak).join("\n| ")}`;
  return clipMiddle(marked, maxChars).replace(/\n(?!\| )/g, "\n| ");
}

/** Outside text within one of Assay's lines. */
export function inline(text: string, maxChars: number): string {
  return JSON.stringify(clip(oneLine(withoutLabels(text).split(lineBreak).join(" ")), maxChars));
}

/** The leading items that fit, when each is shown on a line of its own. */
export function fitting<Item>(items: Item[], maxChars: number, show: (item: Item) => string): Item[] {
  let chars = 0;
  const firstOver = items.findIndex((item) => {
    chars += show(item).length + 1;
    return chars > maxChars;
  });
  return firstOver < 0 ? items : items.slice(0, firstOver);
}

export function leftOut(count: number, noun: string): string[] {
  return count > 0 ? [`(${counted(count, noun)} left out for length.)`] : [];
}

/** The leading lines that fit, and a count of the others. */
export function boundedLines(lines: string[], maxChars: number, noun: string): string[] {
  const kept = fitting(lines, maxChars, (line) => line);
  return [...kept, ...leftOut(lines.length - kept.length, noun)];
}
