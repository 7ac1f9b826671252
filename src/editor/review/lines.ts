// Which lines and files a verdict speaks of.
import { looseNote } from "../../protocol/beyond-tests.ts";
import { testChangeKinds } from "../../protocol/causes.ts";
import type { ChangedFile } from "../../protocol/change.ts";
import type { Finding, Verdict } from "../../protocol/verdict.ts";

export interface Mark {
  line: number;
  state: "held" | "loose";
  note: string;
}

const heldNote = "A test holds this line: it failed when the line was broken on purpose.";

/** A line that was not tried, or that the verdict had no room to list, has none. */
export function marksIn({ lines }: Pick<Verdict, "lines">, path: string): Mark[] {
  const held = (lines?.heldRanges ?? [])
    .flatMap(({ file, ranges }) => (file === path ? ranges : []))
    .flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, index) => first + index));
  const loose = (lines?.loose ?? []).filter(({ file }) => file === path);
  return [
    ...held.map((line): Mark => ({ line, state: "held", note: heldNote })),
    ...loose.map((each): Mark => ({ line: each.line, state: "loose", note: looseNote(each) })),
  ];
}

const linesOf = (text: string) => text.split(/\r?\n/);

/** A name may begin with those of the suites around it. Null when no line has it. */
export function lineOfTest(name: string, source: string): number | null {
  const own = name.split(/ > | › |::/).at(-1) ?? name;
  const lines = linesOf(source);
  const spellings = [`"${own}"`, `'${own}'`, `\`${own}\``, `${own}(`, own];
  return spellings.map((text) => lines.findIndex((line) => line.includes(text)) + 1).find(Boolean) ?? null;
}

const suppression = /(disable|ignore|nocheck|expect-error|noqa|nolint|allow\(|SuppressWarnings)/;

/**
 * A finding names only its file. Its line is the one that its message names, or else the new line that has what it
 * quotes, or else where the change begins, from the test that it names on.
 */
export function lineOfFinding(
  { kind, file, message, tests }: Finding,
  before: string,
  after: string,
): number {
  const quoted = [...message.matchAll(/`([^`]+)`/g)].flatMap(([, text]) => text ?? []);
  const place = quoted.map((text) => /^(.*):(\d+)$/.exec(text)).find((parts) => parts?.[1] === file);
  if (place) return Number(place[2]);
  const [old, lines] = [linesOf(before), linesOf(after)];
  const known = new Set(old);
  const added = lines.flatMap((text, index) => (known.has(text) ? [] : { text, line: index + 1 }));
  const isAbout = (text: string) =>
    kind === "suppression-added" ? suppression.test(text) : quoted.some((words) => text.includes(words));
  const testLine = tests?.names.map((name) => lineOfTest(name, after)).find(Boolean);
  const firstDifference = lines.findIndex((text, index) => text !== old[index]) + 1;
  const found = added.find(({ text }) => isAbout(text)) ?? added.find(({ line }) => line >= (testLine ?? 1));
  return found?.line ?? testLine ?? Math.max(firstDifference, 1);
}

/** Where a line of the new text parts from the old line that is most like it, counted from 0. */
export function columnOfEdit(before: string, after: string, line: number): number {
  const text = linesOf(after)[line - 1] ?? "";
  let column = 0;
  for (const old of linesOf(before)) {
    let shared = 0;
    while (shared < text.length && old[shared] === text[shared]) shared++;
    column = Math.max(column, shared);
  }
  return column < text.length ? column : 0;
}

/** The changed files that the open findings are about. */
export function filesToReview(
  { findings, rewrites }: Pick<Verdict, "findings" | "rewrites">,
  changed: ChangedFile[],
): ChangedFile[] {
  const open = findings.filter(({ severity }) => severity === "review");
  const rewritten =
    rewrites && open.some(({ kind }) => testChangeKinds.includes(kind))
      ? [...rewrites.lines.map(({ file }) => file), ...rewrites.deleted.names]
      : [];
  const headings = open.flatMap(({ detail = "" }) => detail.match(/^diff --git .*/gm) ?? []);
  return changed.filter(
    ({ path }) =>
      open.some(({ file }) => file === path) ||
      rewritten.includes(path) ||
      headings.some((heading) => heading.endsWith(` b/${path}`)),
  );
}
