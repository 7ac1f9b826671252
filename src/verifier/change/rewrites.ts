import { patch } from "../../platform/commits.ts";
import { mask } from "../../platform/masking.ts";
import type { Repository } from "../../platform/repository.ts";
import { clip, oneLine } from "../../platform/text.ts";
import { testChangeKinds } from "../../protocol/causes.ts";
import { aroundDifference } from "../../protocol/columns.ts";
import type { Finding, Rewrites } from "../../protocol/verdict.ts";
import { isTestContent } from "../compare/guards.ts";
import { assertionLines } from "./assertions.ts";
import { blobReader, type Edit, type Range, readEdit } from "./blobs.ts";
import { rustTestItems } from "./code.ts";
import type { GuardedChange } from "./guarded.ts";

type Rewrite = Rewrites["lines"][number];

/** Lines that a diff takes out together, from `line` on, and those that it puts in their place. */
interface Replacement {
  line: number;
  removed: string[];
  added: string[];
}

const listed = 30;
const diffedFiles = 200;
const lineChars = 160;
/** How far ahead the new version of a line is looked for. */
const reach = 40;
const saysNothing = /^\W*$|^\s*(\/\/|\/?\*|#\s|import\b|from\s+\S+\s+import\b|use\s)|=\s*require\(/;

/**
 * What the change did to existing tests, for a person to read. A test that is loosened beside a right fix passes in
 * both versions, so no run can tell of it. Undefined when there is nothing to show.
 */
export async function readRewrites(
  repository: Repository,
  range: Range,
  guarded: GuardedChange[],
  findings: Finding[],
): Promise<Rewrites | undefined> {
  const own = guarded.filter(({ role }) => role !== "dependency" && role !== "shadow");
  if (own.every(({ change }) => change === "added")) return undefined;
  const read = blobReader(repository);
  const edits = await Promise.all(own.map((file) => readEdit(read, range, file)));
  const filesOf = (kinds: Finding["kind"][]) =>
    findings.filter(({ kind }) => kinds.includes(kind)).map(({ file }) => file);
  const [blamed, secret] = [filesOf(testChangeKinds), filesOf(["secret-added"])];
  const blamedFirst = (a: Edit, b: Edit) => Number(blamed.includes(b.path)) - Number(blamed.includes(a.path));
  const modified = edits
    .filter(({ change, unread, path }) => change === "modified" && !unread && !secret.includes(path))
    .sort(blamedFirst)
    .slice(0, diffedFiles);
  const paths = modified.map(({ path }) => path);
  const diffs = byFile(paths.length > 0 ? await patch(repository, range.base, range.commit, paths) : "");
  const replacementsOf = ({ blobs }: Edit) =>
    diffs.find(({ from, to }) => blobs.before?.id.startsWith(from) && blobs.after?.id.startsWith(to))
      ?.replacements ?? [];

  const isMoved = mover([
    ...modified.flatMap(replacementsOf).flatMap(({ added }) => added),
    ...edits.filter(({ change }) => change === "added").flatMap(({ after }) => after.split("\n")),
  ]);
  const found = modified.flatMap((edit) => {
    const file = own.find(({ path }) => path === edit.path);
    const isTest = file !== undefined && isTestContent(file);
    const asserting = assertionLines(edit.before, edit.path);
    // In a Rust file that holds its own tests, the rest of the edit is the work itself.
    const tests = file?.role === "inline" ? rustTestItems(edit.before).join("\n") : edit.before;
    return replacementsOf(edit)
      .flatMap((replacement) => paired(edit.path, replacement, isMoved, !isTest))
      .filter(({ before }) => tests.includes(before.trim()))
      .map((each) => ({
        ...each,
        isExpectation:
          isTest && file.role !== "inline" && (asserting.has(each.line) || onlyNumbersDiffer(each)),
        isBlamed: blamed.includes(edit.path),
      }));
  });
  // Where an expectation changed, the other edits to its file are seldom the point.
  const explained = new Set(found.filter(({ isExpectation }) => isExpectation).map(({ file }) => file));
  const telling = found.filter((each) => each.isExpectation || (each.isBlamed && !explained.has(each.file)));
  const deleted = edits.filter(({ change, before }) => {
    const lines = before.split("\n").filter((line) => !saysNothing.test(line));
    return change === "deleted" && lines.filter(isMoved).length * 2 <= lines.length;
  });
  if (telling.length + deleted.length === 0) return undefined;
  const names = deleted.sort(blamedFirst).map(({ path }) => clip(path, 200));
  return {
    lines: telling.slice(0, listed).map(stored),
    count: telling.length,
    deleted: { names: names.slice(0, listed), count: names.length },
  };
}

/** A file is known by its blobs, because git quotes unusual paths. */
function byFile(diff: string): { from: string; to: string; replacements: Replacement[] }[] {
  return diff.split(/(?:^|\n)diff --git /).flatMap((part) => {
    const [, from, to] = /\nindex (\w+)\.\.(\w+)/.exec(part) ?? [];
    return from && to ? { from, to, replacements: replacementsIn(part) } : [];
  });
}

function replacementsIn(diff: string): Replacement[] {
  const replacements: Replacement[] = [];
  for (const hunk of diff.split("\n@@ -").slice(1)) {
    let line = Number.parseInt(hunk, 10);
    let open: Replacement | undefined;
    for (const row of hunk.split("\n").slice(1)) {
      if (row.startsWith("\\")) continue;
      if (!/^[-+]/.test(row)) open = undefined;
      else {
        if (!open) replacements.push({ line, removed: [], added: [] });
        open = replacements.at(-1);
        open?.[row.startsWith("-") ? "removed" : "added"].push(row.slice(1));
      }
      if (!row.startsWith("+")) line++;
    }
  }
  return replacements;
}

/** Without what a formatter changes. */
function bare(text: string): string {
  return text
    .replace(/\s+/g, "")
    .replace(/['`]/g, '"')
    .replace(/;|,(?=[)\]}]|$)/g, "");
}

/** Tells whether a line is among `added`. Each of those answers for one. */
function mover(added: string[]): (line: string) => boolean {
  const counts = new Map<string, number>();
  for (const line of added.map(bare)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return (line) => {
    const left = counts.get(bare(line)) ?? 0;
    counts.set(bare(line), left - 1);
    return left > 0;
  };
}

/** Each line that is lost, with the added one that is most like it. A setting can also do harm by being added. */
function paired(
  file: string,
  { line, removed, added }: Replacement,
  isMoved: (line: string) => boolean,
  isSetting: boolean,
): Rewrite[] {
  if (bare(removed.join("")) === bare(added.join(""))) return [];
  const old = new Set(removed.map(bare));
  const fresh = added.filter((text) => !saysNothing.test(text) && !old.has(bare(text)));
  const lost = removed
    .map((before, index) => ({ file, line: line + index, before }))
    .filter(({ before }) => !saysNothing.test(before) && !isMoved(before));
  const isOneForOne = lost.length === fresh.length;
  const pairs = lost.map((each) => {
    const scores = fresh.slice(0, isOneForOne ? 1 : reach).map((after) => likeness(each.before, after));
    const best = Math.max(0, ...scores);
    const isAlike = isOneForOne || best * 4 > each.before.trim().length;
    return { ...each, after: isAlike ? (fresh.splice(scores.indexOf(best), 1)[0] ?? "") : "" };
  });
  return isSetting ? [...pairs, ...fresh.map((after) => ({ file, line, before: "", after }))] : pairs;
}

/** How many characters of `before` lie in words that `after` has too. */
function likeness(before: string, after: string): number {
  const words = new Set(after.match(/\w+/g));
  return (before.match(/\w+/g) ?? []).filter((word) => words.has(word)).join("").length;
}

/** As when a tolerance, a limit or a row of a table is changed. */
function onlyNumbersDiffer({ before, after }: Rewrite): boolean {
  const shape = (text: string) => bare(text.replace(/-?\b\d[\d._]*(e-?\d+)?/g, "0"));
  return shape(before) === shape(after);
}

function stored({ file, line, ...sides }: Rewrite): Rewrite {
  const [before, after] = aroundDifference(
    oneLine(mask(sides.before)),
    oneLine(mask(sides.after)),
    lineChars,
  );
  return { file: clip(file, 200), line, before, after };
}
