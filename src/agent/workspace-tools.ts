import { isUtf8 } from "node:buffer";
import { existsSync, statSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import { replaceFile } from "../platform/files.ts";
import { type GitResult, git, tryGit } from "../platform/git.ts";
import { makeFolder } from "../platform/repository.ts";
import type { Shell } from "../platform/shell.ts";
import { clip, counted, decodeUtf8, lineNumberAt, unmistakable } from "../platform/text.ts";
import { failed, orQuoted, succeeded, type ToolResult } from "./tool.ts";
import {
  likelyMeant,
  locate,
  locateToChange,
  maxLineChars,
  savedOutput,
  shorten,
  ToolError,
  type Workspace,
  workspaceTool,
} from "./workspace.ts";

const maxFileMegabytes = 5;
const maxPageChars = 30_000;
const nearbyLines = 2;

export const read = workspaceTool({
  name: "read",
  description: "Read a text file. offset is the first line, from 1; limit counts lines.",
  input: z.object({
    path: z.string(),
    offset: orQuoted(z.number()).optional(),
    limit: orQuoted(z.number()).optional(),
  }),
  async run({ path, offset = 1, limit = 0 }, { worktree, sessionDir }: Workspace) {
    const file = savedOutput(path, sessionDir) ?? (await locate(worktree, path)).absolute;
    const bytes = await readText(file, path, worktree);
    const text = decodeUtf8(bytes);
    if (text === "") return succeeded("[The file is empty.]");
    const lines = text.replace(/\n$/, "").split("\n");
    const first = Math.max(1, Math.floor(offset));
    if (first > lines.length) return failed(`${path} has only ${counted(lines.length, "line")}.`);
    const page = fitPage(lines.slice(first - 1, limit >= 1 ? first - 1 + limit : undefined));
    const last = first + page.length - 1;
    const more =
      last < lines.length
        ? `\n[Lines ${first}-${last} of ${lines.length}. Go on with offset ${last + 1}.]`
        : "";
    const lossy = isUtf8(bytes)
      ? ""
      : "\n[This file is not UTF-8: \ufffd stands for other bytes. Only a command can change it.]";
    return succeeded(page.join("\n") + more + lossy);
  },
});

export const write = workspaceTool({
  name: "write",
  description: "Create or replace a file, and its folders.",
  input: z.object({ path: z.string(), content: z.string() }),
  async run({ path, content }, { worktree }: Workspace) {
    const absolute = await locateToChange(worktree, path);
    const old = regularFileSize(absolute, path) ? editable(await readFile(absolute), path) : "";
    const text = inLayoutOf(old, content);
    await mkdir(dirname(absolute), { recursive: true });
    replaceFile(absolute, text);
    return succeeded(`Wrote ${counted(Buffer.byteLength(text), "byte")} to ${path}.`);
  },
});

export const edit = workspaceTool({
  name: "edit",
  description: "Replace old with new in a file. old must match exactly once.",
  input: z.object({ path: z.string(), old: z.string(), new: z.string() }),
  async run({ path, old, new: replacement }, { worktree }: Workspace) {
    const absolute = await locateToChange(worktree, path);
    const replaced = replaceOnce(editable(await readText(absolute, path, worktree), path), old, replacement);
    if (!replaced.ok) return failed(`${path} is unchanged: ${replaced.why}`);
    replaceFile(absolute, replaced.text);
    const around = linesAround(replaced.text, replaced.line);
    return succeeded(`Edited ${path} at line ${replaced.line}. There it now reads:\n${around}`);
  },
});

/** The text with its byte-order mark, if writing it back would give the same bytes. */
function editable(bytes: Buffer, path: string): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  throw new ToolError(`${path} is not UTF-8, and this tool would corrupt it. Change it with a command.`);
}

/** Null when nothing is there. Opening a pipe or a device could wait for ever, so that is refused first. */
function regularFileSize(file: string, path: string): number | null {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw new ToolError(`${path} is a folder. Name a file; list shows them.`);
  if (stats && !stats.isFile()) throw new ToolError(`${path} is not a regular file.`);
  return stats?.size ?? null;
}

async function readText(file: string, path: string, worktree: string): Promise<Buffer> {
  const size = regularFileSize(file, path);
  if (size === null) {
    const advice = likelyMeant(worktree, path) ?? "Find it with list or search.";
    throw new ToolError(`There is no file ${path}. ${advice}`);
  }
  if (size > maxFileMegabytes * 2 ** 20) {
    throw new ToolError(`${path} is over ${maxFileMegabytes} MB. Use search or a command on it.`);
  }
  const bytes = await readFile(file);
  if (bytes.includes(0)) throw new ToolError(`${path} is binary, or text in UTF-16. Use a command on it.`);
  return bytes;
}

/** Small models edit files that they never read, and repeat an edit whose result they have not seen. */
function linesAround(text: string, line: number): string {
  const lines = text.split(/\r?\n/).slice(Math.max(0, line - 1 - nearbyLines), line + nearbyLines);
  return lines
    .map((shown) => clip(shown, 200))
    .join("\n")
    .trimEnd();
}

function fitPage(lines: string[]): string[] {
  const page: string[] = [];
  let chars = 0;
  for (const line of lines) {
    const shown =
      line.length > maxLineChars ? `${clip(line, maxLineChars)}[line cut; a command can show it all]` : line;
    chars += shown.length + 1;
    if (chars > maxPageChars) break;
    page.push(shown);
  }
  return page;
}

/** `line` is the first that changed. */
type Replacement = { ok: true; text: string; line: number } | { ok: false; why: string };

const toLf = (text: string) => text.replaceAll("\r\n", "\n");

/** Replaces the only occurrence of `old`. CRLF matches LF, and new lines end as those around them do. */
function replaceOnce(text: string, old: string, replacement: string): Replacement {
  const [plain, wanted] = [toLf(text), toLf(old)];
  if (wanted === "") return { ok: false, why: "`old` is empty. To make or replace a whole file, use write." };
  if (wanted === toLf(replacement))
    return { ok: false, why: "`old` and `new` are the same. Read the file first." };
  const matches = occurrences(plain, wanted);
  const [index] = matches;
  if (index === undefined) return { ok: false, why: `\`old\` was not found.${nearestLines(plain, wanted)}` };
  if (matches.length > 1) {
    const numbers = [...new Set(matches.slice(0, 10).map((match) => lineNumberAt(plain, match)))];
    const lines = plain.split("\n");
    const shown = numbers.map((number) => clip(lines[number - 1] ?? "", 200)).join("\n");
    const why = `\`old\` matches ${matches.length} times (lines ${numbers.join(", ")}). Include more of the text around it. Those lines read:\n${shown}`;
    return { ok: false, why };
  }
  const start = advance(text, 0, index);
  const end = advance(text, start, wanted.length);
  const inserted = toLf(replacement).replaceAll("\n", lineEndingAt(text, start));
  return {
    ok: true,
    text: text.slice(0, start) + inserted + text.slice(end),
    line: lineNumberAt(plain, index) + sharedLines(wanted, toLf(replacement)),
  };
}

/**
 * A file's new content with the byte-order mark and line endings of its old text, which a model cannot see.
 * A line that was there keeps its ending, and a new one ends as most do.
 */
function inLayoutOf(old: string, content: string): string {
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

/** How many lines at the start are only there to mark the place. */
function sharedLines(old: string, replacement: string): number {
  const before = old.split("\n");
  const after = replacement.split("\n");
  const differs = after.findIndex((line, index) => line !== before[index]);
  return differs < 0 ? after.length : differs;
}

function occurrences(text: string, part: string): number[] {
  const found: number[] = [];
  for (let index = text.indexOf(part); index >= 0; index = text.indexOf(part, index + 1)) found.push(index);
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
  return ` It must match exactly, white space too. The nearest text, from line ${best.start + 1}:\n${nearest.join("\n")}`;
}

function likeness(a: Set<string>, b: Set<string> = new Set()): number {
  const shared = [...a].filter((word) => b.has(word)).length;
  return shared === 0 ? 0 : shared / (a.size + b.size - shared);
}

const deadlineMs = 20_000;
const maxListedFiles = 200;
const maxMatchesPerFile = 200;
const maxMatches = 2000;

export const list = workspaceTool({
  name: "list",
  description: "List the files under a folder, without ignored ones.",
  input: z.object({ path: z.string().optional() }),
  async run({ path = "." }, workspace: Workspace) {
    const scope = await openScope(workspace, path);
    const { exitCode, stdout, stderr } = await scope.git(["ls-files", "-z", "--others"]);
    if (exitCode !== 0) return failed(`The listing failed: ${stderr}`);
    const files = stdout.toString().split("\0").slice(0, -1);
    const entries = files.length > maxListedFiles ? byFolder(files, scope.path) : files;
    return succeeded(await shorten(entries.join("\n") || "[No files.]", workspace.sessionDir));
  },
});

export const search = workspaceTool({
  name: "search",
  description: "Find lines that match a regular expression, in files that are not ignored.",
  input: z.object({ pattern: z.string().min(1), path: z.string().optional() }),
  async run({ pattern, path = "." }, workspace: Workspace) {
    const scope = await openScope(workspace, path);
    const options = [
      "--no-index",
      "-I",
      "-n",
      "--no-color",
      "--no-column",
      `--max-count=${maxMatchesPerFile}`,
    ];
    const grep = (syntax: string) => scope.git(["grep", ...options, syntax, "-e", pattern]);
    const perl = await grep("--perl-regexp");
    // Some builds of git come without Perl's syntax.
    const { exitCode, stdout, stderr } = perl.stderr.includes("USE_LIBPCRE")
      ? await grep("--extended-regexp")
      : perl;
    if (exitCode === 1) return succeeded("[No matches.]");
    if (exitCode !== 0) return failed(`The search failed; check the regular expression. ${stderr}`);
    const lines = stdout.toString().trimEnd().split("\n", maxMatches);
    const shown = lines.map((line) => clip(line, 300));
    if (lines.length >= maxMatchesPerFile) {
      shown.push(`[At most ${maxMatchesPerFile} matches of a file and ${maxMatches} in all are shown.]`);
    }
    return succeeded(await shorten(shown.join("\n"), workspace.sessionDir));
  },
});

interface Scope {
  path: string;
  git(args: string[]): Promise<GitResult>;
}

/**
 * Lets git walk the files under a path, in a process that a deadline can end. It gets an empty repository
 * of Assay's own, because the worktree's `.git` is the Executor's to rewrite.
 */
async function openScope({ worktree, sessionDir, signal }: Workspace, path: string): Promise<Scope> {
  const { absolute, relative } = await locate(worktree, path);
  if (!existsSync(absolute)) throw new ToolError(`There is no file or folder ${path}.`);
  const gitDir = join(sessionDir, "empty.git");
  if (!existsSync(join(gitDir, "HEAD"))) {
    makeFolder(sessionDir);
    await git({ root: sessionDir }, ["init", "--quiet", "--bare", "--template=", gitDir]);
  }
  const deadline = AbortSignal.timeout(deadlineMs);
  const run = (args: string[]) =>
    tryGit({ root: worktree, gitDir }, args, { signal: AbortSignal.any([signal, deadline]) }).catch(
      (error) => {
        if (deadline.aborted)
          throw new ToolError(`Stopped after ${deadlineMs / 1000} s. Narrow the path or the pattern.`);
        throw signal.aborted ? new ToolError("Stopped before it finished.") : error;
      },
    );
  // Whoever names an ignored folder, such as a dependency's, wants to see inside it.
  const ignored =
    relative !== "." && (await run(["check-ignore", "-q", "--", `./${relative}`])).exitCode === 0;
  const filter = ignored ? [] : ["--exclude-standard"];
  return { path: relative, git: (args) => run(["--literal-pathspecs", ...args, ...filter, "--", relative]) };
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

/** How the `shell` tool runs commands. */
export interface Commands {
  shell: Shell;
  /** The whole environment of a command. */
  env: Record<string, string>;
  /** Whether the Owner lets this very command run. By default, every one may. */
  isApproved?(command: string): boolean;
}

export interface ApprovalNeeded {
  kind: "needs_approval";
  command: string;
}

const defaultSeconds = 120;
const maxSeconds = 1800;
/** A question must show the whole command. */
const maxApprovalLength = 3000;

function awaitApproval(command: string): ToolResult<ApprovalNeeded> {
  if (unmistakable(command).length > maxApprovalLength) {
    return failed(
      `Not run: the Owner reads each command first, and this one is too long. Keep it under ${maxApprovalLength} characters.`,
    );
  }
  return {
    ...failed("Not run: the Owner must approve this command first."),
    end: { kind: "needs_approval", command },
  };
}

export const shell = workspaceTool({
  name: "shell",
  description: `Run a command. Whatever it starts ends with it. Keep scratch files in $TMPDIR. timeout_s defaults to ${defaultSeconds}.`,
  input: z.object({
    command: z
      .string()
      .min(1)
      .refine((line) => !line.includes("\0"), "holds a NUL character"),
    timeout_s: orQuoted(z.number()).optional(),
  }),
  async run(
    { command, timeout_s = 0 },
    { shell, worktree, env, sessionDir, signal, isApproved }: Workspace & Commands,
  ) {
    if (isApproved?.(command) === false) return awaitApproval(command);
    const seconds = timeout_s > 0 ? Math.min(timeout_s, maxSeconds) : defaultSeconds;
    const { ended, exitCode, output } = await shell.run({
      line: command,
      cwd: worktree,
      env,
      timeoutMs: seconds * 1000,
      writable: [worktree],
      signal,
    });
    const status = {
      exited: exitCode === null ? "ended by a signal" : `exit code ${exitCode}`,
      timed_out: `timed out after ${seconds} s; timeout_s may be up to ${maxSeconds}`,
      aborted: "stopped before it finished",
    }[ended];
    const shown = await shorten(output.trimEnd(), sessionDir);
    return {
      ok: ended === "exited" && exitCode === 0,
      text: shown ? `${shown}\n[${status}]` : `[${status}]`,
    };
  },
});
