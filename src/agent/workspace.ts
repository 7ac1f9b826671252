import { existsSync } from "node:fs";
import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type * as z from "zod";
import { errnoOf } from "../platform/files.ts";
import { submodulesIn } from "../platform/git.ts";
import { maskAll, maskIn } from "../platform/masking.ts";
import { clip } from "../platform/text.ts";
import { describeError } from "../protocol/errors.ts";
import type { Background } from "./background.ts";
import type { Sparse } from "./left-out.ts";
import { defineTool, failed, fieldsOf, type Tool, type ToolRecord, type ToolResult } from "./tool.ts";

/** What the tools that read and change files work with. */
export interface Workspace extends Sparse {
  sessionDir: string;
  signal: AbortSignal;
  background: Background;
  recordTool(record: ToolRecord): Promise<void>;
}

/** A call that cannot be carried out. The message tells the model why, and what to do. */
export class ToolError extends Error {}

/** A tool on the worktree. Secrets are masked in its result, and every call is recorded. */
export function workspaceTool<Schema extends z.ZodObject, Place extends Workspace, End = never>(
  definition: Parameters<typeof defineTool<Schema, Place, End>>[0],
): Tool<Place, End> {
  const tool = defineTool(definition);
  return {
    ...tool,
    async run(input, workspace) {
      const result = refuseMask(input) ?? maskAll(await tool.run(input, workspace).catch(explain));
      await workspace.recordTool({
        name: result.record?.name ?? tool.name,
        summary: summarize(input),
        result: result.text,
        ok: result.ok,
        ranByAssay: true,
        since: result.record?.since,
      });
      return result;
    },
  };
}

/** A mask that went back into a file would take the place of the value. */
function refuseMask(input: unknown): ToolResult | null {
  const found = maskIn(JSON.stringify(input ?? ""));
  if (!found) return null;
  return failed(
    `Nothing was done: ${found} only stands for a value that you are not shown. Leave that value where it is, edit the text around it, and have code read it from its variable or file.`,
  );
}

/** The system's refusals, such as a name too long or no permission, are the model's to work around. */
function explain(error: unknown): ToolResult {
  if (error instanceof ToolError || errnoOf(error)) return failed(clip(describeError(error), 1000));
  throw error;
}

function summarize(input: unknown): string {
  const { command, pattern, glob, path } = fieldsOf(input) ?? {};
  const parts = [command, pattern, glob, path].filter((part) => typeof part === "string");
  return (
    clip(
      parts
        .join(" in ")
        .trim()
        .replace(/\s*\n\s*/g, " ⏎ "),
      1000,
    ) || "."
  );
}

/** `.git` in any letter case, and the other names that Windows has for it. */
const gitFolder = /^(\.git[. ]*(:.*)?|git~1)$/i;
const maxLinks = 40;
const maxGuessedDepth = 20;

/**
 * Where a path really leads, whether or not anything is there yet. Callers use the returned path, which
 * holds no link. Throws when that is outside the worktree or inside `.git`.
 */
export async function locate(
  worktree: string,
  path: string,
): Promise<{ absolute: string; relative: string }> {
  const root = await realpath(worktree);
  const absolute = await followLinks(resolve(root, path));
  const fromRoot = relative(root, absolute);
  const segments = fromRoot.split(sep);
  if (segments[0] === ".." || isAbsolute(fromRoot)) {
    const advice = likelyMeant(root, path) ?? "Use a path inside it, relative to its root.";
    throw new ToolError(`${path} leads outside the worktree. ${advice}`);
  }
  if (segments.some((segment) => gitFolder.test(segment))) {
    throw new ToolError(`${path} is inside .git, which file tools do not touch.`);
  }
  return { absolute, relative: segments.join("/") || "." };
}

/** As `locate`. A run's commits hold only which commit a submodule is at, so a change inside one would be lost. */
export async function locateToChange(worktree: string, path: string): Promise<string> {
  const { absolute, relative } = await locate(worktree, path);
  const listing = join(worktree, ".gitmodules");
  if (!existsSync(listing)) return absolute;
  const submodules = await submodulesIn({ root: dirname(worktree) }, listing);
  const folder = submodules.find((submodule) => relative.startsWith(`${submodule.path}/`))?.path;
  if (!folder) return absolute;
  throw new ToolError(
    `${path} is in the submodule ${folder}, which this run cannot change. If it must change, ask the user.`,
  );
}

/** Small models make up folders, such as /home/user or src, in front of a path that is right. */
export function likelyMeant(worktree: string, path: string): string | null {
  const parts = path.split(/[\\/]/).filter(Boolean);
  const tails = parts
    .map((_, index) => parts.slice(index))
    .slice(1)
    .slice(-maxGuessedDepth);
  const meant = tails.find((tail) => !tail.includes("..") && existsSync(join(worktree, ...tail)));
  return meant ? `Did you mean ${meant.join("/")}?` : null;
}

async function followLinks(path: string, links = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const missing = errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR";
    if (!missing || links > maxLinks || dirname(path) === path) throw error;
  }
  const folder = await followLinks(dirname(path), links);
  const entry = join(folder, basename(path));
  const danglingTarget = await readlink(entry).catch(() => null);
  return danglingTarget === null ? entry : followLinks(resolve(folder, danglingTarget), links + 1);
}
