import { posix } from "node:path";
import { listFiles } from "../platform/commits.ts";
import { commandEnvironment } from "../platform/environment.ts";
import { blobReader } from "./change/blobs.ts";
import { commandsOf, type ReadText, recipesOf, scriptsOf, usesOf } from "./change/follow.ts";
import { isSourcePath, isTestPath, nameOf } from "./change/paths.ts";
import { reachedFrom } from "./change/reach.ts";
import { type Change, type Comparison, isRed, skippedAll, testsOf } from "./compare/comparison.ts";
import { judgesStyle } from "./compare/guards.ts";
import type { TestResult } from "./reports/report.ts";
import type { Workbench } from "./workbench.ts";

/** Adds what no runner reports and the candidate's files tell: why tests skipped, and what a red exit code hides. */
export async function withUnseenParts(
  bench: Workbench & { commit: string; inRun: boolean },
  comparison: Comparison,
  all: Comparison[],
  change: Change,
): Promise<Comparison> {
  const { repository, commit, contract } = bench;
  const { check, base, candidate } = comparison;
  const readBlob = blobReader(repository);
  const read: ReadText = async (path) => (await readBlob(commit, path))?.text ?? "";
  if (skippedAll(candidate) && check.hidden === null) {
    const given = commandEnvironment(contract.env);
    const files = [...new Set(testsOf(candidate).flatMap(({ file }) => file ?? []))];
    const texts = await Promise.all(files.slice(0, searchedFiles).map(read));
    return {
      ...comparison,
      lacking: variablesIn(texts.join("\n"))
        .filter((name) => !given[name])
        .slice(0, 5),
    };
  }
  const isOnlySuite = all.every((other) => other === comparison || judgesStyle(other));
  // In a run the evaluator follows, and is told of tests that did not run.
  if (!bench.inRun && isOnlySuite && check.origin === "detected" && !judgesStyle(comparison)) {
    const unbuilt = await unbuiltTests(check.run, change, () => listFiles(repository, commit), read);
    if (unbuilt.length > 0 && !isRed(candidate)) return { ...comparison, unbuilt };
  }
  if (!isRed(base) || !isRed(candidate) || candidate.report.state === "none" || check.render)
    return comparison;
  return {
    ...comparison,
    laterSteps: await stepsAfterTests(check.run, check.cwd, read),
    unexercised: await unexercisedSource(bench, comparison, all, change),
  };
}

const buildScripts = new Map([
  ["make", /(^|\/)(GNU)?makefile[^/]*$|\.(mk|mak|inc)$/i],
  ["cmake", /(^|\/)CMakeLists\.txt$|\.cmake$/],
  ["meson", /(^|\/)meson\.build$/],
]);
const nativeSource = /\.(c|cc|cpp|cxx)$/;
const findsFiles =
  /\bGLOB|aux_source_directory|run_command|execute_process|STRINGS|\b(wildcard|find|ls) |\*\S*\.c|test\S*\*|\.(sh|py|pl|rb)\b|^\t.*\b(cmake|meson)\b/im;
const searchedScripts = 200;

/**
 * The tests that come with a change to C or C++ source, if `command` builds none of them. No report says which file a
 * test came from, so the build's scripts must tell: they neither name the test nor look for files.
 */
export async function unbuiltTests(
  command: string,
  { files }: Pick<Change, "files">,
  list: () => Promise<string[]>,
  read: ReadText,
): Promise<string[]> {
  const script = buildScripts.get(command.split(" ")[0] ?? "");
  const tests = files.flatMap(({ path, change }) => (change !== "deleted" && isTestPath(path) ? path : []));
  if (!script || tests.length === 0 || !tests.every((path) => nativeSource.test(path))) return [];
  if (!files.some(({ path }) => isSourcePath(path))) return [];
  const paths = await list();
  const scripts = paths.filter((path) => script.test(path));
  const testCode = paths.filter((path) => /\.(c|cc|cpp|cxx|h|hpp)$/.test(path) && !isSourcePath(path));
  if (scripts.length + testCode.length > searchedScripts) return [];
  const text = (await Promise.all(scripts.map(read))).join("\n");
  const includes = (await Promise.all(testCode.map(read))).join("\n").match(/#\s*include.*\.c\w*"/g) ?? [];
  // A script may put a test's name together, as `test_` and a word.
  const isNamed = (path: string) => {
    const parts = nameOf(path)
      .replace(/\.\w+$/, "")
      .split(/[._-]?(?:unit)?tests?[._-]?|\d+/i);
    return [text, ...includes].some((each) => parts.every((part) => each.includes(part)));
  };
  return findsFiles.test(text) || tests.some(isNamed) ? [] : tests;
}

async function unexercisedSource(
  { repository, commit }: Workbench & { commit: string },
  { candidate }: Comparison,
  all: Comparison[],
  change: Change,
): Promise<string[]> {
  const filesOf = (tests: TestResult[]) => tests.flatMap(({ file }) => file ?? []);
  const changed = change.files.map(({ path }) => path).filter(isSourcePath);
  const unloaded = filesOf(testsOf(candidate).filter(({ loadFailure }) => loadFailure));
  if (changed.length === 0 || unloaded.length === 0) return [];
  const passing = all.flatMap((each) => testsOf(each.candidate)).filter(({ status }) => status === "passed");
  // A test that names no file may have run any of it.
  if (passing.some(({ file }) => file === undefined)) return [];
  const files = await listFiles(repository, commit);
  const missed = await reachedFrom(repository, commit, files, unloaded);
  const exercised = await reachedFrom(repository, commit, files, filesOf(passing));
  return changed.filter((path) => missed.has(path) && !exercised.has(path));
}

const searchedFiles = 20;
const readsVariable = /\b(?:env|environ|getenv|lookupenv)(?:\.get|::var)?(?:\.|[[(]\s*["'])(\w+)/gi;

function variablesIn(code: string): string[] {
  const names = new Set([...code.matchAll(readsVariable)].map(([, name = ""]) => name));
  return [...names].filter((name) => /^[A-Z][A-Z\d_]{1,60}$/.test(name));
}

const maxDepth = 5;
const checksNothing = /^([\w$]+=\S*$|[(){}]+$|(set|export|cd|echo|exit|true|rm|mkdir|kill|fi|done)\b)/;
const runsTests =
  /(^|[\s/])(--test|test|jest|vitest|mocha|tape|ava|pytest|unittest|nextest|mvnw?|gradlew?)(\s|$)/;

/** What a command does after it first runs tests. An earlier step that fails leaves no report, which is seen. */
export async function stepsAfterTests(command: string, folder: string, read: ReadText): Promise<string[]> {
  const steps = await stepsOf(command, folder, read, 0);
  const first = steps.findIndex((step) => runsTests.test(step) && !/^test -/.test(step));
  return steps.slice(Math.max(first, 0) + 1);
}

/** With the package scripts, shell scripts and make recipes that it calls written out. */
async function stepsOf(command: string, folder: string, read: ReadText, depth: number): Promise<string[]> {
  const pipelines: string[] = [];
  for (const { text, piped } of await commandsOf(command))
    pipelines.push(piped ? `${pipelines.pop()} | ${text}` : text);
  const steps = pipelines.filter((step) => !checksNothing.test(step));
  const expanded = steps.map(async (step) => {
    const called = depth < maxDepth ? await calledBy(step, folder, read) : "";
    return called.trim() === "" ? [step] : stepsOf(called, folder, read, depth + 1);
  });
  return (await Promise.all(expanded)).flat();
}

async function calledBy(step: string, folder: string, read: ReadText): Promise<string> {
  const texts = (await usesOf(step, folder)).map(async (use) => {
    if (use.kind === "file") return /^[^.].*\.(ba)?sh$/.test(use.path) ? [await read(use.path)] : [];
    if (use.folder.startsWith("..")) return [];
    if (use.kind === "make")
      return recipesOf(await read(posix.join(use.folder, use.file ?? "Makefile")), use.targets);
    const scripts = scriptsOf(await read(posix.join(use.folder, "package.json")));
    return ["pre", "", "post"].map((when) => scripts[when + use.name] ?? "");
  });
  return (await Promise.all(texts)).flat().join("\n");
}
