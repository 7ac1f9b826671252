import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import * as z from "zod";
import { unlessMissing } from "../../platform/files.ts";
import type { RawTest, Reading } from "../reports/report.ts";
import type { Recording } from "./relay.ts";

const built = { manifest_path: z.string(), target: z.object({ src_path: z.string() }) };
const artifactSchema = z.object({ ...built, executable: z.string() });
const errorSchema = z.object({
  ...built,
  message: z.object({
    rendered: z.string(),
    spans: z.array(z.object({ file_name: z.string(), is_primary: z.boolean() })),
  }),
});
const stepSchema = z.object({ reason: z.string(), success: z.boolean().optional() });

type Part = Omit<Reading, "runner">;

export function readCargo(recording: Recording, output: string): Part {
  const steps = recording.stream(stepSchema);
  if (!steps.some(({ success }) => success)) {
    return {
      tests: compileFailures(recording),
      problem: "cargo test ran no tests, because the build failed.",
    };
  }
  const messages = failureMessages(output);
  const parts = [
    ...recording.stream(artifactSchema).map((artifact) => readBinary(artifact, recording, messages)),
    ...recording.names
      .filter((name) => /^doc-\w{6}$/.test(name))
      .map((name) => readDocTests(name, recording)),
  ];
  const unfinished = steps.at(-1)?.reason === "end" ? undefined : stoppedIn("the workspace");
  const problem = parts.find((part) => part.problem)?.problem ?? unfinished;
  return { tests: parts.flatMap(({ tests }) => tests), problem };
}

function stoppedIn(place: string): string {
  return `cargo test stopped before its tests had finished, in ${place}.`;
}

/** One for each file with an error, and for the root of its crate. */
function compileFailures(recording: Recording): RawTest[] {
  const messages = new Map<string, string>();
  for (const { manifest_path, target, message } of recording.stream(errorSchema)) {
    const spans = message.spans.filter(({ is_primary }) => is_primary);
    const files = spans.flatMap(({ file_name }) => findAbove(dirname(manifest_path), file_name) ?? []);
    for (const file of [...files, target.src_path])
      if (!messages.has(file)) messages.set(file, message.rendered);
  }
  return [...messages].map(([file, message]) => ({
    path: [],
    file,
    status: "failed",
    loadFailure: true,
    message,
  }));
}

/** The compiler's paths start at the workspace's root, which is the package's folder or one above it. */
function findAbove(folder: string, file: string): string | undefined {
  if (existsSync(resolve(folder, file))) return resolve(folder, file);
  return dirname(folder) === folder ? undefined : findAbove(dirname(folder), file);
}

function readBinary(
  { executable, manifest_path, target }: z.infer<typeof artifactSchema>,
  { text }: Recording,
  messages: Map<string, string>,
): Part {
  const recorded = (kind: string) => text(`${basename(executable)}.${kind}`);
  const [packageName, list, log] = ["package", "list", "log"].map(recorded);
  if (packageName === undefined) return { tests: [] };
  const scope = `${packageName}/${relative(dirname(manifest_path), target.src_path)}`;
  const results = loggedResults(log ?? "");
  const names = list?.match(/(?<=^\w+ ).+/gm) ?? [];
  const locate = locator(target.src_path);
  const tests = names.flatMap((name): RawTest[] => {
    const status = results.get(name);
    const message = status === "failed" ? messages.get(name) : undefined;
    return status ? [{ scope, path: [name], status, message, ...locate(name) }] : [];
  });
  return log !== undefined && tests.length === names.length
    ? { tests }
    : { tests, problem: stoppedIn(scope) };
}

function statusOf(word: string): RawTest["status"] {
  return word.startsWith("ok") ? "passed" : word.startsWith("ignored") ? "skipped" : "failed";
}

/** An entry is a status, perhaps a reason of several lines, and the test's name. */
function loggedResults(log: string): Map<string, RawTest["status"]> {
  const entries = log.split(/^(?=ok |failed[: ]|ignored[: ])/m).map((entry) => entry.trimEnd());
  return new Map(entries.map((entry) => [entry.slice(entry.lastIndexOf(" ") + 1), statusOf(entry)]));
}

/** Only words for people come from the output, never a result. */
function failureMessages(output: string): Map<string, string> {
  const sections = output.matchAll(
    /^---- (.+) stdout ----\n([\s\S]*?)(?=^---- |^failures:|^stack backtrace:)/gm,
  );
  return new Map([...sections].map(([, name = "", message = ""]) => [name, message]));
}

/** Finds `a::b::test` in the deepest of its modules that has a file of its own. */
function locator(crateRoot: string): (name: string) => Pick<RawTest, "file" | "line"> {
  const functionsByFile = new Map<string, Map<string | undefined, number>>();
  return (name) => {
    const modules = name.split("::");
    const own = modules.pop();
    const stems = modules.map((_, depth) => join(dirname(crateRoot), ...modules.slice(0, depth + 1)));
    const file =
      stems.flatMap((stem) => [`${stem}.rs`, join(stem, "mod.rs")]).findLast(existsSync) ?? crateRoot;
    const functions = functionsByFile.get(file) ?? functionLines(file);
    functionsByFile.set(file, functions);
    return { file, line: functions.get(own) };
  };
}

function functionLines(file: string): Map<string | undefined, number> {
  const lines = unlessMissing(() => readFileSync(file, "utf8").split("\n")) ?? [];
  return new Map(lines.map((text, index) => [/\bfn (\w+)/.exec(text)?.[1], index + 1]));
}

/** A doc test is known by its item and its order there, not by its line. */
function readDocTests(name: string, { text }: Recording): Part {
  const folder = text(name)?.trimEnd() ?? "";
  const log = text(`${name}.log`) ?? "";
  const messages = failureMessages(log);
  // What a failed doc test printed is quoted after the results.
  const results = log.replace(/^(failures|successes):$[\s\S]*?^test result: /gm, "");
  const planned = (results.match(/(?<=^running )\d+(?= tests?$)/gm) ?? []).map(Number);
  const lines = results.matchAll(/^test ((.+?) - (.*?) ?\(line (\d+)\)).* \.\.\. (\w+)/gm);
  const tests = [...lines]
    .map(([, title = "", file = "", item, line, word = ""]) => ({
      path: [`${item || "crate"} (doc test)`],
      file: resolve(folder, file),
      line: Number(line),
      status: statusOf(word),
      message: word === "FAILED" ? messages.get(title) : undefined,
    }))
    .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  const whole = planned.length > 0 && tests.length === planned.reduce((sum, count) => sum + count);
  return whole ? { tests } : { tests, problem: stoppedIn("the doc tests") };
}
