import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { unlessMissing } from "../../platform/files.ts";
import { messageLimit, type RawTest, type Reading } from "../reports/report.ts";
import type { Recording } from "./relay.ts";

/** The events of `go test -json`, and the relay's `folder` and `end`. */
const eventSchema = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().optional(),
  ImportPath: z.string().optional(),
  FailedBuild: z.string().optional(),
  Dir: z.string().optional(),
});
type Event = z.infer<typeof eventSchema>;

interface Package {
  name: string;
  folder?: string;
  /** What was printed outside any test, and the compiler's errors. */
  output: string;
  unbuilt: boolean;
  passed: boolean;
  tests: Map<string, { actions: Set<string>; output: string }>;
}

export function readGo(recording: Recording): Omit<Reading, "runner"> {
  const events = recording.stream(eventSchema);
  const cutShort = unfinishedFolders(recording);
  const packages = groupByPackage(events);
  for (const pack of packages)
    if (cutShort.has(pack.folder) && skipsItself(pack)) cutShort.delete(pack.folder);
  const tests = packages.flatMap((pack) => testsOf(pack, cutShort.has(pack.folder)));
  if (cutShort.size === 0 && events.at(-1)?.Action === "end") return { tests, isolated: true };
  const stopped = packages.find(({ folder }) => cutShort.has(folder));
  const where = stopped ? `, in ${stopped.name}` : "";
  return { tests, problem: `go test stopped before its tests had finished${where}.` };
}

/** A TestMain may leave before `m.Run()`, say without a database. Its tests are then absent, not cut short. */
function skipsItself({ folder, tests, passed }: Package): boolean {
  if (!passed || tests.size > 0) return false;
  const mains = testFiles(folder).map((file) =>
    /^func TestMain\([\s\S]*?^}/m.exec(readFileSync(file, "utf8")),
  );
  return mains.some((main) => main && /(\bos\.Exit\(0\)|\breturn\b)[\s\S]*\.Run\(\)/.test(main[0]));
}

/** Those of test binaries that ended early, whatever they printed. */
function unfinishedFolders({ names, text }: Recording): Set<string | undefined> {
  const binaries = names.filter((name) => /^binary-\w+$/.test(name));
  return new Set(binaries.filter((name) => !text(`${name}.log`)).map((name) => text(name)?.trimEnd() ?? ""));
}

function groupByPackage(events: Event[]): Package[] {
  const packages = new Map<string, Package>();
  const builds = new Map<string, string>();
  for (const { Action, Package: name, Test, Output = "", ImportPath, FailedBuild, Dir } of events) {
    if (ImportPath) builds.set(ImportPath, extended(builds.get(ImportPath) ?? "", Output));
    if (!name) continue;
    const pack: Package = packages.get(name) ?? {
      name,
      output: "",
      unbuilt: false,
      passed: false,
      tests: new Map(),
    };
    packages.set(name, pack);
    if (Test) {
      const test = pack.tests.get(Test) ?? { actions: new Set<string>(), output: "" };
      pack.tests.set(Test, test);
      test.actions.add(Action);
      if (!/^\s*--- (PASS|FAIL|SKIP): /.test(Output)) test.output = extended(test.output, Output);
      continue;
    }
    pack.output = extended(pack.output, builds.get(FailedBuild ?? "") ?? Output);
    pack.unbuilt ||= /^FAIL\s.* \[(build|setup) failed\]/.test(Output);
    pack.passed ||= Action === "pass";
    if (Dir) pack.folder = unlessMissing(() => realpathSync(Dir)) ?? undefined;
  }
  return [...packages.values()];
}

function extended(text: string, more: string): string {
  return text.length < messageLimit ? text + more : text;
}

function testsOf(pack: Package, cutShort: boolean): RawTest[] {
  const files = testFiles(pack.folder);
  const places = new Map(files.flatMap(declarationsIn));
  const tests = [...pack.tests].flatMap(([name, { actions, output }]): RawTest[] => {
    // A benchmark that succeeds reports no result.
    if (name.startsWith("Benchmark") && !actions.has("fail")) return [];
    const status = statusOf(actions);
    const message = status === "failed" ? output || whySilent(pack, name) : undefined;
    return [{ scope: pack.name, path: [name], status, message, ...places.get(name.replace(/\/.*/, "")) }];
  });
  const explained = tests.some(({ status }) => status === "failed");
  if (explained || !(cutShort || (pack.unbuilt && tests.length === 0))) return tests;

  const message = pack.unbuilt ? pack.output : `The process ended outside any test.\n${pack.output}`;
  const failure = { status: "failed", loadFailure: true, message } as const;
  const withTests = files.filter(holdsTests);
  if (withTests.length === 0) return [{ ...failure, path: [pack.name] }];
  return withTests.map((file) => ({ ...failure, path: [], file }));
}

function whySilent({ tests }: Package, name: string): string {
  if (!tests.get(name)?.actions.has("fail")) return "The process ended during this test.";
  const inSubtest = [...tests].some(
    ([other, { actions }]) => other.startsWith(`${name}/`) && actions.has("fail"),
  );
  return inSubtest ? "A subtest of it failed." : "It failed with no message.";
}

/** A file of helpers, benchmarks or examples with no output reports nothing when its package builds. */
function holdsTests(file: string): boolean {
  return /^func (Test(?!Main\()|Fuzz)|^\s*\/\/\s*([Uu]nordered )?[Oo]utput:/m.test(
    readFileSync(file, "utf8"),
  );
}

/** The worst result counts, since `-count` repeats a test. One with no result never ended. */
function statusOf(actions: Set<string>): RawTest["status"] {
  if (actions.has("fail")) return "failed";
  if (actions.has("skip")) return "skipped";
  return actions.has("pass") ? "passed" : "failed";
}

function testFiles(folder: string | undefined): string[] {
  if (!folder) return [];
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries.flatMap((entry) =>
    entry.isFile() && entry.name.endsWith("_test.go") ? join(folder, entry.name) : [],
  );
}

function declarationsIn(file: string): [string, { file: string; line: number }][] {
  return readFileSync(file, "utf8")
    .split("\n")
    .flatMap((text, index) => {
      const name = /^func ([^\s(]+)\(/.exec(text)?.[1];
      return name ? [[name, { file, line: index + 1 }]] : [];
    });
}
