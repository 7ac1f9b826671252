import { createReadStream, statSync } from "node:fs";
import { isAbsolute, posix, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { clip } from "../../platform/text.ts";

/** One of several things that a test found wrong. Its `kind` is the same wherever it is found again. */
const faultSchema = z.object({ kind: z.string(), text: z.string() });
export type Fault = z.infer<typeof faultSchema>;

const testResultSchema = z.object({
  /** Unique in its report, and the same in every checkout and when other tests are added. */
  id: z.string(),
  /** For people: the test's own name behind those of its suites, without the file. */
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
  /** Relative to the checkout's root, with forward slashes. */
  file: z.string().optional(),
  line: z.number().optional(),
  message: z.string().optional(),
  /** No test, but a file or package that failed to load or compile. */
  loadFailure: z.boolean().optional(),
  /** Its failure kept the tests whose ids start with this from running. */
  blocks: z.string().optional(),
  /** How many of its subtests were skipped. With more than on the base, a part of it is gone. */
  skippedParts: z.number().optional(),
  /** With more of any kind than on the base, its failure is a new one. */
  faults: z.array(faultSchema).optional(),
});
export type TestResult = z.infer<typeof testResultSchema>;

const strings = z.array(z.string());

/** A part of a suite. A test outside it that a report lacks is neither gone nor left unrun. */
const scopeSchema = z.object({
  /** The test files, from the checkout's root. Some others may run too. */
  files: strings.optional(),
  /** The run may stop at its first failure. */
  untilFailure: z.boolean().optional(),
});
export type Scope = z.infer<typeof scopeSchema>;

const heard = {
  runners: strings,
  tests: z.array(testResultSchema),
  disarmed: strings.optional(),
  /** No test file shared its loaded code with another, but for those of one Go package. */
  isolated: z.boolean().optional(),
  scope: scopeSchema.optional(),
};

/** What the runners behind one command reported. With no `scope`, they ran the whole suite. */
export const reportSchema = z.discriminatedUnion("state", [
  // No runner reported anything. `unheard` is a known one that ran all the same, as the output shows.
  z.object({ state: z.literal("none"), unheard: z.string().optional(), scope: heard.scope }),
  z.object({ state: z.literal("whole"), ...heard }),
  // Cut short, malformed or too large. `tests` are those that could still be read.
  z.object({ state: z.literal("broken"), ...heard, problem: z.string() }),
]);
export type Report = z.infer<typeof reportSchema>;

/** A test as its runner tells of it, before it has an identity. */
export interface RawTest extends Omit<TestResult, "id" | "name" | "file"> {
  /** Its suites' names, then its own. Empty for a whole file. */
  path: string[];
  /** Absolute, or relative to the check's folder. */
  file?: string;
  /** What its name is unique in, if that is not its file: a Go package or a crate. */
  scope?: string;
}

/** What one process or one report file said. */
export interface Reading {
  runner: string;
  tests: RawTest[];
  /** A sentence on why it is not whole. */
  problem?: string;
  /** Assertion functions that did not fail when the canary called them. */
  disarmed?: string[];
  isolated?: boolean;
}

interface Place {
  /** The checkout's path in each of its spellings. */
  roots: string[];
  /** The check's folder, relative to the checkout. */
  cwd: string;
}

export const messageLimit = 2000;
export const separator = " › ";

export function assembleReport(readings: Reading[], place: Place): Report {
  if (readings.length === 0) return { state: "none" };
  const runners = [...new Set(readings.map(({ runner }) => runner))].sort();
  const raw = readings.flatMap(({ tests }) => tests);
  const tests = identify(raw, place);
  const problem = readings.find((reading) => reading.problem)?.problem;
  const disarmed = [...new Set(readings.flatMap((reading) => reading.disarmed ?? []))].sort();
  const isolated = readings.every((reading) => reading.isolated);
  const facts = { runners, tests, ...(disarmed.length > 0 && { disarmed }), ...(isolated && { isolated }) };
  return problem ? { state: "broken", ...facts, problem } : { state: "whole", ...facts };
}

/** An identity is the scope or file, and the names. Only tests that share both are numbered, in their order. */
function identify(tests: RawTest[], place: Place): TestResult[] {
  const uniqueId = numbering();
  const files = new Map<string, string | undefined>();
  const portable = (text: string) =>
    place.roots.reduce((rest, root) => rest.replaceAll(root, "."), stripVTControlCharacters(text));
  return tests.map((raw) => {
    const { path, status, file: written, scope, line, message, loadFailure, blocks, faults } = raw;
    if (written && !files.has(written)) files.set(written, inCheckout(written, place));
    const file = written && files.get(written);
    const title = portable(path.join(separator));
    const name = title || file || "(unnamed)";
    const home = scope ?? file;
    const test: TestResult = { id: uniqueId(home && title ? home + separator + title : name), name, status };
    if (file) test.file = file;
    if (file && line) test.line = line;
    if (message) test.message = clip(portable(message).trim(), messageLimit);
    if (loadFailure) test.loadFailure = true;
    if (blocks !== undefined) test.blocks = blocks;
    if (faults)
      test.faults = faults.map(({ kind, text }) => ({ kind: portable(kind), text: portable(text) }));
    if (raw.skippedParts) test.skippedParts = raw.skippedParts;
    return test;
  });
}

function numbering(): (id: string) => string {
  const uses = new Map<string, number>();
  return function unique(id: string): string {
    const count = (uses.get(id) ?? 0) + 1;
    uses.set(id, count);
    return count === 1 ? id : unique(`${id} #${count}`);
  };
}

/** Undefined for a file outside the checkout, whose path would differ from run to run. */
function inCheckout(file: string, { roots, cwd }: Place): string | undefined {
  const slashed = (path: string) => path.replaceAll("\\", "/");
  const paths = isAbsolute(file)
    ? roots.map((root) => slashed(relative(root, file)))
    : [posix.join(cwd, slashed(file))];
  return paths.find((path) => !path.startsWith("../") && !isAbsolute(path));
}

/** A report's text, piece by piece. */
export type Chunks = AsyncIterable<string> | Iterable<string>;

const limitMegabytes = 64;

/** A problem when the reports of one check are too large together. It reads none of them. */
export function sizeProblem(files: string[]): string | undefined {
  const bytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
  if (bytes <= limitMegabytes * 2 ** 20) return undefined;
  return `The report is larger than the limit of ${limitMegabytes} MB. Leave captured output out of it, or split the check.`;
}

export async function* chunksOf(file: string): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const bytes of createReadStream(file)) yield decoder.decode(bytes, { stream: true });
}
