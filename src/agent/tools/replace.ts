import { clip, lineNumberAt } from "../../platform/text.ts";
import { looseFits, type Splice } from "./loose-fit.ts";

export interface Change {
  old: string;
  new: string;
  all?: boolean;
}

/** `line` is the first that changed. `refitted`: `old` matched only with its white space set aside. */
type Replacement =
  { ok: true; text: string; line: number; places: number; refitted: boolean } | { ok: false; why: string };

const toLf = (text: string) => text.replaceAll("\r\n", "\n");
const refused = (why: string): Replacement => ({ ok: false, why });

/** Replaces the only occurrence of `old`, or `all`. CRLF matches LF, and new lines end as those around them do. */
export function replace(text: string, change: Change): Replacement {
  const [plain, old, replacement] = [toLf(text), toLf(change.old), toLf(change.new)];
  if (old === "") return refused("`old` is empty. To make or replace a whole file, use write.");
  if (old === replacement) return refused("`old` and `new` are the same. Read the file first.");
  if (hasCopiedNumbers(old, plain)) return refused(copiedNumbers("old"));

  const exact = occurrences(plain, old, change.all ? old.length : 1).map((start) => ({
    start,
    end: start + old.length,
    text: replacement,
  }));
  const [first, second] = exact;
  if (second && !change.all) {
    return refused(ambiguity(plain, exact, "", "Include more of the text around it, or set `all`."));
  }
  if (first && (second || !isUnderIndented(plain, first, old))) return spliced(text, exact, false);

  const loose = looseFits(plain, old, replacement);
  if (loose.length > 1) {
    const advice = "Copy it exactly, with more of the text around it.";
    return refused(ambiguity(plain, loose, " but for white space", advice));
  }
  const [fit] = loose;
  if (fit?.text === undefined) {
    return first ? spliced(text, exact, false) : refused(`\`old\` was not found.${nearestLines(plain, old)}`);
  }
  if (fit.text === plain.slice(fit.start, fit.end)) {
    return refused(`line ${lineNumberAt(plain, fit.start)} already reads as \`new\` would leave it.`);
  }
  return spliced(text, [{ ...fit, text: fit.text }], true);
}

/** A line with too little indentation still matches exactly, and the lines that are added beside it would lack the rest. */
function isUnderIndented(plain: string, { start, text }: Splice, old: string): boolean {
  const indent = /^(?:\t+| {2,})(?=\S)/.exec(old)?.[0];
  const before = plain.slice(plain.lastIndexOf("\n", start) + 1, start);
  if (!indent || !/^[ \t]+$/.test(before) || old.trim().includes("\n")) return false;
  return new RegExp(`\n${indent}\\S`).test(text);
}

/** The splices are in order, and count in the text with LF endings. */
function spliced(text: string, splices: Splice[], refitted: boolean): Replacement {
  let result = "";
  let done = { inText: 0, inPlain: 0 };
  for (const splice of splices) {
    const start = advance(text, done.inText, splice.start - done.inPlain);
    result += text.slice(done.inText, start) + splice.text.replace(/\n/g, () => lineEndingAt(text, start));
    done = { inText: advance(text, start, splice.end - splice.start), inPlain: splice.end };
  }
  result += text.slice(done.inText);
  const line = firstChangedLine(text, result);
  return { ok: true, text: result, line, places: splices.length, refitted };
}

function firstChangedLine(old: string, text: string): number {
  const before = old.split("\n");
  const after = text.split("\n");
  return after.findIndex((line, index) => line !== before[index]) + 1 || after.length;
}

function ambiguity(plain: string, matches: { start: number }[], how: string, advice: string): string {
  const numbers = [...new Set(matches.slice(0, 10).map(({ start }) => lineNumberAt(plain, start)))];
  const lines = plain.split("\n");
  const shown = numbers.map((number) => clip(lines[number - 1] ?? "", 200)).join("\n");
  return `\`old\` matches ${matches.length} times${how} (lines ${numbers.join(", ")}). ${advice} Those lines read:\n${shown}`;
}

/** As `read` and `search` number a line, and as the tools of other agents do. */
const numbered = /^(?:[^\s:]+[:-](?=\d+[:-]))? *(\d+)(?:[\t:|→-]|$)(.*)$/s;

/** Whether `sent` is mostly lines of the file, behind rising numbers which the file does not have. */
export function hasCopiedNumbers(sent: string, file: string): boolean {
  const lines = sent.split("\n").filter((line) => line.trim());
  const found = lines.flatMap((line) => {
    const [, number, rest = ""] = numbered.exec(line) ?? [];
    return number ? { line, number: Number(number), rest: rest.trim() } : [];
  });
  // A copy may begin after the first line's number.
  if (found.length < lines.length - 1 || (found.length < lines.length && numbered.test(lines[0] ?? "")))
    return false;
  if (found.some(({ number }, index) => number < (found[index - 1]?.number ?? 0))) return false;
  const known = new Set(file.split("\n").map((line) => line.trim()));
  const worded = found.filter(({ rest }) => rest);
  const copied = worded.filter(({ line, rest }) => known.has(rest) && !file.includes(line.trim()));
  return copied.length > 0 && copied.length * 2 >= worded.length;
}

export function copiedNumbers(field: string): string {
  return `\`${field}\` has line numbers, which are no part of the file. Send each line without its number and the tab after it.`;
}

/**
 * A file's new content with the byte-order mark and line endings of its old text, which a model cannot see.
 * A line that was there keeps its ending, and a new one ends as most do.
 */
export function inLayoutOf(old: string, content: string): string {
  const text = old.startsWith("\ufeff") ? content.replace(/^\ufeff?/, "\ufeff") : content;
  if (!old.includes("\r\n")) return text;
  const oldLines = old.split("\n").slice(0, -1);
  const known = new Set(oldLines);
  const isMostlyCrlf = oldLines.filter((line) => line.endsWith("\r")).length * 2 >= oldLines.length;
  return toLf(text).replace(/([^\n]*)\n/gy, (_, line: string) => {
    const isCrlf = known.has(line) === known.has(`${line}\r`) ? isMostlyCrlf : !known.has(line);
    return isCrlf ? `${line}\r\n` : `${line}\n`;
  });
}

/** Each search goes on `step` characters after the start of the last match. */
function occurrences(text: string, part: string, step: number): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) found.push(at);
  return found;
}

/** The index `count` characters after `from`, where CRLF counts as one. */
function advance(text: string, from: number, count: number): number {
  let index = from;
  for (let passed = 0; passed < count; passed++) index += text.startsWith("\r\n", index) ? 2 : 1;
  return index;
}

function lineEndingAt(text: string, index: number): string {
  const next = text.indexOf("\n", index);
  return text[(next >= 0 ? next : text.lastIndexOf("\n")) - 1] === "\r" ? "\r\n" : "\n";
}

const maxComparedLines = 20;
const wordsOf = (line: string) => new Set(line.toLowerCase().match(/[\p{L}\p{N}_]+|\S/gu));

/** The stretch of the file that shares most words with what was wanted, line for line. */
function nearestLines(text: string, wanted: string): string {
  const lines = text.split("\n");
  const words = lines.map(wordsOf);
  const wantedWords = wanted.trim().split("\n").slice(0, maxComparedLines).map(wordsOf);
  let best = { start: 0, score: 0 };
  for (let start = 0; start < lines.length; start++) {
    const score = wantedWords.reduce((sum, line, offset) => sum + likeness(line, words[start + offset]), 0);
    if (score > best.score) best = { start, score };
  }
  if (best.score === 0) return " Nothing in the file is like it. Read the file again.";
  const nearest = lines.slice(best.start, best.start + wantedWords.length).map((line) => clip(line, 300));
  return ` The nearest text, from line ${best.start + 1}:\n${nearest.join("\n")}`;
}

function likeness(a: Set<string>, b: Set<string> = new Set()): number {
  const shared = [...a].filter((word) => b.has(word)).length;
  return shared === 0 ? 0 : shared / (a.size + b.size - shared);
}
