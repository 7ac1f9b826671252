import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod";
import { type GitResult, git } from "../../platform/git.ts";
import { type PathMatcher, pathMatcher } from "../../platform/paths.ts";
import { makeFolder } from "../../platform/repository.ts";
import { clip, counted } from "../../platform/text.ts";
import { howToSee, leftOutAt, leftOutSentence } from "../left-out.ts";
import { shorten } from "../outputs.ts";
import { failed, succeeded } from "../tool.ts";
import { locate, ToolError, type Workspace, workspaceTool } from "../workspace.ts";
import { fileAccess } from "./file-access.ts";

const deadlineMs = 20_000;
const maxListedFiles = 200;
const maxMatchesPerFile = 200;
const maxMatches = 2000;
/** The lines around a few matches often save a read. Around many, they bury the matches. */
const context = { maxMatches: 8, lines: 2 };

const place = { path: z.string().optional(), glob: z.string().max(1000).optional() };

export const list = workspaceTool({
  name: "list",
  description: "List the files under a folder, without ignored ones. glob is like *.{ts,js} or src/**/a*.",
  input: z.object(place),
  async run({ path = ".", glob }, workspace: Workspace) {
    const scope = await openScope(workspace, path, glob);
    const files = await filesIn(scope);
    const entries = files.length > maxListedFiles ? byFolder(files, scope.path) : files;
    const none = glob ? noFileMatches(glob) : "[No files.]";
    const lines = [...entries, ...scope.leftOut.map((sentence) => `[${sentence}]`)];
    return succeeded(await shorten(lines.join("\n") || none, workspace.sessionDir));
  },
});

export const search = workspaceTool({
  name: "search",
  description:
    "Find lines that match a regular expression, in files that are not ignored. A few matches come with context.",
  input: z.object({ pattern: z.string().min(1), ...place }),
  async run({ pattern, path = ".", glob }, workspace: Workspace) {
    const scope = await openScope(workspace, path, glob);
    const { exitCode, stdout, stderr } = await grep(scope, pattern, ["-z"]);
    if (exitCode !== 0 && exitCode !== 1) {
      return failed(`The search failed; check the regular expression. ${stderr}`);
    }
    const matches = matchesIn(stdout.toString(), scope.includes);
    const unsearched = scope.leftOut.map((sentence) => `[Not all was searched. ${sentence}]`);
    if (matches.length === 0) {
      if (unsearched.length > 0)
        return succeeded(["[No matches in the files that are here.]", ...unsearched].join("\n"));
      return succeeded(glob && (await filesIn(scope)).length === 0 ? noFileMatches(glob) : "[No matches.]");
    }
    let lines = matches.map(({ file, number, text }) => `${file}:${number}:${text}`);
    if (matches.length <= context.maxMatches) {
      const files = matches.map(({ file }) => file);
      const around = await grep(scope, pattern, [`--context=${context.lines}`], files);
      if (around.exitCode === 0) lines = around.stdout.toString().trimEnd().split("\n");
    }
    const shown = lines.map((line) => clip(line, 300));
    if (matches.length >= maxMatchesPerFile) {
      shown.push(`[At most ${maxMatchesPerFile} matches of a file and ${maxMatches} in all are shown.]`);
    }
    return succeeded(await shorten([...shown, ...unsearched].join("\n"), workspace.sessionDir));
  },
});

const noFileMatches = (glob: string) => `[No file matches the glob ${glob}]`;

async function filesIn(scope: Scope): Promise<string[]> {
  const { exitCode, stdout, stderr } = await scope.git(["ls-files", "-z", "--others"]);
  if (exitCode !== 0) throw new ToolError(`The listing failed: ${stderr}`);
  return stdout.toString().split("\0").slice(0, -1).filter(scope.includes);
}

async function grep(scope: Scope, pattern: string, more: string[], files?: string[]): Promise<GitResult> {
  const options = ["--no-index", "-I", "-n", "--no-color", "--no-column", `--max-count=${maxMatchesPerFile}`];
  const run = (syntax: string) => scope.git(["grep", ...options, ...more, syntax, `-e${pattern}`], files);
  const perl = await run("--perl-regexp");
  // Some builds of git come without Perl's syntax.
  return perl.stderr.includes("USE_LIBPCRE") ? run("--extended-regexp") : perl;
}

function matchesIn(output: string, includes: PathMatcher) {
  const matches: { file: string; number: string; text: string }[] = [];
  for (const [, file = "", number = "", text = ""] of output.matchAll(/([^\0]*)\0(\d+)\0([^\n]*)\n/gy)) {
    if (includes(file) && matches.push({ file, number, text }) === maxMatches) break;
  }
  return matches;
}

/** As ripgrep reads one: a bare name fits at any depth, and `!` leaves out. A path starts at the root or at `folder`. */
async function globMatcher(glob: string, folder: string): Promise<PathMatcher> {
  const leavesOut = /^!(?!\()/.test(glob);
  const wanted = glob.slice(leavesOut ? 1 : 0);
  const pattern = /\/./.test(wanted) ? wanted.replace(/^\.?\//, "") : `**/${wanted}`;
  if (!wanted || !pattern) return () => true;
  const matches = await pathMatcher([pattern]);
  return (file) => (matches(file) || matches(posix.relative(`/${folder}`, `/${file}`))) !== leavesOut;
}

interface Scope {
  path: string;
  /** git knows no braces in a glob, so its answers are filtered. */
  includes: PathMatcher;
  /** A sentence on the files in scope that a sparse worktree lacks, if there are any. */
  leftOut: string[];
  /** On the whole path, or only on `files`. */
  git(args: string[], files?: string[]): Promise<GitResult>;
}

/**
 * Lets git walk the files under a path, in a process that a deadline can end. It gets an empty repository
 * of Assay's own, because the worktree's `.git` is the Executor's to rewrite.
 */
async function openScope(workspace: Workspace, path: string, glob = ""): Promise<Scope> {
  const { worktree, sessionDir, signal } = workspace;
  const access = fileAccess(workspace);
  const { absolute, relative } = await locate(worktree, path);
  const leftOut = leftOutAt(workspace, relative);
  if (!existsSync(absolute)) {
    if (leftOut.length > 0) throw new ToolError(`${leftOutSentence(leftOut)} ${howToSee}`);
    const advice = /[*?{]/.test(path) ? " Give a pattern as glob, and not as path." : "";
    throw new ToolError(`There is no file or folder ${path}.${advice}`);
  }
  const gitDir = join(sessionDir, "empty.git");
  if (!existsSync(join(gitDir, "HEAD"))) {
    makeFolder(sessionDir);
    await git({ root: sessionDir }, ["init", "--quiet", "--bare", "--template=", gitDir]);
  }
  const deadline = AbortSignal.timeout(deadlineMs);
  const run = (args: string[]) =>
    access.git(gitDir, args, AbortSignal.any([signal, deadline])).catch((error) => {
      if (deadline.aborted)
        throw new ToolError(`Stopped after ${deadlineMs / 1000} s. Narrow the path or the pattern.`);
      throw signal.aborted ? new ToolError("Stopped before it finished.") : error;
    });
  // Whoever names an ignored folder, such as a dependency's, wants to see inside it.
  const ignored =
    relative !== "." && (await run(["check-ignore", "-q", "--", `./${relative}`])).exitCode === 0;
  const filter = ignored ? [] : ["--exclude-standard"];
  const includes = await globMatcher(glob, relative);
  const missed = leftOut.filter(includes);
  return {
    path: relative,
    includes,
    leftOut: missed.length > 0 ? [leftOutSentence(missed)] : [],
    git: (args, files = [relative]) => run(["--literal-pathspecs", ...args, ...filter, "--", ...files]),
  };
}

/** The entries directly under `folder`, with a count in place of each subfolder's files. */
function byFolder(files: string[], folder: string): string[] {
  const depth = folder === "." ? 0 : folder.length + 1;
  const counts = new Map<string, number>();
  for (const file of files) {
    const entry = file.slice(0, file.indexOf("/", depth) + 1) || file;
    counts.set(entry, (counts.get(entry) ?? 0) + 1);
  }
  return [...counts].map(([entry, count]) =>
    entry.endsWith("/") ? `${entry} (${counted(count, "file")})` : entry,
  );
}
