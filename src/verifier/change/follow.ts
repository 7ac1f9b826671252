import { posix } from "node:path";
import * as z from "zod";
import type { Check } from "../../contract/contract.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { loadGrammars, nodesOf, readTree } from "../syntax.ts";
import { literalsOf, withoutComments } from "./code.ts";
import { languageOf, nameOf } from "./paths.ts";

/** A file of the base; empty when there is none. */
export type ReadText = (path: string) => Promise<string>;
type FileUse = Extract<Use, { kind: "file" }>;

export interface Followed {
  /** Files, folders and globs. */
  files: Map<string, FileUse["role"]>;
  /** By the path of a `package.json`, the scripts that are called in it, whether or not it has them. */
  scripts: Map<string, string[]>;
}

/** Narrow, because a check also names the module under test, which may well be called `verify.js`. */
const supportName = /expected|golden|fixture|(^|\/)(checks\/|cases\.json$)/;
const packageSchema = z.object({ scripts: z.record(z.string(), z.string()) });

/** What the checks' commands lead to. A command for every workspace is followed in `changedFolders` only. */
export async function followChecks(
  checks: Check[],
  read: ReadText,
  changedFolders: string[],
): Promise<Followed> {
  const followed: Followed = { files: new Map(), scripts: new Map() };
  const seen = new Set<string>();
  const isNew = (key: string) => !seen.has(key) && seen.add(key);
  let uses = await flatMap(checks, async ({ run, cwd }) =>
    (await usesOf(run, cwd)).map((use) => ({ use, folder: cwd })),
  );
  while (uses.length > 0) {
    const fresh = uses.filter(({ use }) => isInside(use) && isNew(JSON.stringify(use)));
    uses = await flatMap(fresh, async ({ use, folder }) => {
      const from = use.kind === "file" ? folder : use.folder;
      return (await follow(use, from)).map((found) => ({ use: found, folder: from }));
    });
  }
  return followed;

  async function follow(use: Use, folder: string): Promise<Use[]> {
    if (use.kind === "make") return usesOfMake(use, read);
    if (use.kind === "file") {
      followed.files.set(use.path, use.role);
      const text = await read(use.path);
      if (text === "") return [];
      await loadGrammars([use.path]);
      return [...(await usesOfFile(use.path, text, folder)), ...(await stepsOf(use, text, read))];
    }
    if (use.everywhere)
      return [folder, ...changedFolders].map((each) => ({ ...use, folder: each, everywhere: false }));
    const path = posix.join(folder, "package.json");
    const scripts = scriptsOf(await read(path));
    const [start = "", end] = use.name.split(/\*+/);
    const matching = Object.keys(scripts).filter(
      (name) => name.startsWith(start) && name.endsWith(end ?? ""),
    );
    const names = (end === undefined ? [use.name] : matching).flatMap((name) => [
      `pre${name}`,
      name,
      `post${name}`,
    ]);
    followed.scripts.set(path, [...(followed.scripts.get(path) ?? []), ...names]);
    return flatMap(names, (name) => usesOf((Object.hasOwn(scripts, name) && scripts[name]) || "", folder));
  }
}

async function flatMap<T, U>(items: T[], each: (item: T) => Promise<U[]>): Promise<U[]> {
  return (await Promise.all(items.map(each))).flat();
}

function isInside(use: Use): boolean {
  const paths = use.kind === "file" ? [use.path] : [use.folder];
  return paths.every((path) => !/^\.\.(\/|$)|^\//.test(path));
}

export function scriptsOf(manifest: string): Record<string, string> {
  return packageSchema.safeParse(parseJson(manifest)).data?.scripts ?? {};
}

async function usesOfMake(
  { folder, file, targets }: Extract<Use, { kind: "make" }>,
  read: ReadText,
): Promise<Use[]> {
  const inFolder = (names: string[]) =>
    names
      .map((name): FileUse => ({ kind: "file", path: posix.join(folder, name), role: "script" }))
      .filter(isInside);
  const textOf = async (uses: FileUse[]) =>
    (await Promise.all(uses.map(({ path }) => read(path)))).join("\n");
  const makefiles = inFolder(file ? [file] : ["GNUmakefile", "makefile", "Makefile"]);
  const text = await textOf(makefiles);
  const included = inFolder(includesOf(text));
  const recipes = recipesOf(`${text}\n${await textOf(included)}`, targets);
  return [...makefiles, ...included, ...(await flatMap(recipes, (recipe) => usesOf(recipe, folder)))];
}

/** A check's script runs the program under test too, so of what it calls only further checks count. */
async function usesOfFile(path: string, text: string, folder: string): Promise<Use[]> {
  const language = languageOf(path) ?? (/^#!.*sh\b/.test(text) ? "shell" : undefined);
  if (language === undefined) return [];
  const folders = [...new Set([folder, posix.dirname(path)])];
  if (language === "shell") {
    const isCheck = (use: Use) => use.kind !== "file" || use.role !== "script" || /\.(ba)?sh$/.test(use.path);
    return (await flatMap(folders, (from) => usesOf(text, from))).filter(isCheck);
  }
  return literalsOf(text, path)
    .map(({ value }) => value)
    .filter((name) => /^[\w./-]+\.\w+$/.test(name) && supportName.test(name))
    .flatMap((name) =>
      folders.map((from): Use => ({ kind: "file", path: posix.join(from, name), role: "support" })),
    );
}

/** The other tools that a script loads. What a test takes values from may be its subject, and does not count. */
async function stepsOf({ path, role }: FileUse, text: string, read: ReadText): Promise<Use[]> {
  const language = languageOf(path);
  if (!toolPath.test(path) || (language !== "javascript" && language !== "python")) return [];
  const code = withoutComments(text, path);
  const imports =
    role === "script"
      ? /\b(?:from|import|require)\s*\(?\s*["'](\.[^"']+)/g
      : /(?:^|;)\s*(?:await\s+)?(?:import|require)\s*\(?\s*["'](\.[^"']+)/gm;
  const pythonImports = role === "script" ? [...code.matchAll(/^(?:from|import) \.?([\w.]+)/gm)] : [];
  const names =
    language === "python"
      ? pythonImports.map(([, name = ""]) => `${name.replaceAll(".", "/")}.py`)
      : [...code.matchAll(imports)].flatMap(([, name = ""]) =>
          ["", ".js", ".cjs", ".mjs", ".ts", "/index.js"].map((ending) => name + ending),
        );
  const tools = names
    .map((name) => posix.join(posix.dirname(path), name))
    .filter((each) => toolPath.test(each) && !each.startsWith("../"));
  const texts = await Promise.all(tools.map(read));
  return tools
    .filter((_, index) => texts[index] !== "")
    .map((tool) => ({ kind: "file", path: tool, role: "script" }));
}

/** Something that a command uses. Paths are from the repository's root. */
type Use =
  | { kind: "file"; path: string; role: "test" | "support" | "config" | "script" }
  | { kind: "script"; folder: string; name: string; everywhere: boolean }
  | { kind: "make"; folder: string; file: string | undefined; targets: string[] };

/** Shell text inside a command's words is still to be read. */
type Found = Use | { kind: "shell"; text: string; folder: string };

interface Call {
  words: string[];
  folder: string;
  /** Its output is looked at, as that of a program under test is. */
  observed: boolean;
}

const prefix =
  /^(\w+=.*|-.*|\d+[smh]?|[!{]|if|then|else|elif|do|while|env|exec|time|timeout|command|cross-env|npx|bunx|c8|nyc|xvfb-run)$/s;
const interpreter = /^(node|tsx|ts-node|deno|python[\d.]*|py|coverage|ruby|perl|php|(ba|z|da)?sh)$/;
const runner = /^(mocha|tape|tap|ava|jasmine|jest|vitest|uvu|bats|pytest|py\.test|unittest)$/;
const loadFlag =
  /^(-r|--require|--import|--loader|--setup|--file|--config|--rcfile|--env-file|--test-reporter)$/;
const testWord =
  /(^|[/._-])(t|tests?|checks?|specs?|verify|smoke|e2e|accept(ance)?|asserts?|runtests|selftest)([/._-]|$)/i;
const toolPath = /(^|\/)(scripts?|tools?|\.?ci|hack|\.github)\/|(^|\/)(ci|lint|build)\.\w+$/;
const programPath =
  /(^|\/)(src|lib|bin|cmd|app|dist)\/|(^|\/)(main|index|cli|app|server|manage|setup|__main__)(\.\w+)?$/;

/** A name that people give to checks rather than to the programs they check. */
function soundsLikeTest(path: string): boolean {
  return testWord.test(path) && !/(^|\/)(src|lib|app)\//.test(path);
}

/** Reads shell text without running it, so a path that it computes is missed. */
export async function usesOf(script: string, startFolder: string): Promise<Use[]> {
  let folder = startFolder;
  const commands = await commandsOf(script.replace(/\$\(dirname [^)]*\)|\$\{?\w+\}?(?="?\/)/g, "."));
  const found = commands.flatMap(({ words, observed }) => {
    if (words[0] === "cd") folder = posix.join(folder, words[1] ?? ".");
    return usesOfCall({ words, folder, observed });
  });
  return flatMap(found, async (use) => (use.kind === "shell" ? usesOf(use.text, use.folder) : [use]));
}

interface Command extends Omit<Call, "folder"> {
  /** As written, with its redirections. */
  text: string;
  /** It reads the output of the command before it. */
  piped: boolean;
}

/** Most checks are as plain as `tsc && npm test`, which is not worth loading a grammar for. */
const plainScript = /^[\w\s./:=@*,+&;-]*$/;
const redirections = /^(?:[ \t]*(?:\d?[<>]{1,2}&?|&>)[ \t]*[^\s;&|()<>]+)*/;

/** The commands of a script. One that does not parse is split at every operator, so that none is missed. */
export async function commandsOf(script: string): Promise<Command[]> {
  const text = script.replace(/\\\r?\n/g, " ").replaceAll("\r", "");
  const command = (start: number, end: number, words: string[]): Command => {
    const [before, after] = [text.slice(0, start).trimEnd().slice(-2), text.slice(end)];
    const tail = redirections.exec(after)?.[0] ?? "";
    return {
      words: words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2")),
      text: text.slice(start, end) + tail,
      piped: /(?<!\|)\|$/.test(before),
      observed:
        /(\$\(|[=\s"]`)$/.test(before) ||
        />(?!&)/.test(tail) ||
        /^\s*\|(?!\|)/.test(after.slice(tail.length)),
    };
  };
  if (!plainScript.test(text)) {
    await loadGrammars(["script.sh"]);
    const parsed = readTree("script.sh", text, (root) => {
      if (root.hasError) return undefined;
      return nodesOf(root, "command", "test_command", "heredoc_body").map((node) => {
        // A here-document may be a script for another shell.
        if (node.type === "heredoc_body") return node.text;
        const words = [node.childForFieldName("name"), ...node.childrenForFieldName("argument")];
        return command(
          node.startIndex,
          node.endIndex,
          words.flatMap((word) => word?.text ?? []),
        );
      });
    });
    if (parsed)
      return flatMap(parsed, async (each) => (typeof each === "string" ? commandsOf(each) : [each]));
  }
  const code = text.replace(/^[ \t]*#.*/gm, (comment) => " ".repeat(comment.length));
  return [
    ...code.matchAll(
      /(?<=(?:^|[;|()`\n]|(?<![<>])&)[ \t]*)(?=[^\s;&|()`<>])(?:"[^"\n]*"|'[^'\n]*'|[^;&|()`<>\n])+/g,
    ),
  ].map(({ index, 0: all }) =>
    command(index, index + all.trimEnd().length, all.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []),
  );
}

function usesOfCall(call: Call): Found[] {
  const [first = "", ...args] = call.words;
  const program = nameOf(first);
  const rest = (words: string[]) => usesOfCall({ ...call, words });
  if (call.words.length === 0) return [];
  if (prefix.test(first)) return rest(args);
  if (
    /^(uv|poetry|pipenv|pdm|hatch|npm|pnpm|yarn)$/.test(program) &&
    args[0] === (/npm|yarn/.test(program) ? "exec" : "run")
  ) {
    return rest(args.slice(1));
  }
  if (/^(npm|pnpm|yarn|bun|turbo|lerna|nx|run-[sp]|npm-run-all)$/.test(program)) {
    return [...packageScripts(program, args, call.folder), ...(runner.test(args[0] ?? "") ? rest(args) : [])];
  }
  if (program === "concurrently")
    return args.map((arg) => ({
      kind: "shell",
      text: arg.replace(/^npm:/, "npm run "),
      folder: call.folder,
    }));
  if (/^g?make$/.test(program)) return [makeUse(args, call.folder)];
  if (first === "." || first === "source") {
    return files(
      args.slice(0, 1).filter((path) => soundsLikeTest(path) || /helper|common/.test(path)),
      call,
      "support",
    );
  }
  if (/^(diff|cmp)$/.test(program))
    return files(
      args.filter((path) => /expect|golden|want|baseline/i.test(path)),
      call,
      "support",
    );
  if (runner.test(program))
    return [...loaded(args, call), ...plugins(program, args, call), ...namedTests(args, call)];
  if (interpreter.test(program)) return interpreted(program, args, call);
  if (program === "go" && args[0] === "run") return executed(args.slice(1), call);
  return [...loaded(args, call), ...(first.includes("/") ? executed(call.words, call) : [])];
}

function interpreted(program: string, args: string[], call: Call): Found[] {
  const [module, ...moduleArgs] = args.includes("-m") ? args.slice(args.indexOf("-m") + 1) : [];
  if (module && runner.test(module)) return usesOfCall({ ...call, words: [module, ...moduleArgs] });
  if (module && !soundsLikeTest(module)) return [];
  if (module) return executed([`${module.replaceAll(".", "/")}.py`, ...moduleArgs], call);
  if (program.endsWith("sh") && /^-\w*c$/.test(args[0] ?? ""))
    return [{ kind: "shell", text: args[1] ?? "", folder: call.folder }];
  if (program === "node" && args[0] === "--run")
    return packageScripts("npm", ["run", ...args.slice(1)], call.folder);
  if (args.includes("--test")) return [...loaded(args, call), ...namedTests(args, call)];
  if (/^(-[cn]|--check)$/.test(args[0] ?? "")) return [];
  const words = positional(args).filter((word) => word !== "run");
  if (runner.test(nameOf(words[0] ?? "").replace(/\.js$/, "")))
    return [...loaded(args, call), ...namedTests(words.slice(1), call)];
  return [...loaded(args, call), ...executed(words, call)];
}

/** A file that is run is the check itself, unless it looks like the program that is being checked. */
function executed([path, ...args]: string[], call: Call): Use[] {
  if (path === undefined) return [];
  if (soundsLikeTest(path)) return files([path], call, "test");
  if (call.observed) return [];
  const isProgram = !toolPath.test(path) && (programPath.test(path) || positional(args).length > 0);
  return isProgram ? [] : files([path], call, "script");
}

/** A folder or glob may hold the code under test as well, so it counts only when it is named for tests. */
function namedTests(args: string[], call: Call): Use[] {
  if (args.some((arg) => /^--doctest|^related$|^--findRelatedTests$/.test(arg))) return [];
  const paths = positional(args).map((arg) => arg.replace(/::.*/, ""));
  const tests = paths.filter(
    (path) => soundsLikeTest(path) || (/^[^*]+\.\w+$/.test(path) && !programPath.test(path)),
  );
  return files(
    tests.flatMap((path) => (/^\w+$/.test(path) ? [path, `${path}.py`] : [path])),
    call,
    "test",
  );
}

function loaded(args: string[], call: Call): Use[] {
  return files(
    flagValues(args, loadFlag).filter((path) => !programPath.test(path) || /setup/.test(path)),
    call,
    "config",
  );
}

function plugins(program: string, args: string[], call: Call): Use[] {
  const modules = /^py\.?test$/.test(program) ? flagValues(args, /^-p$/) : [];
  const paths = modules
    .filter((name) => !name.startsWith("no:"))
    .map((name) => `${name.replaceAll(".", "/")}.py`);
  return files(paths, call, "config");
}

function packageScripts(program: string, args: string[], from: string): Use[] {
  const folder = posix.join(from, flagValues(args, /^(--prefix|--cwd|--dir|-C)$/)[0] ?? ".");
  const everywhere =
    /turbo|lerna|nx/.test(program) ||
    args.some((arg) => /^(-r|-ws?|-F|--recursive|--filter.*|(--)?workspaces?(=.*)?)$/.test(arg));
  return args
    .filter((arg) => !arg.startsWith("-"))
    .map((name) => ({ kind: "script", folder, name: /^(t|tst)$/.test(name) ? "test" : name, everywhere }));
}

function makeUse(args: string[], from: string): Use {
  const folder = posix.join(from, flagValues(args, /^(-C|--directory)$/)[0] ?? ".");
  const targets = args.filter(
    (arg, index) => !/^-|=|^\d+$/.test(arg) && !/^-[Cf]$/.test(args[index - 1] ?? ""),
  );
  return { kind: "make", folder, file: flagValues(args, /^(-f|--file)$/)[0], targets };
}

function flagValues(args: string[], flag: RegExp): string[] {
  return args.flatMap((arg, index) => {
    const [name = "", value = args[index + 1]] = arg.split("=");
    return flag.test(name) && value ? [value] : [];
  });
}

function positional(args: string[]): string[] {
  const takesValue = (arg = "") =>
    loadFlag.test(arg) || /^(--cov|--ignore|--exclude|-k|-e|--eval)$/.test(arg);
  return args.filter((arg, index) => !arg.startsWith("-") && !takesValue(args[index - 1]));
}

function files(paths: string[], { folder }: Call, role: Extract<Use, { kind: "file" }>["role"]): Use[] {
  return paths.map((path) => ({ kind: "file", path: posix.join(folder, path).replace(/\/$/, ""), role }));
}

interface Rule {
  prerequisites: string[];
  recipe: string[];
}

/** The commands that make would run for `targets` and what they need, with plain variables filled in. */
export function recipesOf(makefile: string, targets: string[]): string[] {
  const rules = rulesOf(makefile.replaceAll("\\\n", " "));
  const first = [...rules.keys()].filter((name) => !name.startsWith(".")).slice(0, 1);
  const reached = new Set(targets.length > 0 ? targets : first);
  for (const target of reached)
    for (const needed of rules.get(target)?.prerequisites ?? []) reached.add(needed);
  return [...reached].flatMap((target) => rules.get(target)?.recipe ?? []);
}

function includesOf(makefile: string): string[] {
  return [...makefile.matchAll(/^[-s]?include[ \t]+(.+)/gm)].flatMap(([, paths = ""]) =>
    paths.trim().split(/\s+/),
  );
}

function rulesOf(text: string): Map<string, Rule> {
  const variables = new Map([["MAKE", "make"]]);
  const expand = (line: string) => line.replace(/\$[({](\w+)[)}]/g, (_, name) => variables.get(name) ?? "");
  for (const [, name = "", value = ""] of text.matchAll(/^(\w+)[ \t]*[:?]*=[ \t]*(.*)/gm)) {
    variables.set(name, expand(value).slice(0, 2000));
  }
  const rules = new Map<string, Rule>();
  const rule = /^([^\s#:=][^\n:=]*)::?(?!=)([^;\n]*);?(.*(?:\n(?:[\t#].*|$))*)/gm;
  for (const [, names = "", needs = "", body = ""] of text.matchAll(rule)) {
    const recipe = expand(body)
      .split("\n")
      .map((line) => line.replace(/^[\s@+-]+/, ""))
      .filter(Boolean);
    for (const name of expand(names).trim().split(/\s+/)) {
      const known = rules.get(name) ?? { prerequisites: [], recipe: [] };
      known.prerequisites.push(...expand(needs).split(/\s+/));
      known.recipe.push(...recipe);
      rules.set(name, known);
    }
  }
  return rules;
}
