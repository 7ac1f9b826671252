// Reads a change into the lines to try, and turns a breakage of them into files.
import { randomInt } from "node:crypto";
import { listFiles, listTree, readObjects } from "../../platform/commits.ts";
import { fieldsOf } from "../../platform/git.ts";
import type { Repository } from "../../platform/repository.ts";
import { blobReader, type Range } from "../change/blobs.ts";
import { replaceSpans } from "../change/code.ts";
import { isTestPath } from "../change/paths.ts";
import { pacer } from "../checkout/slot.ts";
import { type Change, type Comparison, filesOf, namesFile, testsOf } from "../compare/comparison.ts";
import type { Overlay } from "../running/check-run.ts";
import { loadGrammars } from "../syntax.ts";
import type { Workbench } from "../workbench.ts";
import {
  type ChangedSource,
  countChangedLines,
  type Mutant,
  mayHoldBehaviour,
  readChangedSource,
  type Splice,
} from "./changed-lines.ts";
import { isLastResort } from "./mutations.ts";
import { unsteadyTests } from "./results.ts";
import type { Breakage, PlannedHunk, PlannedLine, Suite } from "./schedule.ts";
import { kindOfHunk } from "./tidy-ups.ts";

export interface Source {
  path: string;
  /** With LF line ends. */
  text: string;
  /** As the commit has it. */
  saved: string;
  mode: number;
  lines: PlannedLine[];
  /** Those of its lines that did not change, while lines like them did. */
  overlooked: number[];
}

/** No search gets through more files than this, and to parse them all would take longer than it may. */
const mostSources = (mutateMs = 0) => Math.max(200, mutateMs / 100);

/**
 * The changed source that is not guarded, in the order of its paths. A file that moved is compared with its old self.
 * `unread` counts the changed lines of the files that were too many.
 */
export async function readSources(
  { repository, signal, base, commit, mutate }: Workbench & Range & { mutate?: number },
  { files, guarded }: Change,
  { isRefactoring }: { isRefactoring: boolean },
): Promise<{ sources: Source[]; unread: number }> {
  const guards = new Set(guarded.flatMap(({ path, role }) => (role === "inline" ? [] : path)));
  const entries = await listTree(repository, commit, ["-r"]);
  const modes = new Map(entries.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.slice(0, 6)]));
  // Neither a deleted file nor a link has lines.
  const due = files.filter(
    ({ path }) => modes.get(path)?.startsWith("100") && !guards.has(path) && mayHoldBehaviour(path),
  );
  const mayHaveMoved =
    files.some(({ change }) => change === "deleted") && due.some(({ change }) => change === "added");
  const origins = mayHaveMoved ? await originsOf(repository, { base, commit }) : undefined;
  const read = blobReader(repository);
  const [sides] = await Promise.all([
    Promise.all(
      due.map(async ({ path }) => {
        const [before, after] = await Promise.all([
          read(base, origins?.get(path) ?? path),
          read(commit, path),
        ]);
        const text = after?.text ?? "";
        return { path, before: before?.text ?? "", text, saved: after?.saved ?? text };
      }),
    ),
    loadGrammars(due.map(({ path }) => path)),
  ]);
  const pace = pacer();
  const sources: Source[] = [];
  let unread = 0;
  for (const { path, before, text, saved } of sides) {
    await pace();
    signal.throwIfAborted();
    if (sources.length >= mostSources(mutate)) {
      unread += countChangedLines(path, before, text);
      continue;
    }
    const changed = readChangedSource(path, before, text);
    const own = changed.lines.filter(({ isOverlooked }) => !isOverlooked);
    const lines = plannedLines(path, text, isRefactoring ? { ...changed, lines: own, hunks: [] } : changed);
    const overlooked = changed.lines.flatMap(({ line, isOverlooked }) => (isOverlooked ? line : []));
    const mode = modes.get(path) === "100755" ? 0o755 : 0o644;
    if (lines.length > 0) sources.push({ path, text, saved, mode, lines, overlooked });
  }
  return { sources, unread };
}

async function originsOf(repository: Repository, { base, commit }: Range): Promise<Map<string, string>> {
  const args = ["diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", base, commit];
  const fields = fieldsOf(await readObjects(repository, [base, commit], args));
  return new Map(fields.flatMap((to, index) => (index % 3 === 2 ? [[to, fields[index - 1] ?? to]] : [])));
}

export function plannedLines(
  path: string,
  text: string,
  { lines, hunks, isParsed }: ChangedSource,
): PlannedLine[] {
  const breakage = (name: string, { tried, line, ...splice }: Mutant) => ({
    id: `${name} ${path}`,
    splices: [{ ...splice, path }],
    tried,
    line,
  });
  const planned = new Map(
    lines.map(({ line, mutants }): [number, PlannedLine] => [
      line,
      { path, line, mutants: mutants.map((mutant, index) => breakage(`${line}.${index}`, mutant)) },
    ]),
  );
  const guards = new Set(lines.flatMap(({ line, wasGuard }) => (wasGuard ? line : [])));
  const rewrites = hunks.map(({ revert }) => ({
    old: revert.text,
    now: text.slice(revert.start, revert.end),
  }));
  for (const [index, { lines: numbers, revert }] of hunks.entries()) {
    const rewrite = rewrites[index];
    const tried = revert.text.trim() === "" ? "the new code was taken out" : "the old code was put back";
    const own = numbers.flatMap((number) => planned.get(number) ?? []);
    const others = rewrites.flatMap((each) => (each === rewrite ? [] : each.now));
    const kind = isParsed && rewrite ? kindOfHunk(path, rewrite, others) : "edit";
    const isMutated =
      kind === "anew" &&
      own.every(({ mutants }) => mutants.length > 0) &&
      !own.every(({ mutants }) => mutants.every(isLastResort));
    const hunk: PlannedHunk = {
      revert: breakage(`hunk ${revert.start}-${revert.end}`, { ...revert, tried }),
      lines: own,
      isTidyUp: kind === "tidy-up" || isMutated || numbers.every((line) => guards.has(line)),
    };
    for (const line of hunk.lines) line.hunk ??= hunk;
  }
  return [...planned.values()];
}

const drawsOnChance =
  /\brand(om)?\w*(\.|::|\()|Date\.now\(|new Date\(\)|\b(performance|datetime|time|Instant|SystemTime)(\.|::)([nN]ow|time|time_ns)\(|\b(hrtime|nanoTime|currentTimeMillis)\b|\bRandom\b|\$RANDOM/;

export async function suiteOf(
  { repository, commit }: Workbench & Range,
  comparison: Comparison,
  { files }: Change,
): Promise<Suite> {
  const testFiles = [...filesOf(testsOf(comparison.candidate))].sort();
  const changed = new Set(files.map(({ path }) => path));
  const read = blobReader(repository);
  const isChancy = async (file: string) => drawsOnChance.test((await read(commit, file))?.text ?? "");
  const chancyOf = async (some: string[]) => {
    const marks = await Promise.all(some.map(isChancy));
    return some.filter((_, index) => marks[index]);
  };
  const { check, candidate } = comparison;
  const isUnplaced = testFiles.length === 0 || testsOf(candidate).some(({ file }) => !file);
  const likely = isUnplaced
    ? (await listFiles(repository, commit)).filter((path) => isTestPath(path) || namesFile(check, path))
    : [];
  return {
    id: check.id,
    fileCount: testFiles.length,
    ownFiles: testFiles.filter((file) => changed.has(file)),
    unsteady: unsteadyTests(comparison),
    chancy: [...(await chancyOf(testFiles)), ...((await chancyOf(likely)).length > 0 ? [""] : [])],
  };
}

/**
 * The sources with these splices, saved as the commit saves them. A control gets blank space that no earlier one had.
 * So it is compiled as a breakage is, and whatever minds only the text of a file fails it too.
 */
export function overlayFor(sources: Source[], breakage: Breakage | null): Overlay {
  const blank = randomInt(2 ** 24)
    .toString(2)
    .replaceAll("0", " ")
    .replaceAll("1", "\t");
  return sources.flatMap(({ path, text, saved, mode }) => {
    const splices = breakage?.splices.filter((splice) => splice.path === path) ?? [
      { start: text.length, end: text.length, text: `\n${blank}\n` },
    ];
    return splices.length > 0 ? { path, bytes: Buffer.from(splicedInto(saved, splices)), mode } : [];
  });
}

/** The splices are of the text with LF line ends and no byte-order mark. All else stays as it was saved. */
function splicedInto(saved: string, splices: Splice[]): string {
  const dropped = [...saved.matchAll(/^\uFEFF|\r(?=\n)/g)].map(({ index }, earlier) => ({
    at: index - earlier,
    isMark: saved[index] !== "\r",
  }));
  const placeOf = (offset: number) =>
    offset + dropped.filter(({ at, isMark }) => isMark || at < offset).length;
  return replaceSpans(
    saved,
    splices.map(({ start, end, text }) => {
      const [from, to] = [placeOf(start), placeOf(end)];
      const lineEnd = saved.indexOf("\n", from);
      const isCrlf = saved[(lineEnd < 0 ? saved.lastIndexOf("\n") : lineEnd) - 1] === "\r";
      return { start: from, end: to, text: isCrlf ? text.replaceAll("\n", "\r\n") : text };
    }),
  );
}
