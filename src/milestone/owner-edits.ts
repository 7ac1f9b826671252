import { digest } from "../platform/digest.ts";
import type { Sources } from "./backlog.ts";
import { mergeRecord } from "./record/edits.ts";
import { recordPath } from "./record/record.ts";

export function digestsOf(sources: Sources): Record<string, string> {
  return Object.fromEntries(
    Object.entries(sources).map(([path, text]) => [path, digest(text.replaceAll("\r", ""), 12)]),
  );
}

interface Sides {
  branch: Sources;
  working: Sources;
  /** The working files' digests when they were last taken. */
  seen: Record<string, string>;
  /** Packets of verified tasks, which no edit changes. */
  verified: string[];
  /** Packets of tasks that have been launched, which cannot be deleted. */
  launched: string[];
}

/** The branch's files with what the Owner has edited since they were last taken. Pure. */
export function withOwnerEdits({ branch, working, seen, verified, launched }: Sides): {
  sources: Sources;
  ignored: string[];
} {
  const now = digestsOf(working);
  const edited = Object.entries(working).filter(([path]) => now[path] !== seen[path]);
  // With every file gone, the Owner is on another branch, and has deleted nothing.
  const deleted =
    Object.keys(now).length === 0
      ? []
      : Object.keys(seen).filter((path) => !(path in now) && path !== recordPath);
  const sources = { ...branch };
  for (const [path, text] of edited) {
    if (path === recordPath) sources[path] = mergeRecord(branch[path], text);
    else if (!verified.includes(path)) sources[path] = text;
  }
  for (const path of deleted) if (!launched.includes(path)) delete sources[path];
  return { sources, ignored: edited.map(([path]) => path).filter((path) => verified.includes(path)) };
}

/** What to write, or to delete where null, to turn `before` into `after`. */
export function differences(before: Sources, after: Sources): Record<string, string | null> {
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  return Object.fromEntries(paths.map((path) => [path, after[path] ?? null]));
}
