import { resolve } from "node:path";
import { gitPath, realPath } from "../platform/paths.ts";
import { unmistakable } from "../platform/text.ts";
import { guideTitle, type RunContext } from "./conversation.ts";
import { fieldsOf } from "./tool.ts";

/** A guide is a folder's own instructions. This gives, by folder, those for some paths from the worktree's root. */
export type ReadGuides = (paths: string[]) => Promise<Record<string, string>>;

export interface Guided {
  worktree: string;
  readGuides?: ReadGuides;
}

/** The guides for paths as a model or an agent wrote them, each under its title. */
export async function guidesFor({ worktree, readGuides }: Guided, paths: string[]): Promise<RunContext> {
  if (!readGuides || paths.length === 0) return {};
  const roots = [...new Set([worktree, realPath(worktree)])];
  const fromRoot = roots.flatMap((root) => paths.map((path) => gitPath(root, resolve(root, path))));
  const guides = Object.entries(await readGuides(fromRoot));
  return Object.fromEntries(guides.map(([folder, text]) => [guideTitle + unmistakable(folder), text]));
}

/** The paths that a call's input names. Of a command's words, those that hold a slash or follow `cd`. */
export function pathsIn(input: unknown): string[] {
  const { path, command } = fieldsOf(input) ?? {};
  // Only the first line of a command with a here-document: the rest is content.
  const words = String(command ?? "")
    .replace(/(<<.*)[\s\S]*/, "$1")
    .split(/[\s"'`;&|<>()=,]+/);
  const named = words.filter((word, index) => word.includes("/") || words[index - 1] === "cd");
  return typeof path === "string" ? [path, ...named] : named;
}
