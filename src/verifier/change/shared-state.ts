// Whether calling the project's own code could leave anything behind in the process. In doubt, it could.
import { tryGit } from "../../platform/git.ts";
import type { Repository } from "../../platform/repository.ts";
import { loadGrammars, nodesOf, readTree, type SyntaxNode } from "../syntax.ts";
import { blobReader, type Edit } from "./blobs.ts";
import { isSourcePath, isTestPath, languageOf } from "./paths.ts";

const types = (list: string) => list.split(/\s+/);
const functions = types(`function_definition function_declaration generator_function_declaration lambda
  function_expression arrow_function method_definition method_declaration constructor_declaration func_literal function_item`);
const assignments = types(`assignment augmented_assignment assignment_expression assignment_statement
  augmented_assignment_expression compound_assignment_expr`);
const updates = types("update_expression inc_statement dec_statement delete_statement");
const calls = types("call call_expression method_invocation");
const declarations = types(`variable_declarator short_var_declaration var_spec range_clause let_declaration
  for_in_statement for_statement enhanced_for_statement assignment`);
const mutatingMethod =
  /^[^(]+(\(\))?(\.|::)(set|add|put|push|pop|append|extend|insert|update|remove|delete|discard|clear|shift|unshift|splice|store|lock|write|chdir|regist)\w*\s*\(/i;
const mutatingFunction =
  /^(?:(?:set|del)attr|delete|(?:Object|Reflect)\.(?:assign|set\w*|define\w+))\s*\(\s*(.*)/s;
const maxParsedChars = 2 ** 19;

/** Whether the `touched` source writes to shared state, or a function does that the tests' new lines call by name. */
export async function callsSharedState(
  repository: Repository,
  commit: string,
  touched: string[],
  tests: Edit[],
): Promise<boolean> {
  const read = blobReader(repository);
  const withText = async (path: string) => ({ path, text: (await read(commit, path))?.text ?? null });
  const names = [...new Set(tests.flatMap(newlyCalled))];
  const words = names.flatMap((name) => ["-e", name]);
  const search =
    names.length > 0 ? await tryGit(repository, ["grep", "-lzwIF", ...words, commit, "--"]) : null;
  if (search && search.exitCode !== 0 && search.exitCode !== 1) return true;
  const languages = new Set(tests.map(({ path }) => languageOf(path)));
  const mentioning = (search?.stdout.toString().split("\0") ?? [])
    .map((entry) => entry.slice(commit.length + 1))
    .filter((path) => isSourcePath(path) && !isTestPath(path) && languages.has(languageOf(path)));
  const name = `(${names.join("|")})`;
  const defines = new RegExp(
    `(def|function|fn|func)\\s+${name}\\b|(?<!\\w)${name}\\s*[:=]\\s*(async|function|lambda|\\(|\\w+\\s*=>)|(?<![.\\w])${name}\\s*\\([^()]*\\)[^;\\n(]*\\{`,
  );
  const files = (await Promise.all([...new Set([...touched, ...mentioning])].map(withText))).filter(
    ({ path, text }) => touched.includes(path) || defines.test(text ?? ""),
  );
  if (files.reduce((sum, { text }) => sum + (text?.length ?? 0), 0) > maxParsedChars) return true;
  await loadGrammars(files.map(({ path }) => path));
  return files.some(
    ({ path, text }) =>
      text === null || writesSharedState(path, text, touched.includes(path) ? undefined : names),
  );
}

function newlyCalled({ before, after }: Edit): string[] {
  const old = new Set(before.split("\n"));
  return after.split("\n").flatMap((line) => (old.has(line) ? [] : (line.match(/\w+(?=\()/g) ?? [])));
}

/** Whether a function of the file, or one of `names`, writes outside its own locals. It needs the grammar loaded. */
export function writesSharedState(path: string, text: string, names?: string[]): boolean {
  const isPython = languageOf(path) === "python";
  const writesOutside = (scope: SyntaxNode) => {
    if (nodesOf(scope, "global_statement", "nonlocal_statement").length > 0) return true;
    const locals = localsOf(scope);
    return targetsIn(scope).some((target) => {
      const root = /^[\s*&(]*([\w$]+)/.exec(target)?.[1];
      if (!root || (isPython && /^[\w\s,()*]+$/.test(target) && locals.has(root))) return false;
      if (root === "this" || (isPython && root === "self")) return !hasOwnInstance(scope, text);
      return root === "cls" || /__class__|\.constructor\b/.test(target) || !locals.has(root);
    });
  };
  const anyWrites = (root: SyntaxNode) =>
    nodesOf(root, ...functions)
      .filter((scope) => !isCallback(scope) && (!names || names.includes(functionName(scope))))
      .some(writesOutside);
  return readTree(path, text, anyWrites) ?? true;
}

function enclosing(node: SyntaxNode, wanted: string[]): SyntaxNode | null {
  return node.parent && (wanted.includes(node.parent.type) ? node.parent : enclosing(node.parent, wanted));
}

/** It counts as part of the function that passes it on. */
function isCallback(scope: SyntaxNode): boolean {
  return /^argument/.test(scope.parent?.type ?? "") && enclosing(scope, functions) !== null;
}

function fieldsOf(node: SyntaxNode | null, ...names: string[]): string[] {
  return names.flatMap((name) => node?.childForFieldName(name)?.text ?? []);
}

function functionName(scope: SyntaxNode): string {
  const [name = ""] = [...fieldsOf(scope, "name"), ...fieldsOf(scope.parent, "name", "left", "key")];
  return name.replace(/.*\./s, "");
}

function localsOf(scope: SyntaxNode): Set<string> {
  const parameters = [scope, ...nodesOf(scope, ...functions)]
    .flatMap((each) => fieldsOf(each, "parameters", "parameter", "receiver", "result"))
    .map((list) => list.replace(/=[^,]*/g, ""));
  const declared = nodesOf(scope, ...declarations)
    .flatMap((node) => fieldsOf(node, "name", "left", "pattern"))
    .filter((target) => !/\.(?!\.)|\w\[/.test(target));
  const aliases = nodesOf(scope, "as_pattern_target").map(({ text }) => text);
  return new Set([...parameters, ...declared, ...aliases].join(" ").match(/[\w$]+/g));
}

/** The start of each expression that is assigned to, deleted or changed in place. */
function targetsIn(scope: SyntaxNode): string[] {
  const deletions = nodesOf(scope, "unary_expression").filter(({ text }) => /^delete\b/.test(text));
  return [
    ...nodesOf(scope, ...assignments).flatMap((node) => fieldsOf(node, "left")),
    ...[...nodesOf(scope, ...updates), ...deletions].flatMap((node) => node.firstNamedChild?.text ?? []),
    ...nodesOf(scope, ...calls).flatMap(
      ({ text }) => mutatingFunction.exec(text)?.[1] ?? mutatingMethod.exec(text)?.[0] ?? [],
    ),
  ];
}

/** Whether `this` is an object that its caller made, and not a module, a class or the file's one instance. */
function hasOwnInstance(scope: SyntaxNode, text: string): boolean {
  const owner = enclosing(scope, ["class_definition", "class_declaration", "class"]);
  const prototype = /^(\w+)\.prototype\./.exec(scope.parent?.text ?? "")?.[1];
  const [name] = owner ? fieldsOf(owner, "name") : (/^[A-Z]\w*/.exec(prototype ?? functionName(scope)) ?? []);
  if (!name || /^static\b/.test(scope.text)) return false;
  return !new RegExp(`^\\S.*(=|default|new) *${name.replaceAll("$", "\\$")}\\(`, "m").test(text);
}
