import { diffArrays } from "diff";
import { rustTestSpans, type Span, withoutComments } from "../change/code.ts";
import { isSourcePath, languageOf } from "../change/paths.ts";
import { failInRemovedCase, type Mutant, mutantsOf, type Splice } from "./mutations.ts";
import { overlookedEdits } from "./overlooked.ts";
import {
  above,
  core,
  isFunction,
  isString,
  type Node,
  parts,
  passesErrorOn,
  readStatements,
  type Statement,
} from "./statements.ts";

export type { Mutant, Splice };

/** A statement over several lines counts once, at the first of them that changed. */
export interface ChangedLine {
  line: number;
  /** The most telling comes first. */
  mutants: Mutant[];
  /** It did not change, while lines like it did. */
  isOverlooked?: boolean;
  /** A guard stood here, and its mutant fails in that case. */
  wasGuard?: boolean;
}

/** One run of changed lines. Removed code counts at the line where it stood. */
export interface Hunk {
  lines: number[];
  revert: Splice;
}

export interface ChangedSource {
  lines: ChangedLine[];
  hunks: Hunk[];
  isParsed: boolean;
}

/** A text in lines, each with its line end. `starts` has one more entry, for the end of the text. */
interface Side {
  text: string;
  lines: string[];
  starts: number[];
  /** Rust's inline tests. */
  tests: Span[];
}

/** The lines of each side that differ, counted from 0 and without the `end`. */
type Difference = Record<"old" | "current", Span>;

/** A changed line, and the difference that it is in. */
type Found = ChangedLine & { difference?: Difference };

const notBehaviour =
  /\.(html|s?css|sql)$|\.d\.[cm]?ts$|\.gradle(\.kts)?$|(^|\/)(setup\.py|docs?\/conf\.py|[\w.-]+\.config\.[cm]?[jt]s)$/;
/** Under `src/`, such a name is that of a package, as in `com/example`. */
const besideProduct =
  /^((?!src\/)[^/]+\/)*_?(examples?|bench(es|marks?)?|docs?)\/|[._]bench\.\w+$|(^|\/)(benchmark\.\w+|build\.rs)$/;
const generatedPath =
  /(^|\/)(dist|third[-_]?party|_*generated_*)\/|[.-]min\.js$|[._](pb|pb2|pb2_grpc|gen|generated)\.\w+$|(^|\/)zz_generated/;
const generatedMark =
  /^\W*(@generated\b|(code |this file (is|was) )?(auto-?|automatically )?generated\b.*\bdo not (edit|modify)|(this file (is|was) )?(auto-?|automatically )generated\b)/im;
/** Time grows with the square of this. A file that differs by more is one hunk. */
const maxEditLength = 3000;
/** Shorter statements are alike by chance. */
const minMovedChars = 20;

/** False for docs, data, configuration, tests, examples, benchmarks, and generated or vendored code. */
export function mayHoldBehaviour(path: string): boolean {
  return (
    isSourcePath(path) && ![notBehaviour, besideProduct, generatedPath].some((pattern) => pattern.test(path))
  );
}

/**
 * Needs `loadGrammars` to have been given the path. A side that does not exist is empty, and a deleted file has no
 * lines to count. Offsets are those of `after`.
 */
export function readChangedSource(path: string, before: string, after: string): ChangedSource {
  if (hasNoLines(path, after)) return { lines: [], hunks: [], isParsed: false };
  const [old, current] = [sideOf(path, before), sideOf(path, after)];
  const differences = differencesOf(old, current);
  const parsed = changedStatements(path, old, current, differences);
  const found = parsed ?? changedText(path, old, current, differences);
  const lines = new Map<number, ChangedLine>();
  const hunks = new Map<Difference, Set<number>>();
  const seen = new Set<string>();
  // Statements of one function can share a mutant, which then belongs to the first.
  const isFirst = ({ start, end, text }: Mutant) => seen.size < seen.add(`${start} ${end} ${text}`).size;
  const counted = new Set(found.map(({ line }) => line));
  for (const { line, mutants, difference, ...marks } of found.toSorted((a, b) => a.line - b.line)) {
    const placed = mutants.filter(isFirst).map((mutant) => {
      // What is taken off the end of a chain starts on the line before it.
      const start = mutant.start + Math.max(0, after.slice(mutant.start, mutant.end).search(/\S/));
      const at = lineAt(current, start) + 1;
      const isLater = at > line && at <= (difference?.current.end ?? 0) && mutant.end > mutant.start;
      return isLater && !counted.has(at) ? { ...mutant, line: at } : mutant;
    });
    lines.set(line, {
      ...marks,
      line,
      mutants: [...(lines.get(line)?.mutants ?? []), ...placed],
    });
    if (difference) hunks.set(difference, (hunks.get(difference) ?? new Set<number>()).add(line));
  }
  return {
    lines: [...lines.values()],
    hunks: [...hunks].map(([difference, within]) => ({
      lines: [...within],
      revert: revertOf(difference, old, current),
    })),
    isParsed: parsed !== undefined,
  };
}

/** By the text alone, which is quick and rough. */
export function countChangedLines(path: string, before: string, after: string): number {
  if (hasNoLines(path, after)) return 0;
  const [old, current] = [sideOf(path, before), sideOf(path, after)];
  return changedText(path, old, current, differencesOf(old, current)).length;
}

function hasNoLines(path: string, text: string): boolean {
  return !mayHoldBehaviour(path) || text === "" || generatedMark.test(text.slice(0, 1000));
}

function sideOf(path: string, text: string): Side {
  // A byte-order mark is no change, and no revert moves it.
  const skipped = Number(text.startsWith("\ufeff"));
  const lines = text === "" ? [] : text.slice(skipped).split(/(?<=\n)/);
  const starts = [skipped];
  for (const { length } of lines) starts.push((starts.at(-1) ?? 0) + length);
  return { text, lines, starts, tests: languageOf(path) === "rust" ? rustTestSpans(text) : [] };
}

function differencesOf(old: Side, current: Side): Difference[] {
  const trimmed = ({ lines }: Side) => lines.map((line) => line.trimEnd());
  const runs = diffArrays(trimmed(old), trimmed(current), { maxEditLength });
  if (!runs)
    return [{ old: { start: 0, end: old.lines.length }, current: { start: 0, end: current.lines.length } }];
  const differences: Difference[] = [];
  let [from, to] = [0, 0];
  let open: Difference | undefined;
  for (const { added, removed, count } of runs) {
    if (!added && !removed) open = undefined;
    else if (!open) {
      open = { old: { start: from, end: from }, current: { start: to, end: to } };
      differences.push(open);
    }
    if (!added) from += count;
    if (!removed) to += count;
    if (open) [open.old.end, open.current.end] = [from, to];
  }
  return differences;
}

/** Inline tests stay as they are, or the tests that should notice would go with the code. */
function revertOf(difference: Difference, old: Side, current: Side): Splice {
  const linesOf = (side: Side, { start, end }: Span, inTests: boolean) =>
    side.lines.slice(start, end).filter((_, index) => isTestLine(side, start + index) === inTests);
  const restored = linesOf(old, difference.old, false).map((line) =>
    line.endsWith("\n") ? line : `${line}\n`,
  );
  const [start = 0, end = 0] = [
    current.starts[difference.current.start],
    current.starts[difference.current.end],
  ];
  const lineEnd = start === current.text.length && !current.text.endsWith("\n") ? "\n" : "";
  return { start, end, text: [lineEnd, ...restored, ...linesOf(current, difference.current, true)].join("") };
}

function isTestLine({ tests, starts, lines }: Side, index: number): boolean {
  const last = (starts[index] ?? 0) + (lines[index]?.trimEnd().length ?? 0);
  return tests.some(({ start, end }) => start < last && last <= end);
}

/** The first index below `length` for which `isPast` holds, given that it then holds for all later ones. */
function firstIndex(length: number, isPast: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Counted from 0. */
function lineAt({ lines, starts }: Side, offset: number): number {
  return firstIndex(lines.length, (index) => (starts[index + 1] ?? 0) > offset);
}

function whereItStood({ current: { start } }: Difference, { lines }: Side): number {
  return Math.min(start + 1, lines.length);
}

const idleLines = [
  /^(\W*|end|fi|done|esac|\W*else\W*)$|^--\s/,
  /^(import|using|use|require|package|from)\b|^#\s*(include|pragma|if|el|endif|define \w*VERSION)/,
  // A declaration in the manner of C.
  /^(?!(return|goto|throw|delete|echo|print|yield|await|new|else)\b)(\w+[\s*]+)+\w+(\([^=]*\)|(, \**\w+)*);$/,
];

/** Without a tree, a line counts if it has a word outside comments and imports, and was not only moved. */
function changedText(path: string, old: Side, current: Side, differences: Difference[]): Found[] {
  // Comment marks go by the kind of file, so one of an unknown kind is read as its like.
  const like = languageOf(path) ? path : /\.(rb|pl|exs?)$/.test(path) ? "like.sh" : "like.kt";
  const codeOf = (side: Side) => {
    const code = withoutComments(side.text, like);
    return ({ start, end }: Span) =>
      side.lines.slice(start, end).flatMap((_, offset) => {
        const index = start + offset;
        const text = code.slice(side.starts[index], side.starts[index + 1]).trim();
        const isIdle = text.length < 500 && idleLines.some((pattern) => pattern.test(text));
        return isIdle || isTestLine(side, index) ? [] : [{ line: index + 1, text: text.replace(/\s/g, "") }];
      });
  };
  const [oldCode, currentCode] = [codeOf(old), codeOf(current)];
  const sides = differences.map((difference) => ({
    difference,
    removed: oldCode(difference.old),
    added: currentCode(difference.current),
  }));
  const joined = (lines: { text: string }[]) => lines.map(({ text }) => text).join("");
  const allRemoved = new Set(sides.map(({ removed }) => joined(removed)));
  const allAdded = new Set(sides.map(({ added }) => joined(added)));
  return sides.flatMap(({ difference, removed, added }) => {
    const isMoved = added.length > 0 ? allRemoved.has(joined(added)) : allAdded.has(joined(removed));
    if (isMoved || added.length + removed.length === 0) return [];
    const lines = added.length > 0 ? added.map(({ line }) => line) : [whereItStood(difference, current)];
    return lines.map((line) => ({ line, mutants: [], difference }));
  });
}

/** A statement, with what compares it to those of the other side. */
interface Placed extends Statement {
  /** Equal where only layout, comments, types, quotes or a renaming differ. */
  key: string;
  /** Its first line in a difference, or else its first, from 0. */
  index: number;
  difference?: Difference;
  /** Equal on both sides for a statement that begins on a line which did not change. */
  anchor?: string;
  /** The same statement on the other side. */
  twin?: Placed;
  parent?: Placed;
}

function changedStatements(
  path: string,
  old: Side,
  current: Side,
  differences: Difference[],
): Found[] | undefined {
  const read = ({ text, tests }: Side) =>
    readStatements(path, text)?.filter(
      ({ node }) => !tests.some(({ start, end }) => start <= node.start && node.start < end),
    );
  const after = read(current);
  if (!after) return undefined;
  const before = read(old) ?? [];
  const was = place(before, after, old, differences, "old");
  const is = place(after, before, current, differences, "current");
  pair(was, is);
  const gone = was.filter(({ twin }) => !twin);
  // By their difference, and again by their function.
  const oldNodes = new Map<Difference | string | undefined, Node[]>();
  for (const { difference, node: whole, nodes } of gone)
    for (const place of [difference, signatureAt(whole)]) {
      if (!oldNodes.has(place)) oldNodes.set(place, []);
      for (const node of nodes) oldNodes.get(place)?.push(node);
    }
  const newText = differences
    .flatMap(({ current: { start, end } }) => current.lines.slice(start, end))
    .join("");
  const surroundingsOf = ({ difference, node }: Placed) => {
    const replaced = oldNodes.get(difference) ?? [];
    return {
      source: current.text,
      replaced,
      lost: oldNodes.get(signatureAt(node)) ?? replaced,
      added: newText,
    };
  };
  const movedBy = moveFinder(differences, current);
  const added = is
    .filter(
      (each) =>
        (each.holdsBehaviour || isFunction(core(each.node))) &&
        (each.twin ? changedBlock(each, each.twin) : each.difference),
    )
    .map((each) => ({
      each,
      mutants: mutantsOf(path, each, surroundingsOf(each)),
    }))
    // A signature counts only for a new default value or an unread parameter, and an error passed on only for a condition that it lost.
    .filter(
      ({ each, mutants }) => mutants.length > 0 || !(isFunction(core(each.node)) || passesErrorOn(each.node)),
    )
    .map(({ each, mutants }) => ({
      line: each.index + 1,
      mutants,
      difference: each.difference ?? movedBy(each),
    }));
  const replaced = new Set(added.map(({ difference }) => difference));
  const removals = new Map<Difference, Placed[]>();
  for (const each of gone.filter(wasInUse)) {
    if (!each.difference || replaced.has(each.difference)) continue;
    if (!removals.has(each.difference)) removals.set(each.difference, []);
    removals.get(each.difference)?.push(each);
  }
  const removed = [...removals].map(([difference, statements]) => {
    const { start, end } = difference.current;
    const mutants =
      start < end ? [] : failInRemovedCase(path, statements, old.text, current.starts[start] ?? 0);
    return {
      line: whereItStood(difference, current),
      mutants,
      difference,
      ...(mutants.length > 0 && { wasGuard: true }),
    };
  });
  const changed = new Set([...added, ...removed].map(({ line }) => line));
  const overlooked = overlookedEdits(before, after)
    .map((mutant) => ({ line: lineAt(current, mutant.start) + 1, mutants: [mutant], isOverlooked: true }))
    .filter(({ line }) => !changed.has(line));
  return [...added, ...removed, ...overlooked];
}

function place(
  statements: Statement[],
  others: Statement[],
  side: Side,
  differences: Difference[],
  which: keyof Difference,
): Placed[] {
  const elsewhere = new Set(others.flatMap(({ tokens }) => tokens.map(({ text }) => text)));
  const renamed = new Set(
    statements
      .flatMap(({ tokens }) => tokens.filter((token) => declares(token) && !elsewhere.has(token.text)))
      .map(({ text }) => text),
  );
  const word = (node: Node) => {
    if (node.children.length > 0 && !isString(node))
      return `${node.type}/${/arguments|argument_list/.test(node.type) ? parts(node).length : ""}`;
    if (isString(node)) return node.text.replace(/["'`\r]/g, "");
    return node.type === "identifier" && renamed.has(node.text) ? "_" : node.text.replace(/["'`]/g, "");
  };
  const from = (line: number) =>
    differences[firstIndex(differences.length, (index) => (differences[index]?.[which].end ?? 0) > line)];
  return statements.map((statement) => {
    const spans = statement.tokens.map(({ start, end }) => ({
      first: lineAt(side, start),
      last: lineAt(side, end - 1),
    }));
    const first = spans[0]?.first ?? lineAt(side, statement.node.start);
    const touched = spans.find((span) => (from(span.first)?.[which].start ?? Infinity) <= span.last);
    const next = from(touched?.first ?? first);
    // Lines may also have been taken out of the middle of it.
    const difference =
      next && (touched || next[which].start <= lineAt(side, statement.node.end - 1)) ? next : undefined;
    const index = touched && difference ? Math.max(touched.first, difference[which].start) : first;
    const following = from(first);
    const linesAhead = (following?.[which].start ?? side.lines.length) - first;
    return Object.assign(statement, {
      key: statement.nodes.map(word).join(" "),
      index,
      difference,
      anchor: linesAhead > 0 ? `${linesAhead} ${following?.old.start}` : undefined,
    }) as Placed;
  });
}

/** Whether a name is given here to a variable or a parameter. */
function declares({ type, field, parent }: Node): boolean {
  if (type !== "identifier" || !parent) return false;
  if (
    /parameters$/.test(parent.type) ||
    (parent.parent?.type === "short_var_declaration" && parent.field === "left")
  )
    return true;
  return (
    /^(name|pattern|left)$/.test(field ?? "") &&
    /declarator$|parameter|^(let_declaration|assignment|for_\w+)$/.test(parent.type)
  );
}

/** Finds each statement's twin: first among those that stayed or were laid out anew, then among those that moved. */
function pair(was: Placed[], is: Placed[]): void {
  const byKey = new Map<string, Set<Placed>>();
  for (const each of was) byKey.set(each.key, (byKey.get(each.key) ?? new Set<Placed>()).add(each));
  const match = (fits: (old: Placed, current: Placed) => boolean) => {
    for (const each of is.filter(({ twin }) => !twin)) {
      const alike = byKey.get(each.key) ?? new Set();
      for (const old of alike) {
        if (!fits(old, each)) continue;
        [old.twin, each.twin] = [each, old];
        alike.delete(old);
        break;
      }
    }
  };
  match((old, current) => current.anchor !== undefined && old.anchor === current.anchor);
  match((old, current) => old.difference === current.difference);
  match((old, current) => !old.difference || !current.difference);
  match(
    (old, current) =>
      (current.parent?.twin !== undefined && current.parent.twin === old.parent) ||
      current.tokens.reduce((sum, { text }) => sum + text.length, 0) >= minMovedChars ||
      isFunction(core(current.node)),
  );
}

const signatureAt = (node: Node) => above(node, isFunction)?.text.split("\n", 1)[0] ?? "";

/**
 * A statement that left one block of its function for another, both of which were there before, now runs at other times.
 * Its own line need not have changed: a brace may have moved past it.
 */
function changedBlock(current: Placed, old: Placed): boolean {
  return (
    [current.parent, old.parent].every((block) => !block || block.twin) &&
    (current.parent?.key !== old.parent?.key || isInLaterBranch(current) !== isInLaterBranch(old)) &&
    signatureAt(current.node) === signatureAt(old.node)
  );
}

/** What put an unchanged line in another block: the nearest differences of its function on both sides, taken as one. */
function moveFinder(differences: Difference[], current: Side): (statement: Placed) => Difference | undefined {
  const joined = new Map<string, Difference>();
  return ({ node, index }) => {
    const { start, end } = above(node, isFunction) ?? { start: 0, end: current.text.length };
    const [top, bottom] = [lineAt(current, start), lineAt(current, end - 1) + 1];
    const near = differences.filter((each) => each.current.end > top && each.current.start <= bottom);
    const first = near.findLast((each) => each.current.end <= index);
    const last = near.find((each) => each.current.start > index);
    if (!first || !last) return first ?? last;
    const key = `${first.old.start} ${last.old.start}`;
    const span = (side: keyof Difference) => ({ start: first[side].start, end: last[side].end });
    if (!joined.has(key)) joined.set(key, { old: span("old"), current: span("current") });
    return joined.get(key);
  };
}

/** An `else` or a `finally` is no statement, so what it holds has the same parent as the first branch. */
function isInLaterBranch({ node, parent }: Placed): boolean {
  const isLater = ({ field, type }: Node) => field === "alternative" || /^(else|finally)_clause$/.test(type);
  const branch = isLater(node) ? node : above(node, (each) => each === parent?.node || isLater(each));
  return branch !== undefined && branch !== parent?.node;
}

/** To put back a declaration, or a whole function, that nothing uses any more shows nothing. */
function wasInUse({ node, holdsBehaviour, parent }: Placed): boolean {
  const isDeclaration = /declaration$|_definition$|_item$|_spec$/.test(core(node).type);
  if (!holdsBehaviour || isDeclaration || (!parent && core(node).type === "assignment")) return false;
  for (let outer = parent; outer; outer = outer.parent)
    if (!outer.twin && !outer.holdsBehaviour && outer.nodes.some(isFunction)) return false;
  return true;
}
