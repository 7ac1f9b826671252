import { posix } from "node:path";
import { loadGrammars } from "../syntax.ts";
import { assertionsIn, countAssertions, testCases } from "./assertions.ts";
import type { FindWord } from "./blobs.ts";
import { nextOutsideBrackets, rustTestItems, skeletonOf, spliceRustTests, withoutComments } from "./code.ts";
import type { ReadText } from "./follow.ts";
import { jsonStrings } from "./manifests.ts";
import { type Language, languageOf, nameOf } from "./paths.ts";

/** A file of the base, without any tests inside it. */
interface Module {
  path: string;
  language: Language;
  text: string;
  /** Each function's masked text, by its name. */
  functions: [name: string, code: string][];
  /** The functions that can make a test fail. */
  failing: string[];
}

/** A test, or another helper, that loads a module. */
interface Caller {
  path: string;
  text: string;
}

const maxHops = 4;
const definitions: Partial<Record<Language, RegExp>> = {
  javascript:
    /\bfunction\s*\*?\s*(\w+)|(\w+)\s*(?:=|:)\s*(?:async\s*)?(?:function\b|(?:<[^<>]*>)?\([^()]*\)[^=;{(\n]*=>|\w+\s*=>)|^[ \t]*(?:(?:async|static|public)\s+)*(?!(?:if|for|while|switch|catch|function)\b)(\w+)\([^()]*\)[^;{=\n]*\{|(?:\bexport\s+default|\bexports\s*=)\s*(?:async\s*)?(?:function\s*)?(?=\()/gm,
  python: /\bdef\s+(\w+)/g,
  go: /^func\s+(?:\([^)]*\)\s*)?(\w+)/gm,
  rust: /\b(?:fn|macro_rules!)\s+(\w+)/g,
  java: /\bfun\s+(\w+)|[\w>\]][ \t]+(?!(?:if|for|while|switch|catch)\b)(\w+)\s*\([^()]*\)\s*(?:throws[\w\s,.]+)?\{/g,
};
const defaultExport = "default";
const raises = /\b(?:throw|raise|panic|Promise\.reject)\b|\.(?:Fatal|Error)f?\((?!\))|\bprocess\.exit\(1/;
const assertive =
  /^_?(?:[aA]ssert|[eE]xpect|[cC]heck|[vV]erify|[eE]nsure|[sS]hould|[mM]ust|[sS]ame|[eE]q(?:uals?)?)(?![a-z])/;
const testTool =
  /(?:from|require\()\s*["'](?:node:test|chai|vitest|expect|should|@jest\/globals|@playwright\/test)["'/]|^(?:import|from) (?:pytest|unittest)\b|\btesting\.(?:TB?|B)\b|^import (?:static )?org\.(?:junit|assertj|hamcrest|testng)\b|\bexpect\(.*\)\s*\.(?:to|not|re)/m;
const assertModule = /(?:from|require\()\s*["'](?:node:)?assert\b/;
/** On whatever name the module was given. */
const assertMethod = /\.(?:ok|\w*[eE]quals?|match|throws|rejects|fail)\(/;
const helperName = /helper|util|support|common|harness|assert|expect|matcher|check|fixture/i;
const helperPlace =
  /(^|[/_-])(support|helpers?|harness|testing|test-?kit|assert(s|ions?)?|matchers?)([/._-]|$)/i;
const supportFolder = /^(?!(.*\/)?(src|lib|app)\/)(.*\/)?(support|harness|test-?kit)\//;
/** What opens an expectation about a call, up to its bracket. */
const expectation = /\b(?:assert\w*(?:\.\w+)*!?|expect|throws\w*|rejects|raises|require\.\w+)\s*\(/g;

/**
 * Tells whether a file of the base, wherever it lies, is a helper: only tests and other helpers load it, and it
 * makes their assertions. Only tests load a library too, and it may throw, so what decides is how they call it.
 */
export function helperFinder(
  mentioning: FindWord,
  read: ReadText,
  isTestFile: (path: string) => boolean,
): (path: string) => Promise<boolean> {
  /** Undefined when the project's own code loads it. */
  async function callersOf(module: Module, trail: string[]): Promise<Caller[] | undefined> {
    const paths = (await Promise.all(wordsFor(module).map(mentioning))).flat();
    const others = [...new Set(paths)].filter(
      (path) => languageOf(path) === module.language && !trail.includes(path),
    );
    const users = await Promise.all(others.map(async (path) => ({ path, text: await read(path) })));
    await loadGrammars(others);
    const callers: Caller[] = [];
    // The project's own code goes first, since one such user settles it.
    users.sort((a, b) => Number(isTestFile(a.path)) - Number(isTestFile(b.path)));
    for (const { path, text } of users) {
      if (!loads({ path, text }, module)) continue;
      if (isTestFile(path)) {
        callers.push({ path, text });
        continue;
      }
      const user = moduleOf(path, text, module.failing);
      if (!user || trail.length >= maxHops) return undefined;
      if (user.language === "rust" && !calls(skeletonOf(user.text, path), module.failing)) {
        callers.push({ path, text: rustTestItems(text).join("\n") });
        continue;
      }
      const onlyPassesOn = user.functions.length === 0;
      const mayHelp =
        helperPlace.test(path) || looksLikeHelper(user) || assertive.test(user.failing[0] ?? "");
      if (!onlyPassesOn && !(mayHelp && mayAssert(user))) return undefined;
      const further = await callersOf(user, [...trail, path]);
      if (!further?.length || !(onlyPassesOn || assertsFor(user, further))) return undefined;
      callers.push(...(onlyPassesOn ? further : [{ path, text }]));
    }
    return (await isPublished(module, read)) ? undefined : callers;
  }

  return async (path) => {
    const text = await read(path);
    await loadGrammars([path]);
    const known = helperPlace.test(path) ? await failingBelow(path, text, read) : [];
    const module = moduleOf(path, text, known);
    if (!module || !mayAssert(module)) return false;
    const callers = await callersOf(module, [path]);
    return callers !== undefined && callers.length > 0 && assertsFor(module, callers);
  };
}

/** How many of a helper's functions are still there to be called, and can no longer fail or do anything at all. */
export function countDisarmed(path: string, before: string, after: string): number {
  const [old, current] = [before, after].map((text) => moduleOf(path, text, []));
  if (!old || !current) return 0;
  const isEmpty = (code: string) =>
    /^[^{]*\{\s*\}|^[^\n]*:\s*(pass|\.\.\.)\s*$/.test(code) && !/\w\(/.test(code);
  const didWork = (name: string) => old.functions.some(([own, code]) => own === name && /\w\(/.test(code));
  return current.functions.filter(
    ([name, code]) =>
      !current.failing.includes(name) && (old.failing.includes(name) || (isEmpty(code) && didWork(name))),
  ).length;
}

/** The failing functions of the helpers that a file loads from nearby. */
async function failingBelow(path: string, text: string, read: ReadText): Promise<string[]> {
  const names =
    languageOf(path) === "python"
      ? [...text.matchAll(/^from [\w.]*?(\w+) import/gm)].map(([, name]) => `./${name}`)
      : specifiersIn({ path, text }).filter((specifier) => specifier.startsWith("."));
  const nearby = names
    .map((name) => posix.join(posix.dirname(path), name).replace(/\.[cm]?[jt]sx?$/, "") + posix.extname(path))
    .filter((other) => helperPlace.test(other) && !other.startsWith("../"));
  const modules = await Promise.all(nearby.map(async (other) => moduleOf(other, await read(other), [])));
  return modules.flatMap((module) => module?.failing ?? []);
}

/** `known` are failing functions that it may call. */
function moduleOf(path: string, whole: string, known: string[]): Module | undefined {
  const language = languageOf(path);
  const definition = language && definitions[language];
  if (!language || !definition) return undefined;
  const text = language === "rust" ? spliceRustTests(whole, "") : whole;
  const masked = skeletonOf(text, path);
  const starts = [...masked.matchAll(definition)];
  const functions = starts.map((match, index): [string, string] => [
    match.slice(1).find(Boolean) ?? defaultExport,
    masked.slice(match.index + match[0].length, starts[index + 1]?.index),
  ]);
  const importsAssertions = assertModule.test(text) || testTool.test(text);
  const failing = new Set<string>();
  const fails = (code: string) =>
    raises.test(code) ||
    (importsAssertions && assertMethod.test(code)) ||
    assertionsIn(code, language) > 0 ||
    calledIn(code).some((name) => assertive.test(name) || failing.has(name) || known.includes(name));
  for (let hop = 0; hop < maxHops; hop++) {
    for (const [name, code] of functions) if (!failing.has(name) && fails(code)) failing.add(name);
  }
  const passedOn = functions.length === 0 ? known : [];
  return { path, language, text, functions, failing: [...failing, ...passedOn] };
}

function mayAssert(module: Module): boolean {
  return module.failing.length > 0 || looksLikeHelper(module);
}

function looksLikeHelper({ path, text, failing }: Module): boolean {
  const code = withoutComments(text, path);
  const isNamed = helperName.test(nameOf(path));
  // A module that holds its own tests imports a test tool for their sake.
  if (testTool.test(code)) return (isNamed || failing.length > 0) && testCases(path, text).length === 0;
  return isNamed && assertModule.test(code);
}

/** Such as a base class, or a suite that several files run. */
function lendsTests({ path, language, text }: Module): boolean {
  if (text.includes("import.meta.vitest")) return false;
  return testCases(path, text).some(({ code }) => assertionsIn(code, language) > 0);
}

/** Whether the callers leave their judging to the module, rather than judge what it does. */
function assertsFor(module: Module, callers: Caller[]): boolean {
  const { path, language, functions, failing } = module;
  const inHelperPlace = helperPlace.test(path);
  const stem = stemOf(path).toLowerCase();
  const isSubject = callers.some(
    (caller) =>
      caller.path !== path &&
      stemOf(caller.path)
        .replace(/^test[_-]?|[._-]?(tests?|spec)$/gi, "")
        .toLowerCase() === stem,
  );
  const code = callers.map((caller) => skeletonOf(caller.text, caller.path)).join("\n");
  const examined = examinedIn(code, language);
  const names = [...failing, ...callers.flatMap((caller) => localNames(caller, module))];
  const reliedOn = names.filter((name) => !examined.has(name) && callsForEffect(code, name));
  const isExamined = functions.some(([name]) => examined.has(name));
  if (lendsTests(module) && !isSubject && !isExamined) return true;
  if (looksLikeHelper(module) && (!isSubject || inHelperPlace)) {
    if (!isExamined || (reliedOn.length > 0 && testTool.test(module.text))) return true;
  }
  // There, even a function whose result the tests go on to use asserts on their behalf.
  if (supportFolder.test(path) && !isSubject && countAssertions(module.text, path) > 0) return true;
  if (reliedOn.length === 0) return false;
  const standsAlone = callers
    .flatMap((caller) => testCases(caller.path, caller.text))
    .some((test) => calls(test.code, reliedOn) && assertionsIn(test.code, language) === 0);
  const judges = standsAlone || reliedOn.some((name) => assertive.test(name));
  if (inHelperPlace) return judges || !names.some((name) => examined.has(name));
  return judges && !isSubject && hasOtherSubject(module, callers, code, reliedOn);
}

/** A helper judges what other code gives: it is handed the result of a call, or makes that call itself. */
function hasOtherSubject(module: Module, callers: Caller[], code: string, reliedOn: string[]): boolean {
  const { language, functions } = module;
  const isOwn = (name: string) => reliedOn.includes(name) || functions.some(([own]) => own === name);
  if (language === "javascript") {
    const isOther = (from: string, specifier: string) =>
      /^[.#~]|^@\//.test(specifier) && !leadsTo(from, specifier, module.path);
    const loadsOther = [module, ...callers].some(({ path, text }) =>
      specifiersIn({ path, text }).some((specifier) => isOther(path, specifier)),
    );
    if (!loadsOther) return false;
  }
  const defined = new Set(
    [...code.matchAll(definitions[language] ?? /$/g)].flatMap((match) => match.slice(1)),
  );
  const isForeign = (name: string) => !isOwn(name) && !defined.has(name) && !notProduct.test(name);
  const asserts = functions.some(([name, body]) => isOwn(name) && /\bassert|Assertion/.test(body));
  return asserts || calledIn(code).some(isForeign);
}

const notProduct = /^(test|it|describe|require|import|func(tion)?|if|for|while|Run|cfg|assert\w*|expect)$/;

/** The functions whose result or failure the code looks at. */
function examinedIn(code: string, language: Language): Set<string> {
  const inBrackets = [...code.matchAll(expectation)].map(({ index, 0: opening }) =>
    code.slice(index + opening.length, nextOutsideBrackets(code, index + opening.length)),
  );
  const inStatements =
    language === "python"
      ? /(?<![.\w])assert\b.*|(?<=(?:[rR]aises\w*\(.*|\btry):\s*)\S.*/g
      : /(?<=\btry\s*\{)[^}]*|(?<=\bshould_panic\b[^{]*\{)[^}]*|(?<=\brecover\(\)[\s\S]{0,200}?\}\(\))[^}]*/g;
  const results = code.match(/[^=!<>]=\s*(?:await\s+)?[\w.:]+\(/g) ?? [];
  const pieces = [...inBrackets, ...(code.match(inStatements) ?? []), ...results];
  return new Set(pieces.flatMap((piece) => piece.match(/\w+/g) ?? []));
}

/** As a statement, so that nothing comes of it unless it fails. */
function callsForEffect(code: string, name: string): boolean {
  return new RegExp(
    `(?:^|[;{}]|=>|->|\\b(?:await|return))[ \\t]*(?:\\w+(?:\\([^\\n;]*\\))?(?:\\.|::))*${name}!?\\s*\\(`,
    "m",
  ).test(code);
}

function calledIn(code: string): string[] {
  return code.match(/\b\w+(?=!?\s*\()/g) ?? [];
}

function calls(code: string, names: string[]): boolean {
  return calledIn(code).some((name) => names.includes(name));
}

/** What a caller calls the failing functions, where it gives them names of its own. */
function localNames({ path, text }: Caller, module: Module): string[] {
  const renamed = [...text.matchAll(/\b(\w+)(?: as |: )(\w+)/g)].filter(([, name = ""]) =>
    module.failing.includes(name),
  );
  const whole = [...text.matchAll(/\b(?:import (\w+) from |(\w+) = require\()["']([^"']+)["']/g)].filter(
    ([, , , specifier = ""]) => module.failing.length > 0 && leadsTo(path, specifier, module.path),
  );
  return [...renamed.map((match) => match[2]), ...whole.map((match) => match[1] ?? match[2])].filter(
    (name) => name !== undefined,
  );
}

function stemOf(path: string): string {
  return nameOf(path).replace(/\.\w+$/, "");
}

/** The path that other files name: a package's entry goes by its folder. */
function importPathOf(path: string): string {
  return path.replace(/\.\w+$/, "").replace(/(\/src)?\/(index|__init__|mod|lib)$/, "");
}

/** A file that loads the module holds one of these words. */
function wordsFor({ path, language, text }: Module): string[] {
  if (language === "go") return /^package (\w+)/m.exec(text)?.slice(1) ?? [];
  const name = nameOf(importPathOf(path));
  return [
    language === "rust" ? name.replaceAll("-", "_") : name,
    ...(stemOf(path) === "index" ? ["src"] : []),
  ];
}

function loads(user: Caller, module: Module): boolean {
  const { path, language, failing } = module;
  if (language === "javascript") {
    const isModule = (specifier: string) => leadsTo(user.path, specifier, path);
    // Most files that hold the word do not name the module, and need no parsing.
    return (user.text.match(specifiers) ?? []).some(isModule) && specifiersIn(user).some(isModule);
  }
  const isCompiledAnyway = language === "go" || language === "rust";
  if (isCompiledAnyway && !failing.some((name) => user.text.includes(name))) return false;
  const code = skeletonOf(user.text, user.path);
  if (isCompiledAnyway) return calls(code, failing);
  const [word = ""] = wordsFor(module).map((each) => each.replace(/\W/g, "\\$&"));
  if (language === "python")
    return new RegExp(`^\\s*(?:from|import)\\b(?:.*|.*\\([^)]*)\\b${word}\\b`, "m").test(code);
  return new RegExp(`\\b${word}\\b`).test(code);
}

const specifiers = /(?<=\b(?:from|import|require)\s*(?:\(\s*)?["'])[^"'\n]+/g;

function specifiersIn({ path, text }: Caller): string[] {
  return withoutComments(text, path).match(specifiers) ?? [];
}

/** An alias or a workspace's package is known by its last part. */
function leadsTo(from: string, specifier: string, path: string): boolean {
  const target = (name: string) =>
    name.replace(/\.[cm]?[jt]sx?$|\/$/, "").replace(/(\/src)?\/index$|\/src$/, "");
  if (specifier.startsWith(".")) return target(posix.join(posix.dirname(from), specifier)) === target(path);
  const isAlias = /^[#@~]|\//.test(specifier) && !/^(node:|assert\/)/.test(specifier);
  return isAlias && nameOf(target(specifier.slice(1))) === nameOf(target(path));
}

/** What a package offers to the world is loaded by more than its tests. */
async function isPublished({ path, language }: Module, read: ReadText): Promise<boolean> {
  if (language !== "javascript") return false;
  return (await jsonStrings(await read("package.json"))).some(
    ({ keys, value }) =>
      keys.some((key) => /^(main|bin|exports)$/.test(key)) && posix.normalize(value) === path,
  );
}
