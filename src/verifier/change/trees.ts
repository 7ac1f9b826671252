import { posix } from "node:path";
import { commitFiles, type FileContent, findCommit, listTree } from "../../platform/commits.ts";
import type { GitPlace } from "../../platform/git.ts";
import { changedEntries } from "../../platform/merge.ts";
import { loadGrammars } from "../syntax.ts";
import { blobReader, type Range, readEdit } from "./blobs.ts";
import { spliceRustTests, withoutComments } from "./code.ts";
import type { GuardedChange } from "./guarded.ts";
import { restoreGuardedKeys } from "./manifests.ts";
import { languageOf, nameOf } from "./paths.ts";

/** A file as one side has it (or lacks it), or with new text. */
type Replacement = { path: string; from: keyof Range } | { path: string; text: string };

/** Fixed, so that the same inputs give the same commit. */
const commitDate = "2000-01-01T00:00:00Z";

/** The candidate with exactly the base's guarded files: old tests on new code. */
export async function withBaseGuards(
  repository: GitPlace,
  range: Range,
  guarded: GuardedChange[],
): Promise<string> {
  const read = blobReader(repository);
  await loadGrammars(inlinePaths(guarded));
  const replacements = guarded.map(async (file): Promise<Replacement> => {
    const { path, role, change, scripts } = file;
    if (role !== "manifest" && role !== "inline") return { path, from: "base" };
    if (role === "inline" && change === "deleted") return { path, from: "commit" };
    const edit = await readEdit(read, range, file);
    if (edit.unread) return { path, from: "base" };
    const text =
      role === "inline" ? spliceRustTests(edit.after, edit.before) : await restoreGuardedKeys(edit, scripts);
    return role === "manifest" && text === edit.before ? { path, from: "base" } : { path, text };
  });
  return commitWith(
    repository,
    range,
    range.commit,
    await Promise.all(replacements),
    "The change with the base's tests",
  );
}

/** The base with the candidate's tests, and with `emptyFiles` present but empty: new tests on old code. */
export async function withNewTests(
  repository: GitPlace,
  range: Range,
  guarded: GuardedChange[],
  emptyFiles: string[] = [],
): Promise<string> {
  const read = blobReader(repository);
  await loadGrammars([...inlinePaths(guarded), ...emptyFiles]);
  const tests = guarded.filter(comesWithTests).map(async (file): Promise<Replacement> => {
    if (file.role !== "inline") return { path: file.path, from: "commit" };
    const { before, after } = await readEdit(read, range, file);
    return { path: file.path, text: spliceRustTests(before, after) };
  });
  const empty = emptyFiles.map(async (path) => ({
    path,
    text: emptyText(path, (await read(range.commit, path))?.text ?? ""),
  }));
  return commitWith(
    repository,
    range,
    range.base,
    await Promise.all([...tests, ...empty]),
    "The base with the change's tests",
  );
}

const bareCommits = new Map<string, string>();

/** Without what a landing writes about its task. The new tip is then the tree that was just checked. */
export async function withoutPaperwork(repository: GitPlace, commit: string): Promise<string> {
  const key = `${commit} ${repository.root}`;
  const known = bareCommits.get(key);
  // No ref holds it, so git may have pruned it.
  if (known === commit || (known && (await findCommit(repository, known)))) return known;
  const paths = await listTree(
    repository,
    commit,
    ["-r", "--name-only"],
    [".assay/tasks/", ".assay/verdicts/"],
  );
  const gone = new Map(paths.map((path) => [path, null]));
  const message = "Without the packets and their verdicts\n";
  const bare =
    gone.size > 0 ? await commitFiles(repository, commit, gone, message, { date: commitDate }) : commit;
  bareCommits.set(key, bare);
  return bare;
}

const inlinePaths = (guarded: GuardedChange[]) =>
  guarded.flatMap(({ path, role }) => (role === "inline" ? path : []));

/** Deleted tests go too: left beside its moved copy, a Go test would be declared twice. */
function comesWithTests({ path, role, change }: GuardedChange): boolean {
  if (role === "inline") return change === "modified";
  return role === "test" || role === "support" || nameOf(path) === "conftest.py";
}

function emptyText(path: string, text: string): string {
  if (path.endsWith(".json")) return "{}\n";
  const language = languageOf(path);
  if (language !== "go" && language !== "java") return "";
  const clause = /^package\s+[\w.]+;?/m.exec(withoutComments(text, path))?.[0] ?? "";
  const type = path.endsWith(".java") ? `public class ${posix.basename(path, ".java")} {}\n` : "";
  return `${clause}\n${type}`;
}

async function commitWith(
  repository: GitPlace,
  range: Range,
  parent: string,
  replacements: Replacement[],
  message: string,
): Promise<string> {
  if (replacements.length === 0) return parent;
  const changes = await changedEntries(repository, range.base, range.commit);
  const sides = new Map(changes.map(({ path, from, to }) => [path, { base: from, commit: to }]));
  const files = new Map<string, FileContent>();
  for (const replacement of replacements) {
    const { path } = replacement;
    const entry = "from" in replacement ? sides.get(path)?.[replacement.from] : undefined;
    if ("text" in replacement) files.set(path, replacement.text);
    else if (entry !== undefined) files.set(path, entry && { entry: `${entry.mode} ${entry.id}` });
  }
  return commitFiles(repository, parent, files, `${message}\n`, { date: commitDate });
}
