import { appendFileSync, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { closest, distance } from "fastest-levenshtein";
import { errnoOf, unlessMissing } from "../platform/files.ts";
import { makeFolder } from "../platform/repository.ts";
import { decodeUtf8 } from "../platform/text.ts";
import type { ErrorCode } from "../protocol/codes.ts";
import { AssayError } from "../protocol/errors.ts";

export const maxFileBytes = 256 * 1024;

/** A small file that a person wrote. Null when there is none. */
export function readText(file: string): string | null {
  const refuse = (reason: string, nextStep: string) =>
    new AssayError("unreadable_file", `${file} ${reason}.`, nextStep);
  try {
    const stats = unlessMissing(() => statSync(file));
    if (!stats) return null;
    if (stats.isDirectory()) throw refuse("is a folder", "Name a file.");
    if (stats.size > maxFileBytes) throw refuse(`is larger than ${maxFileBytes / 1024} KB`, "Shorten it.");
    return decodeText(readFileSync(file), file);
  } catch (error) {
    if (error instanceof AssayError) throw error;
    throw refuse(`cannot be read (${errnoOf(error)})`, "Check the path and its permissions.");
  }
}

export function readPlanText(file: string): string {
  const text = readText(file);
  if (text === null) throw new AssayError("no_plan", `There is no plan ${file}.`, "Check the path.");
  return text;
}

/** With plain line ends, and plain spaces for the no-break ones that come with text pasted from a page. */
export function plainText(text: string): string {
  return text
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ");
}

export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return plainText(decodeUtf8(bytes, { fatal: true }));
  } catch {
    throw new AssayError("unreadable_file", `${file} is not UTF-8 text.`, "Save it as UTF-8.");
  }
}

/** A text file in the Owner's working tree, which Assay adds to on their command. */
interface OwnerFile {
  /** From the root, as it is spelled there. */
  path: string;
  /** With plain line ends. Null when there is no file yet. */
  text: string | null;
  /** Leaves every byte that is there, and uses the file's own line ending. */
  append(lines: string[]): void;
}

/** The one of `names` that means `wanted`: that very spelling, else the only other. */
export function nameInAnyCase(names: string[], wanted: string): string | undefined {
  if (names.includes(wanted)) return wanted;
  const matches = names.filter((name) => name.toLowerCase() === wanted.toLowerCase());
  if (matches.length < 2) return matches[0];
  throw new AssayError("ambiguous_file", `${matches.join(" and ")} could each be ${wanted}.`, "Keep one.");
}

export function openOwnerFile(root: string, wanted: string): OwnerFile {
  const parts: string[] = [];
  for (const part of wanted.split("/")) {
    const name = nameInAnyCase(unlessMissing(() => readdirSync(join(root, ...parts))) ?? [], part);
    parts.push(name ?? part);
    if (name) refuseStrayLink(root, parts.join("/"));
  }
  const path = parts.join("/");
  const file = join(root, path);
  return { path, text: readText(file), append: (lines) => append(file, lines) };
}

/** A repository's link must not steer a write to another place on the machine, or into git's own folder. */
function refuseStrayLink(root: string, path: string): void {
  const file = join(root, path);
  const target = existsSync(file) ? relative(realpathSync(root), realpathSync(file)) : "..";
  const strays = target.split(sep).some((part) => part === ".." || part.toLowerCase() === ".git");
  if (!strays && !isAbsolute(target)) return;
  throw new AssayError(
    "stray_link",
    `${path} is a link that leads to no file of this repository, so Assay does not write through it.`,
    "Replace the link with what it stands for.",
  );
}

function append(file: string, lines: string[]): void {
  const before = unlessMissing(() => readFileSync(file, "utf8")) ?? "";
  const ending = /\r\n?|\n/.exec(before)?.[0] ?? "\n";
  const isLineOpen = /[^\r\n\ufeff]$/.test(before);
  const addition = [...(isLineOpen ? [""] : []), ...lines, ""].join(ending);
  if (Buffer.byteLength(before + addition) > maxFileBytes) {
    const message = `${file} would grow past ${maxFileBytes / 1024} KB.`;
    throw new AssayError("unwritable_file", message, "Shorten it first.");
  }
  try {
    makeFolder(dirname(file), 0o777);
    appendFileSync(file, addition);
  } catch (error) {
    const message = `${file} cannot be written (${errnoOf(error)}).`;
    throw new AssayError("unwritable_file", message, "Check the path and its permissions.");
  }
}

/** Something wrong at one line of a file that a person wrote. */
export interface Problem {
  line: number;
  message: string;
}

const maxProblemsShown = 5;

/** Keeps every problem's line, for those who show them in place. */
export class ProblemsError extends AssayError {
  readonly file: string;
  readonly problems: Problem[];

  constructor(code: ErrorCode, message: string, file: string, problems: Problem[]) {
    super(code, message, "Correct the file, then try again.");
    this.file = file;
    this.problems = problems;
  }
}

export function problemsError(code: ErrorCode, file: string, problems: Problem[]): AssayError {
  const lines = problems.slice(0, maxProblemsShown).map(({ line, message }) => `${file}:${line}: ${message}`);
  if (problems.length > lines.length) lines.push(`There are ${problems.length - lines.length} more.`);
  return new ProblemsError(code, lines.join("\n"), file, problems);
}

/** The known name that `typed` is most likely a misspelling of. */
export function likelyName(typed: string, known: string[]): string | null {
  if (known.length === 0) return null;
  const lower = typed.toLowerCase();
  const nearest = closest(lower, known);
  return distance(lower, nearest) <= 2 ? nearest : null;
}
