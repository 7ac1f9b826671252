import { lstatSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import * as z from "zod";
import { hiddenFolder } from "../../contract/checks.ts";
import type { Check } from "../../contract/contract.ts";
import { ranOutOfSpace } from "../../platform/disk.ts";
import type { Repository } from "../../platform/repository.ts";
import type { CommandResult } from "../../platform/shell.ts";
import { ensureParents, remove, type Slot } from "../checkout/slot.ts";
import { reportSchema, type Scope, sizeProblem } from "../reports/report.ts";
import type { Sweep } from "../runners/runner.ts";
import { lackedToolchain, whyUnstarted } from "./unstarted.ts";

/** One run of one check. Its report's `scope` says how much of `files` and `untilFailure` took effect. */
export interface Trial extends Scope {
  check: Check;
  /** Results are cached by the tree, so any commit of it will do. */
  commit: string;
  /** For progress, such as "the base". */
  label: string;
  /** Its code is what the Owner started from, so later trials may use the dependencies that it compiled. */
  isBase?: boolean;
  /** Files laid over the tree after its setup and before its build. They need no commit. */
  overlay?: Overlay;
  /** Set for the check, beside those that it always gets. */
  variables?: Record<string, string>;
  /** Tells a further run of the same trial from the first. Each value has its own place in the cache. */
  repeat?: number | string;
  /** In place of the check's own deadline. */
  timeoutMs?: number;
  /**
   * Its overlay is a small edit of source, and only its tests' results matter. It is never cached or logged, runs no
   * lint, and keeps what is safe of the last such trial's compiling. Several may run at once: see `mutantsAtOnce`.
   */
  isMutant?: boolean;
  /** Its overlay appends to the file that `hitsPlaceholder` stands for, and the run has `hits`. */
  hasProbes?: boolean;
  /** Its overlay holds many mutants, and reads this number from the file that `switchPlaceholder` stands for. */
  switchedOn?: number;
  /** Its report tells which of these were begun and caught, by their numbers. Mocha and Jest take it. */
  sweep?: Sweep;
}

/** String literals, in place of paths that differ from checkout to checkout. */
export const hitsPlaceholder = '"ASSAY_HITS_FILE"';
export const switchPlaceholder = '"ASSAY_SWITCH_FILE"';

/** What happened when one check was run on one tree. It holds no judgement. */
export const checkRunSchema = z.object({
  /** Its name in the cache. */
  key: z.string(),
  /** When it ended, in milliseconds since 1970. */
  endedAt: z.number().optional(),
  /** How far it got. Any stage before `check` is one that failed. */
  stage: z.enum(["checkout", "setup", "build", "check"]),
  /** The command of that stage. */
  command: z.string(),
  exitCode: z.number().nullable(),
  trouble: z
    .enum([
      "timed_out",
      "tool_missing",
      "network",
      "disk_full",
      "outside_code",
      "no_browser",
      "port_taken",
      "wrong_node",
      "unstarted",
      "no_toolchain",
    ])
    .nullable(),
  /** The tree has no folder at the check's `cwd`, so its command could not start. */
  lacksFolder: z.boolean().optional(),
  /** How many of its own Python packages setup installed, and whether it would have carried on without. */
  packaging: z.object({ installed: z.number(), mayFallBack: z.boolean() }).optional(),
  /** What the sandbox kept it from. */
  refused: z.object({ hosts: z.array(z.string()), paths: z.array(z.string()) }).optional(),
  report: reportSchema,
  /** Assay's reporter broke the command, so this is a run without it. */
  unobserved: z.boolean(),
  /** The end of the output. */
  output: z.string(),
  /** Empty for a mutant, as is `key`. */
  log: z.string(),
  /** By probe, who called it: the places of test files between tabs. Those in the checkout start with `./`. */
  hits: z.record(z.string(), z.array(z.string())).optional(),
  /** Of the pages that loaded. */
  screenshots: z.array(z.object({ page: z.string(), viewport: z.string(), file: z.string() })).optional(),
});
export type CheckRun = z.infer<typeof checkRunSchema>;
export type Trouble = NonNullable<CheckRun["trouble"]>;

/** A run before it is stored, with all its output. */
export type Attempt = Omit<CheckRun, "key" | "endedAt" | "log" | "screenshots"> & {
  pictures?: { page: string; viewport: string; png: Buffer }[];
  /** For the log alone. */
  details?: string;
};

/** Files to lay over a checkout. */
export type Overlay = { path: string; bytes: Buffer; mode: number }[];

const namesScriptNext = /^(run|run-script|yarn|pnpm|make|just|task|-[mke])$/;

/** A check's hidden files, read once so that the cache key and the run see the same bytes. */
export function readOverlay(repository: Repository, check: Check): Overlay {
  const folder = hiddenFolder(repository, check);
  if (!folder) return [];
  const place = placeFor(check, folder.files);
  return folder.files.map((file) => {
    const source = join(folder.path, file);
    return { path: posix.join(place, file), bytes: readFileSync(source), mode: statSync(source).mode };
  });
}

/** The checkout's root, unless the command looks for a folder of the overlay's name that would then be missing. */
function placeFor({ run, cwd, hidden }: Check, files: string[]): string {
  const name = hidden ?? ".";
  const holds = (folder: string) => files.some((file) => file.startsWith(`${folder}/`));
  const words = run.split(/[\s"'=;&|()]+/).map((word) => posix.normalize(word.replaceAll("\\", "/")));
  const isNamed = words.some(
    (word, index) =>
      word.startsWith(`${name}/`) || (word === name && !namesScriptNext.test(words[index - 1] ?? "")),
  );
  if (!isNamed || holds(posix.join(cwd, name))) return ".";
  return holds(name) ? cwd : posix.join(cwd, name);
}

/** Replaces whatever is in the way, so that no link of the candidate leads a file elsewhere. */
export function layOverlay(checkout: string, overlay: Overlay): void {
  for (const { path, bytes, mode } of overlay) {
    ensureParents(checkout, path);
    remove(join(checkout, path));
    writeFileSync(join(checkout, path), bytes, { mode });
  }
}

/** An overlay as it was laid, with the time that each file got. */
export type Laid = (Overlay[number] & { mtimeMs: number })[];

/** A file that the trial before had too gets that time again, so that Cargo does not compile it anew. */
export function layAgain(checkout: string, overlay: Overlay, before: Laid): Laid {
  layOverlay(checkout, overlay);
  return overlay.map((file) => {
    const path = join(checkout, file.path);
    const same = before.find((old) => old.path === file.path && old.bytes.equals(file.bytes));
    const { mtimeMs } = same ?? statSync(path);
    utimesSync(path, mtimeMs / 1000, mtimeMs / 1000);
    return { ...file, mtimeMs };
  });
}

/** The same for every mutant of a slot, since compilers' caches go by their settings. */
export const mutantScratch = ({ scratchDir }: Slot) => join(scratchDir, "run-mutant");
const hitsFile = (slot: Slot) => join(mutantScratch(slot), "hits");
export const switchFile = (slot: Slot) => join(mutantScratch(slot), "switch");

/** The trial's overlay, with the path that its placeholder stands for. */
export function overlayIn(slot: Slot, { overlay = [], hasProbes, switchedOn }: Trial): Overlay {
  if (!hasProbes && switchedOn === undefined) return overlay;
  const [placeholder, path] = hasProbes
    ? [hitsPlaceholder, hitsFile(slot)]
    : [switchPlaceholder, switchFile(slot)];
  return overlay.map((file) => ({
    ...file,
    bytes: Buffer.from(file.bytes.toString().replaceAll(placeholder, () => JSON.stringify(path))),
  }));
}

/** Undefined if the tests have put something else in the file's place. */
export function readHits(slot: Slot): CheckRun["hits"] {
  const file = hitsFile(slot);
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (!found) return {};
  if (!found.isFile() || sizeProblem([file])) return undefined;
  const text = readFileSync(file, "utf8").replaceAll(slot.root, ".").replaceAll(sep, "/");
  const hits: Record<string, string[]> = {};
  for (const hit of new Set(text.split("\n"))) {
    const [, id, caller = ""] = /^(\d+)\t(.*)$/.exec(hit) ?? [];
    if (id) hits[id] = [...(hits[id] ?? []), caller];
  }
  return hits;
}

/** "Command not found" from a POSIX shell and from cmd.exe. */
const notFoundExitCodes = [127, 9009];
const toolMissing =
  /^\S*python[\d.]*(\.exe)?: No module named |is not recognized as an internal or external command|^make.*Error 127$/m;
const networkDown =
  /\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENETUNREACH|E50[234])\b|Could not resolve host|Temporary failure in name resolution|Failed to establish a new connection|Network is unreachable|dial tcp|error sending request|tcp connect error/;
/** Maven, Gradle, Cargo and Go fetch while they test, and say so in words that no test would use. */
const fetchFailed =
  /^\[ERROR\] .*Could not transfer (artifact|metadata)|^\s*> Could not (GET|HEAD) 'http|^warning: spurious network error|^(go: |\S+\.go:\d+:\d+: ).*: Get "http.*dial tcp/m;

export function refusalsOf({ deniedHosts = [], hiddenPath }: CommandResult): Pick<Attempt, "refused"> {
  const paths = hiddenPath ? [hiddenPath] : [];
  return deniedHosts.length + paths.length > 0 ? { refused: { hosts: deniedHosts, paths } } : {};
}

interface Context {
  /** A runner reported tests, so the tool was there. */
  reported: boolean;
  /** None of them failed. */
  allPassed?: boolean;
  /** The command fetches packages. A test's own connection errors are failures like any other. */
  installs: boolean;
  folder: string;
}

/** Why a command failed, if that may have nothing to do with the code. */
export function troubleOf({ ended, exitCode, output }: CommandResult, context: Context): Trouble | null {
  if (ended === "timed_out") return "timed_out";
  if (exitCode === 0) return null;
  if (ranOutOfSpace(output, context.folder)) return "disk_full";
  // One module of a build may have run its tests before another could not start.
  if (context.reported) return context.allPassed && whyUnstarted(output) ? "unstarted" : null;
  if (lackedToolchain(output)) return "no_toolchain";
  if (notFoundExitCodes.includes(exitCode ?? 0) || toolMissing.test(output)) return "tool_missing";
  if (fetchFailed.test(output) || (context.installs && networkDown.test(output))) return "network";
  return !context.installs && whyUnstarted(output) ? "unstarted" : null;
}
