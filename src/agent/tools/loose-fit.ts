import { diffArrays } from "diff";

/** `text` takes the place of the characters from `start` up to `end`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** A line that is not blank. `raw` is `indent`, `body` and any trailing space. */
interface Line {
  start: number;
  raw: string;
  indent: string;
  body: string;
  /** The blank lines before it, with their endings. */
  gap: string;
}

/** A line of `old`, and the file's line that it stands for. */
interface Pair {
  sent: Line;
  actual: Line;
}

const maxEditedLines = 2000;

/**
 * The places where `old` fits but for blank lines, indentation and trailing space. Space inside a line counts.
 * An only place comes with `replacement` in the file's layout, unless its indentation would be a guess.
 */
export function looseFits(
  file: string,
  old: string,
  replacement: string,
): (Omit<Splice, "text"> & { text?: string })[] {
  const lines = linesOf(file);
  const wanted = linesOf(old);
  const places = lines.flatMap((_, at) =>
    wanted.length > 0 && fitsAt(lines, at, old, wanted) ? [lines.slice(at, at + wanted.length)] : [],
  );
  return places.map((actual) => {
    const start = actual[0]?.start ?? 0;
    const last = actual.at(-1);
    const end = last ? last.start + last.raw.length : start;
    if (places.length > 1) return { start, end };
    const whole = inWholeLines([old, replacement], wanted, actual);
    const [sent = [], added = []] = whole.map(linesOf);
    const pairs = sent.flatMap((line, index) => (actual[index] ? { sent: line, actual: actual[index] } : []));
    const text = isAlready(added, actual) ? file.slice(start, end) : laidOut(added, pairs, lines);
    return text === undefined ? { start, end } : withMargins(file, { start, end, text }, whole);
  });
}

function linesOf(text: string): Line[] {
  const lines: Line[] = [];
  let start = text.startsWith("\ufeff") ? 1 : 0;
  let gap = "";
  for (const raw of text.slice(start).split("\n")) {
    const body = raw.trim();
    if (body) lines.push({ start, raw, indent: raw.slice(0, raw.indexOf(body)), body, gap });
    gap = body ? "" : `${gap}${raw}\n`;
    start += raw.length + 1;
  }
  return lines;
}

/** An `old` of several lines may begin and end in the middle of one. */
function fitsAt(lines: Line[], at: number, old: string, wanted: Line[]): boolean {
  return wanted.every(({ body }, index) => {
    const actual = lines[at + index]?.body ?? "";
    if (actual === body || wanted.length === 1) return actual === body;
    if (index === 0) return /^\S/.test(old) && actual.endsWith(body);
    return index === wanted.length - 1 && /\S$/.test(old) && actual.startsWith(body);
  });
}

/** Puts around `old` and its replacement what `old` has left out of its first and last line. */
function inWholeLines(texts: string[], wanted: Line[], actual: Line[]): string[] {
  const [first, last] = [actual[0], actual.at(-1)];
  const lead = first?.body.slice(0, -(wanted[0]?.body.length ?? 0)) ?? "";
  const tail = last?.body.slice(wanted.at(-1)?.body.length) ?? "";
  const isRestExact = wanted.slice(1).every(({ indent }, index) => indent === actual[index + 1]?.indent);
  const lacksIndent = /^\S/.test(texts[0] ?? "") && wanted.length > 1 && isRestExact;
  return texts.map((text) => (lacksIndent ? first?.indent : "") + lead + text + tail);
}

/** An edit of white space alone that is sent twice must not be made twice. */
function isAlready(added: Line[], actual: Line[]): boolean {
  const spelled = (lines: Line[]) => lines.map(({ gap, raw }, index) => (index ? gap : "") + raw).join("\n");
  return spelled(added) === spelled(actual);
}

/** What the edit leaves as it was keeps the file's white space, and the rest follows that. */
function laidOut(added: Line[], pairs: Pair[], file: Line[]): string | undefined {
  const origins = originsOf(added, pairs);
  const steps = { sent: stepOf([pairs.map(({ sent }) => sent), added]), actual: stepOf([file]) };
  const lines: string[] = [];
  for (const [index, line] of added.entries()) {
    const origin = origins[index];
    const indent = origin?.sent.indent === line.indent ? origin.actual.indent : indentFor(line, pairs, steps);
    if (indent === undefined) return undefined;
    const model = [origin ?? [], pairs]
      .flat()
      .find((pair) => pair !== pairs[0] && isSpacedAlike(pair.sent, line) && (pair === origin || line.gap));
    const gap = index === 0 ? "" : (model?.actual ?? line).gap;
    const text = origin?.sent.raw === line.raw ? origin.actual.raw : indent + line.raw.trimStart();
    lines.push(gap + text);
  }
  return lines.join("\n");
}

const isSpacedAlike = (a: Line, b: Line) => a.gap === b.gap && a.indent === b.indent;

/** For each new line, the line that it keeps or rewrites. */
function originsOf(added: Line[], pairs: Pair[]): (Pair | undefined)[] {
  const bodies = (lines: Line[]) => lines.map(({ body }) => body);
  const before = bodies(pairs.map(({ sent }) => sent));
  const rest = [...pairs];
  let removed: Pair[] = [];
  return (diffArrays(before, bodies(added), { maxEditLength: maxEditedLines }) ?? []).flatMap((part) => {
    if (part.added) return part.value.map(() => removed.shift());
    const taken = rest.splice(0, part.value.length);
    removed = part.removed ? taken : [];
    return part.removed ? [] : taken;
  });
}

/** One level of indentation: the commonest step from a line to a deeper one. */
function stepOf(texts: Line[][]): string | undefined {
  const counts = new Map<string, number>();
  for (const lines of texts) {
    for (const [index, { indent }] of lines.entries()) {
      const step = indent.slice((lines[index - 1]?.indent ?? indent).length);
      if (/^(\t| {2,4}| {8})$/.test(step)) counts.set(step, (counts.get(step) ?? 0) + 1);
    }
  }
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** Undefined where the file indents lines differently that `old` indents alike. In Python a guess would change the meaning. */
function indentFor(
  { indent }: Line,
  pairs: Pair[],
  steps: Record<keyof Pair, string | undefined>,
): string | undefined {
  const distance = ({ sent }: Pair) => Math.abs(sent.indent.length - indent.length);
  const nearest = pairs.reduce((best, pair) => (distance(pair) < distance(best) ? pair : best));
  const alike = pairs.filter(({ sent }) => sent.indent === nearest.sent.indent);
  const base = nearest.actual.indent;
  if (alike.some(({ actual }) => actual.indent !== base)) return undefined;
  const own = steps.actual ?? steps.sent ?? " ";
  // Where only the spelling of a tab differs, or nothing, a line that is aligned with another stays so.
  const spelling = ["\t", own].find((tab) =>
    pairs.every(({ sent, actual }) => sent.indent.replaceAll("\t", tab) === actual.indent),
  );
  if (spelling && base) return indent.replaceAll("\t", spelling);

  const width = indent.length - nearest.sent.indent.length;
  const tab = " ".repeat(Math.round(nearest.sent.indent.length / Math.max(1, base.length)) || 4);
  const sent =
    steps.sent ?? (`${indent}${nearest.sent.indent}`.includes("\t") ? "\t" : own.replace("\t", tab));
  const levels = Math.trunc(width / sent.length);
  const spaces = width % sent.length;
  if (width >= 0) return base + own.repeat(levels) + " ".repeat(spaces);
  const kept = base.length + levels * own.length + spaces;
  return kept < 0 ? undefined : base.slice(0, kept);
}

/** Widens the splice by the line ends and blank lines around it, where the edit changes those. */
function withMargins(file: string, splice: Splice, [old = "", replacement = ""]: string[]): Splice {
  const breaks = (space: string) => space.split("\n").length - 1;
  const before = (text: string) => text.slice(0, text.length - text.trimStart().length);
  const after = (text: string) => text.slice(text.trimEnd().length);
  const isRemoval = splice.text === "";
  let { start, end, text } = splice;

  const lead = { old: breaks(before(old)), new: breaks(before(replacement)) };
  if (lead.old !== lead.new || isRemoval) {
    const space = after(file.slice(0, start));
    const from = lead.old > 1 ? space.indexOf("\n") : lead.old === 1 ? space.lastIndexOf("\n") : -1;
    if (from >= 0) start -= space.length - from;
    text = "\n".repeat(lead.new) + text;
  }
  const trail = { old: breaks(after(old)), new: isRemoval ? 0 : breaks(after(replacement)) };
  if (trail.old !== trail.new) {
    const space = before(file.slice(end));
    end += 1 + (trail.old > 1 ? space.lastIndexOf("\n") : trail.old === 1 ? space.indexOf("\n") : -1);
    text += "\n".repeat(trail.new);
  }
  return { start, end, text };
}
