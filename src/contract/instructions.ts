import { posix } from "node:path";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { changedFiles, listFiles, listTree, readObjects } from "../platform/commits.ts";
import type { Repository } from "../platform/repository.ts";
import { clip, unmistakable } from "../platform/text.ts";
import { AssayError, describeError } from "../protocol/errors.ts";
import { decodeText, maxFileBytes, nameInAnyCase } from "./owner-file.ts";

// Everything here is read from a commit, so no path or import can reach an ignored file or one outside the repository.

/** It is in every worktree, however few its inputs. */
export const agentsPath = "AGENTS.md";
export const claudePaths = ["CLAUDE.md", ".claude/CLAUDE.md"];

/** A folder's instructions are in the first of these that holds any text. */
const fileNames = [agentsPath, ...claudePaths];
const anyFileName = /(^|\/)(\.claude\/)?(agents|claude)\.md$/i;

interface CommittedFile {
  /** As the commit spells it. */
  path: string;
  /** The blob, which is the same through any link. */
  id: string;
  text: string;
}

interface Instructions {
  /** The folder's own file, and then what it imports. */
  files: CommittedFile[];
  warnings: string[];
}

export async function rootInstructions(repository: Repository, base: string) {
  const { files, warnings } = await instructionsIn(repository, base, ".", []);
  return { text: textOf(files), warnings };
}

/** Gives, by folder and outermost first, the instructions that apply to some paths besides the root's. */
export function folderInstructions(
  repository: Repository,
  base: string,
  warn: (text: string) => void,
): (paths: string[]) => Promise<Record<string, string>> {
  let folders: Promise<string[]> | undefined;
  const texts = new Map<string, Promise<string>>();

  async function read(folder: string): Promise<string> {
    try {
      const root = await instructionsIn(repository, base, ".", []);
      const { files, warnings } = await instructionsIn(repository, base, folder, root.files);
      for (const warning of warnings) warn(warning);
      return textOf(files);
    } catch (error) {
      if (!(error instanceof AssayError)) throw error;
      warn(`The instructions of ${shown(folder)}/ are not used. ${describeError(error)}`);
      return "";
    }
  }

  return async (paths) => {
    folders ??= foldersWithInstructions(repository, base);
    const found: Record<string, string> = {};
    for (const folder of await folders) {
      if (!paths.some((path) => `${path}/`.startsWith(`${folder}/`))) continue;
      if (!texts.has(folder)) texts.set(folder, read(folder));
      const text = await texts.get(folder);
      if (text) found[`${folder}/`] = text;
    }
    return found;
  };
}

/** The files through which a change alters what later agents are told, be it by an import or a link. */
export async function changedInstructions(
  repository: Repository,
  base: string,
  head: string,
): Promise<string[]> {
  const changed = (await changedFiles(repository, base, head)).map(({ path }) => path);
  // Another agent may read a file that Assay passes over for the one beside it.
  const paths = changed.filter((path) => anyFileName.test(path));
  for (const folder of [".", ...(await foldersWithInstructions(repository, head))]) {
    const [before = [], after = []] = await Promise.all(
      [base, head].map((commit) => filesOrFault(repository, commit, folder)),
    );
    const lacking = (files: typeof before, others: typeof before) =>
      files.filter((file) => !others.some(({ path, id }) => path === file.path && id === file.id));
    paths.push(...[...lacking(before, after), ...lacking(after, before)].map(({ path }) => path));
  }
  return [...new Set(paths)].sort();
}

async function filesOrFault(
  repository: Repository,
  commit: string,
  folder: string,
): Promise<Omit<CommittedFile, "text">[]> {
  try {
    return (await instructionsIn(repository, commit, folder, [])).files;
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return [{ path: `${folder}/`, id: error.code }];
  }
}

async function foldersWithInstructions(repository: Repository, base: string): Promise<string[]> {
  const files = (await listFiles(repository, base)).filter((path) => anyFileName.test(path));
  return [...new Set(files.map((path) => path.replace(anyFileName, "")))].filter(Boolean).sort();
}

function textOf(files: CommittedFile[]): string {
  return files.map(({ path, text }, index) => (index === 0 ? text : `From ${path}:\n\n${text}`)).join("\n\n");
}

const shown = (path: string) => unmistakable(clip(path, 200));

export const leadsNowhere = (path: string): string =>
  `${shown(path)} is not used: it leads to no file of this repository. Put the text itself there.`;

const isUnusable = (error: unknown) =>
  error instanceof AssayError && ["instructions_too_large", "unreadable_file"].includes(error.code);

/** The `known` files have been told already, and are left out. */
async function instructionsIn(
  repository: Repository,
  base: string,
  folder: string,
  known: CommittedFile[],
): Promise<Instructions> {
  const files: CommittedFile[] = [];
  const warnings: string[] = [];
  const isAmong = (others: CommittedFile[], { id }: CommittedFile) => others.some((file) => file.id === id);

  async function take(file: CommittedFile, importers: CommittedFile[]): Promise<void> {
    if (isAmong(known, file) || isAmong(files, file)) return;
    files.push(file);
    const chain = [...importers, file];
    for (const mention of importsOf(file)) {
      const fault = await follow(file, mention, chain);
      if (fault) warnings.push(`${shown(file.path)} imports ${shown(mention.target)}, ${fault}`);
    }
  }

  /** Gives what is wrong with the import, if anything. */
  async function follow(from: CommittedFile, { target, isSure }: Import, chain: CommittedFile[]) {
    const path = posix.join(posix.dirname(from.path), target.replaceAll("\\", "/"));
    if (/^([/\\~]|[a-z]:[/\\])/i.test(target) || /^\.\.(\/|$)/.test(path))
      return "which is outside the repository, so it is not read. Copy its text in or, if it is no import, put it in backticks.";
    try {
      const file = await readCommitted(repository, base, path);
      if (!file)
        return isSure ? "which is no file of this repository, or is ignored, so it is not read." : null;
      if (isAmong(chain, file)) return "which makes a cycle. Each file is read once; remove that import.";
      if (Buffer.byteLength(textOf([...files, file])) > maxFileBytes && !isAmong(files, file))
        return `which is not read, because the instructions would pass ${maxFileBytes / 1024} KB. Import less.`;
      await take(file, chain);
      return null;
    } catch (error) {
      if (!(error instanceof AssayError)) throw error;
      return `which is not read. ${describeError(error)}`;
    }
  }

  for (const name of fileNames) {
    const path = posix.join(folder, name);
    const file = await readCommitted(repository, base, path).catch((error) => {
      // A CLAUDE.md was written for another program, so its faults must not stop a run.
      if (name === agentsPath || !isUnusable(error)) throw error;
      warnings.push(`${shown(path)} is not used. ${describeError(error)}`);
      return undefined;
    });
    if (file === null && !name.includes("/")) warnings.push(leadsNowhere(path));
    if (!file?.text) continue;
    await take(file, []);
    break;
  }
  return { files, warnings };
}

interface Import {
  target: string;
  /** It cannot be the name of a person, a package or a decorator. */
  isSure: boolean;
}

const maxImports = 100;

/** The format of AGENTS.md has no imports, so there only a path on a line of its own is one. */
function importsOf({ path, text }: CommittedFile): Import[] {
  if (!text.includes("@") || !/\.(mdx?|markdown|txt)$/i.test(path)) return [];
  const mustStandAlone = posix.basename(path).toLowerCase() === agentsPath.toLowerCase();
  const imports = new Map<string, Import>();
  for (const line of withoutCode(text).split("\n")) {
    for (const [whole, written = ""] of line.matchAll(/(?<![^\s(*])@((?:\\ |[^\s`]){1,500})/g)) {
      const isAlone = line.trim() === whole;
      const target = written.replaceAll("\\ ", " ").replace(/#.*|[.,;:!?)*]+$/, "");
      if (target && (isAlone || !mustStandAlone))
        imports.set(target, { target, isSure: isAlone || /^\.\.?\/|\.(md|txt)$/i.test(target) });
    }
  }
  return [...imports.values()].slice(0, maxImports);
}

/** Each stretch of code, and each comment, becomes one backtick. */
function withoutCode(text: string): string {
  const codeIn = (node: Nodes): Nodes[] => {
    if (node.type === "code" || node.type === "inlineCode") return [node];
    if (node.type === "html") return node.value.startsWith("<!--") ? [node] : [];
    return "children" in node ? node.children.flatMap(codeIn) : [];
  };
  const code = codeIn(fromMarkdown(text));
  const starts = [0, ...code.map(({ position }) => position?.end.offset)];
  return starts.map((start, index) => text.slice(start, code[index]?.position?.start.offset)).join("`");
}

/** Undefined when there is no such path. Null when it is there, but is no file inside the commit. */
export async function readCommitted(
  repository: Repository,
  base: string,
  path: string,
): Promise<CommittedFile | null | undefined> {
  const spelled: string[] = [];
  let found: GitObject | null = { id: base, type: "tree", bytes: 0 };
  for (const part of path.split("/")) {
    if (found?.type !== "tree") return null;
    const name = nameInAnyCase(await listTree(repository, found.id, ["--name-only"]), part);
    if (!name) return undefined;
    spelled.push(name);
    found = await followLinks(repository, `${base}:${spelled.join("/")}`);
  }
  if (found?.type !== "blob") return null;
  const file = spelled.join("/");
  if (found.bytes > maxFileBytes) {
    throw new AssayError(
      "instructions_too_large",
      `${file} is larger than ${maxFileBytes / 1024} KB, and it goes with every request.`,
      "Shorten it, and move the details to files that it points to.",
    );
  }
  const bytes = await readObjects(repository, [found.id], ["cat-file", "blob", found.id]);
  return { path: file, id: found.id, text: decodeText(bytes, file).trim() };
}

interface GitObject {
  id: string;
  type: string;
  bytes: number;
}

/** Null for a link that dangles, loops or leaves the commit. */
async function followLinks(repository: Repository, name: string): Promise<GitObject | null> {
  const answer = await readObjects(
    repository,
    [name],
    ["cat-file", "--batch-check", "--follow-symlinks"],
    name,
  );
  const [, id, type, bytes] = /^([0-9a-f]{40,}) (\w+) (\d+)\n$/.exec(answer.toString()) ?? [];
  return id && type ? { id, type, bytes: Number(bytes) } : null;
}
