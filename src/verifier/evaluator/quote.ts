import { clip, clipMiddle, counted, oneLine } from "../../platform/text.ts";

const lineBreak = /\r\n|[\n\r\v\f\u0085\u2028\u2029]/;

/** Only Assay's own labels may stand in square brackets. */
const withoutLabels = (text: string) => text.replace(/\[(\s*[CET]\d+\s*)\]/gi, "⟦$1⟧");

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

/** Room for a file's name and a few lines. */
const minFileChars = 400;
/** So many of the files that the witnesses reach have the first claim to half of the room. */
const leadingFiles = 20;

/** The patch in about `maxChars`, with the files in `reached` first. */
export function quoteDiff(diff: string, reached: string[], maxChars: number): string[] {
  const distances = new Map(reached.map((path, index) => [path, index]));
  const files = diff.split(/(?<=\n)(?=diff --git )/).map((text) => {
    const path = pathOf(text);
    return { text, shape: shapeOf(text), distance: distances.get(path) ?? reached.length };
  });
  const alike = new Map<string, number>();
  for (const { shape } of files) alike.set(shape, (alike.get(shape) ?? 0) + 1);
  type File = (typeof files)[number];
  const isReached = ({ distance }: File) => distance < reached.length;
  const repeats = ({ shape }: File) => alike.get(shape) ?? 0;
  // An edit that was made all over the project says less than one that was made once.
  const ranked = files
    .toSorted(
      (a, b) =>
        Number(isReached(b)) - Number(isReached(a)) || repeats(a) - repeats(b) || a.distance - b.distance,
    )
    .map(({ text }) => text);

  const leading = ranked.splice(0, Math.min(files.filter(isReached).length, leadingFiles));
  const othersNeed = ranked.reduce((sum, file) => sum + sizeOf(file, maxChars), 0);
  const first = quoteFiles(leading, maxChars - Math.min(othersNeed, maxChars / 2));
  return [...first, ...quoteFiles(ranked, Math.max(0, maxChars - first.join("").length))];
}

/** Small files stay whole and large ones share the rest, so none hides another. What cannot fit is named. */
function quoteFiles(files: string[], maxChars: number): string[] {
  const sizes = files.map((file) => sizeOf(file, maxChars));
  const share = Math.min(fairShare(sizes, maxChars), maxChars);
  if (share >= Math.min(minFileChars, maxChars)) return files.map((file) => quote(file, share));

  const shownCount = Math.floor((maxChars * 0.7) / minFileChars);
  const names = files.slice(shownCount).map(pathOf);
  return [
    ...files.slice(0, shownCount).map((file) => quote(file, minFileChars)),
    ...leftOut(names.length, "more changed file"),
    quote(names.join("\n"), maxChars * 0.3),
  ];
}

function sizeOf(file: string, maxChars: number): number {
  return quote(file.slice(0, maxChars + 1), Infinity).length;
}

/** The path after the change. Git quotes one with unusual bytes, and writes those in octal. */
function pathOf(file: string): string {
  const [header = ""] = file.split("\n", 1);
  const [, quoted, plain] = /^.* (?:"b\/(.*)"|b\/(.*))$/s.exec(header) ?? [];
  if (quoted === undefined) return plain ?? header;
  const bytes = Buffer.from(quoted)
    .toString("latin1")
    .replace(
      /\\(?:([0-7]{3})|(["\\]))/g,
      (_, octal, mark) => mark ?? String.fromCharCode(Number.parseInt(octal, 8)),
    );
  return Buffer.from(bytes, "latin1").toString();
}

/** The first changed lines without their numbers. */
function shapeOf(file: string): string {
  const changed = file.slice(0, 4000).match(/^[+-](?![+-]{2} ).*/gm) ?? [];
  return changed.join("\n").replace(/\d+/g, "");
}

/** The largest cap on each size that keeps their sum within `total`. */
function fairShare(sizes: number[], total: number): number {
  let remaining = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(remaining / (sizes.length - index));
    if (size > share) return share;
    remaining -= size;
  }
  return Infinity;
}
