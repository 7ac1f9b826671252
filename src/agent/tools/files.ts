import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import * as z from "zod";
import { gitPath, realPath } from "../../platform/paths.ts";
import { clip, counted, decodeUtf8 } from "../../platform/text.ts";
import { howToSee, leftOutAt, leftOutSentence, type Sparse } from "../left-out.ts";
import { maxLineChars, savedOutput } from "../outputs.ts";
import { failed, orQuoted, succeeded } from "../tool.ts";
import {
  likelyMeant,
  locate,
  locateToChange,
  ToolError,
  type Workspace,
  workspaceTool,
} from "../workspace.ts";
import { directAccess, type FileAccess, fileAccess } from "./file-access.ts";
import { copiedNumbers, hasCopiedNumbers, inLayoutOf, replace } from "./replace.ts";

const maxFileMegabytes = 5;
const maxPageChars = 30_000;
const nearbyLines = 2;
/** Of a background command's output, the end is what is new. */
const latestLines = 100;

export const read = workspaceTool({
  name: "read",
  description: "Read a text file, with line numbers. offset is the first line, from 1; limit counts lines.",
  input: z.object({
    path: z.string(),
    offset: orQuoted(z.number()).optional(),
    limit: orQuoted(z.number()).optional(),
  }),
  async run({ path, offset, limit = 0 }, workspace: Workspace) {
    const { worktree, sessionDir, background } = workspace;
    const job = background.find(path);
    await job?.save();
    const output = savedOutput(path, sessionDir);
    const files = output ? directAccess(sessionDir) : fileAccess(workspace);
    const file = output ?? (await locate(worktree, path)).absolute;
    const bytes = await readText(files, file, path, workspace);
    const text = decodeUtf8(bytes);
    if (text === "") return succeeded("[The file is empty.]");
    const lines = text.replace(/\n$/, "").split("\n");
    const latest = job && offset === undefined ? lines.length + 1 - (limit >= 1 ? limit : latestLines) : 1;
    const first = Math.max(1, Math.floor(offset ?? latest));
    if (first > lines.length) return failed(`${path} has only ${counted(lines.length, "line")}.`);
    const wanted = lines.slice(first - 1, limit >= 1 ? first - 1 + limit : undefined);
    const page = fitPage(output ? wanted : wanted.map((line, index) => `${first + index}\t${line}`));
    const last = first + page.length - 1;
    const more =
      last < lines.length
        ? `\n[Lines ${first}-${last} of ${lines.length}. Go on with offset ${last + 1}.]`
        : "";
    const earlier = latest > 1 ? `[From line ${first}. For the earlier ones, give an offset.]\n` : "";
    const lossy = isUtf8(bytes)
      ? ""
      : "\n[This file is not UTF-8: \ufffd stands for other bytes. Only a command can change it.]";
    const record = output ? { since: statSync(output).mtimeMs } : {};
    return { ...succeeded(earlier + page.join("\n") + more + lossy), record };
  },
});

export const write = workspaceTool({
  name: "write",
  description: "Create or replace a file, and its folders.",
  input: z.object({ path: z.string(), content: z.string() }),
  async run({ path, content }, workspace: Workspace) {
    const files = fileAccess(workspace);
    const absolute = await locateToChange(workspace.worktree, path);
    const unseen = leftOutThere(workspace, absolute);
    const old = regularFileSize(absolute, path) ? editable(await files.read(absolute), path) : "";
    if (hasCopiedNumbers(content, old)) return failed(`${path} is unchanged: ${copiedNumbers("content")}`);
    const text = inLayoutOf(old, content);
    await files.replace(absolute, text);
    const replaced =
      unseen.length > 0
        ? ` ${leftOutSentence(unseen)} You have now replaced its text. To keep what it held, get that with \`git show HEAD:PATH\`.`
        : "";
    return succeeded(`Wrote ${counted(Buffer.byteLength(text), "byte")} to ${path}.${replaced}`);
  },
});

export const edit = workspaceTool({
  name: "edit",
  description: "Replace old with new in a file. old must match once, unless all is set.",
  input: z.object({
    path: z.string(),
    old: z.string(),
    new: z.string(),
    all: orQuoted(z.boolean()).optional(),
  }),
  async run({ path, ...change }, workspace: Workspace) {
    const files = fileAccess(workspace);
    const absolute = await locateToChange(workspace.worktree, path);
    const replaced = replace(editable(await readText(files, absolute, path, workspace), path), change);
    if (!replaced.ok) return failed(`${path} is unchanged: ${replaced.why}`);
    const { text, line, places, refitted } = replaced;
    await files.replace(absolute, text);
    const where = places > 1 ? `in ${counted(places, "place")}, first at line ${line}` : `at line ${line}`;
    const layout = refitted ? ", in the file's own white space" : "";
    return succeeded(`Edited ${path} ${where}${layout}. There it now reads:\n${linesAround(text, line)}`);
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

function leftOutThere(place: Sparse, absolute: string): string[] {
  return leftOutAt(place, gitPath(realPath(place.worktree), absolute));
}

async function readText(files: FileAccess, file: string, path: string, place: Sparse): Promise<Buffer> {
  const size = regularFileSize(file, path);
  if (size === null) {
    const leftOut = leftOutThere(place, file);
    if (leftOut.length > 0) throw new ToolError(`${leftOutSentence(leftOut)} ${howToSee}`);
    const advice = likelyMeant(place.worktree, path) ?? "Find it with list or search.";
    throw new ToolError(`There is no file ${path}. ${advice}`);
  }
  if (size > maxFileMegabytes * 2 ** 20) {
    throw new ToolError(`${path} is over ${maxFileMegabytes} MB. Use search or a command on it.`);
  }
  const bytes = await files.read(file);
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
