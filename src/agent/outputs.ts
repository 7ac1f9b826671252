import { utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { digest } from "../platform/digest.ts";
import { makeFolder } from "../platform/repository.ts";
import { clipMiddle } from "../platform/text.ts";

const maxOutputChars = 12_000;
/** `read` shows this much of a line. */
export const maxLineChars = 2000;

const overlongLine = new RegExp(`[^\\n]{${maxLineChars}}(?=[^\\n])`, "g");

/** Cuts a long text in the middle, and keeps all of it for `read`. The same text always gets the same name. */
export async function shorten(text: string, sessionDir: string): Promise<string> {
  if (text.length <= maxOutputChars) return text;
  const id = digest(text, 10);
  await saveOutput(text, id, sessionDir);
  return `${clipMiddle(text, maxOutputChars)}\n[For all of it, read the path ${outputPath(id)}]`;
}

export const outputPath = (id: string) => `output:${id}`;

/** The file is dated `at`, because an output does not get newer by being read. */
export async function saveOutput(
  text: string,
  id: string,
  sessionDir: string,
  at = new Date(),
): Promise<void> {
  const folded = text
    .split("\n")
    .map((line) => (line.length > maxLineChars ? line.replace(overlongLine, "$&\n") : line));
  makeFolder(join(sessionDir, "outputs"));
  await writeFile(outputFile(sessionDir, id), folded.join("\n").replaceAll("\0", "␀"));
  await utimes(outputFile(sessionDir, id), at, at);
}

/** The file behind an `outputPath`. Null for any other path. */
export function savedOutput(path: string, sessionDir: string): string | null {
  const id = /^output:([0-9a-f]+)$/.exec(path)?.[1];
  return id ? outputFile(sessionDir, id) : null;
}

function outputFile(sessionDir: string, id: string): string {
  return join(sessionDir, "outputs", `${id}.txt`);
}
