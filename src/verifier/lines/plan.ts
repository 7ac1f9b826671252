// Reads a change into the lines to try, and turns a breakage of them into files.
import { isUtf8 } from "node:buffer";
import { listTree, readBlob, readObjects } from "../../platform/commits.ts";
import { fieldsOf } from "../../platform/git.ts";
import type { Repository } from "../../platform/repository.ts";
import { decodeUtf8 } from "../../platform/text.ts";
import { blobReader, type Range } from "../change/blobs.ts";
import { pacer } from "../checkout/slot.ts";
import { type Change, type Comparison, filesOf, testsOf } from "../compare/comparison.ts";
import type { Overlay } from "../running/check-run.ts";
import { loadGrammars } from "../syntax.ts";
import type { Workbench } from "../workbench.ts";
import { type ChangedSource, mayHoldBehaviour, readChangedSource, type Splice } from "./changed-lines.ts";
import { unsteadyTests } from "./results.ts";
import type { PlannedHunk, PlannedLine, Suite, TrialStep } from "./schedule.ts";

export interface Source {
  path: string;
  /** With LF line ends. */
  text: string;
  lines: PlannedLine[];
}

/** The changed source that is not guarded, in the order of its paths. A file that moved is compared with its old self. */
export async function readSources(
  { repository, signal, base, commit }: Workbench & Range,
  { files, guarded }: Change,
  { isRefactoring }: { isRefactoring: boolean },
): Promise<Source[]> {
  const guards = new Set(guarded.flatMap(({ path, role }) => (role === "inline" ? [] : path)));
  const due = files.filter(
    ({ path, change }) => change !== "deleted" && !guards.has(path) && mayHoldBehaviour(path),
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
        return { path, before: before?.text ?? "", text: after?.text ?? "" };
      }),
    ),
    loadGrammars(due.map(({ path }) => path)),
  ]);
  const pace = pacer();
  const sources: Source[] = [];
  for (const { path, before, text } of sides) {
    await pace();
    signal.throwIfAborted();
    const changed = readChangedSource(path, before, text);
    const lines = plannedLines(path, text, isRefactoring ? { ...changed, hunks: [] } : changed);
    if (lines.length > 0) sources.push({ path, text, lines });
  }
  return sources;
}

async function originsOf(repository: Repository, { base, commit }: Range): Promise<Map<string, string>> {
  const args = ["diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", base, commit];
  const fields = fieldsOf(await readObjects(repository, [base, commit], args));
  return new Map(fields.flatMap((to, index) => (index % 3 === 2 ? [[to, fields[index - 1] ?? to]] : [])));
}

export function plannedLines(path: string, text: string, { lines, hunks }: ChangedSource): PlannedLine[] {
  const breakage = (name: string, splice: Splice) => ({
    id: `${name} ${path}`,
    splices: [{ ...splice, path }],
  });
  const planned = new Map(
    lines.map(({ line, mutants }): [number, PlannedLine] => {
      const tries = mutants.map(({ tried, ...splice }, index) => ({
        ...breakage(`${line}.${index}`, splice),
        tried,
      }));
      return [line, { path, line, mutants: tries }];
    }),
  );
  for (const { lines: numbers, revert } of hunks) {
    const now = text.slice(revert.start, revert.end);
    const hunk: PlannedHunk = {
      revert: breakage(`hunk ${revert.start}`, revert),
      lines: numbers.flatMap((number) => planned.get(number) ?? []),
      isTidyUp: false,
      shape: now === "" ? "removed" : revert.text === "" ? "added" : "altered",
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
  const blobs = await Promise.all(testFiles.map((file) => read(commit, file)));
  return {
    id: comparison.check.id,
    fileCount: testFiles.length,
    ownFiles: testFiles.filter((file) => changed.has(file)),
    unsteady: unsteadyTests(comparison),
    chancy: testFiles.filter((_, index) => drawsOnChance.test(blobs[index]?.text ?? "")),
  };
}

/** The files of a step, saved as the commit saves them. Null if one is a link, or would lose bytes. */
export async function overlayFor(
  { repository, commit }: Workbench & Range,
  sources: Source[],
  { breakage, touches = [] }: TrialStep,
): Promise<Overlay | null> {
  const splices = breakage?.splices ?? [];
  const paths = new Set([...touches, ...splices.map(({ path }) => path)]);
  if (paths.size === 0) return [];
  const entries = await listTree(repository, commit, ["-r"]);
  const modes = new Map(entries.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.slice(0, 6)]));
  const overlay: Overlay = [];
  for (const { path, text } of sources.filter((source) => paths.has(source.path))) {
    const [saved, mode] = [await readBlob(repository, commit, path), modes.get(path)];
    if (!saved || !isUtf8(saved) || !mode?.startsWith("100")) return null;
    const own = splices.filter((splice) => splice.path === path);
    const broken = own.reduceRight(
      (rest, each) => rest.slice(0, each.start) + each.text + rest.slice(each.end),
      text,
    );
    const bytes = savedLike(decodeUtf8(saved, { ignoreBOM: true }), breakage ? broken : `${text}\n`);
    overlay.push({ path, bytes, mode: mode === "100755" ? 0o755 : 0o644 });
  }
  return overlay;
}

function savedLike(saved: string, text: string): Buffer {
  const mark = saved.startsWith("\uFEFF") ? "\uFEFF" : "";
  return Buffer.from(mark + (saved.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text));
}
