// Whether check files have only gained tests, which need nobody's approval, and so leave an earlier one standing.
import type { Check } from "../../contract/contract.ts";
import { changedFiles } from "../../platform/commits.ts";
import type { GitPlace } from "../../platform/git.ts";
import { loadGrammars, nodesOf, readTree, type SyntaxNode } from "../syntax.ts";
import { testCases } from "./assertions.ts";
import { blobReader, type Edit, type Range, readEdit } from "./blobs.ts";
import { maxParsedChars, replaceSpans, type Span, skeletonOf } from "./code.ts";
import { isSameCode } from "./comments.ts";
import { type GuardedChange, guardedChanges } from "./guarded.ts";

/** `known` are check files that may not be told by their names. In doubt, false. */
export async function gainsOnlyTests(
  place: GitPlace,
  range: Range,
  checks: Check[],
  known: GuardedChange[],
): Promise<boolean> {
  const files = await changedFiles(place, range.base, range.commit);
  const guarded = [...known, ...(await guardedChanges(place, { ...range, files, checks }))];
  const read = blobReader(place, maxParsedChars);
  for (const file of files) {
    const roles = guarded.filter(({ path }) => path === file.path).map(({ role }) => role);
    if (roles.length === 0) continue;
    if (file.change === "deleted" || roles.some((role) => role !== "test")) return false;
    const edit = await readEdit(read, range, file);
    if (edit.unread || (file.change === "modified" && !(await addsOnlyTests(edit)))) return false;
  }
  return true;
}

/** Whether the edit adds whole tests under new names, and imports that no old code uses, and alters no other code. */
export async function addsOnlyTests({ path, before, after }: Pick<Edit, "path" | "before" | "after">) {
  await loadGrammars([path]);
  const names = new Set(testCases(path, before).map(({ name }) => name));
  const [old, now] = [before, after].map((text) => partsOf(path, text, names));
  if (!old || !now || !(await isSameCode(path, old.code, now.code))) return false;
  const used = new Set(skeletonOf(old.code, path).match(/[\w$]+/g));
  const [had, has] = [old, now].map(({ imports }) =>
    imports
      .flatMap((statement) => bindingsOf(statement, used))
      .sort()
      .join("\n"),
  );
  return had === has;
}

const importTypes = ["import_statement", "import_from_statement", "import_declaration", "use_declaration"];
const testTypes = [
  ...["expression_statement", "function_definition", "class_definition", "decorated_definition"],
  ...["function_declaration", "method_declaration", "attribute_item"],
];

/** A file's imports, and its other code without the tests that are not among `names`. */
function partsOf(path: string, text: string, names: Set<string>) {
  const added = testCases(path, text).filter(({ name }) => !names.has(name));
  return readTree(path, text, (root) => {
    if (root.hasError) return undefined;
    const imports = nodesOf(root, ...importTypes).filter(({ parent }) => parent?.id === root.id);
    const candidates = nodesOf(root, ...testTypes);
    const tests = added.flatMap(({ start }) => {
      const node = candidates.find(({ startIndex }) => startIndex === start);
      return node ? [spanOf(node)] : [];
    });
    const outermost = tests.filter(
      (span) => !tests.some(({ start, end }) => start < span.start && span.end <= end),
    );
    const cuts = [...imports.map(spanOf), ...outermost].map((span) => ({ ...span, text: "" }));
    return { imports: imports.map((node) => node.text), code: replaceSpans(text, cuts) };
  });
}

/** With Python's decorators before it, or the Rust function that it marks. */
function spanOf(node: SyntaxNode): Span {
  const first = node.parent?.type === "decorated_definition" ? node.parent : node;
  const last = (node.type === "attribute_item" && node.nextNamedSibling) || node;
  return { start: first.startIndex, end: last.endIndex };
}

/** Where an import takes each `used` name from. One that renames, or names nothing, counts whole. */
function bindingsOf(statement: string, used: Set<string>): string[] {
  const from = /\bfrom\s+("[^"]*"|'[^']*'|[\w.]+)/.exec(statement);
  const rest = statement.replace(from?.[0] ?? "", "").replace(/^\s*(import|use)\b/, "");
  if (/\bas\b|[*"']|::\{/.test(rest)) return [statement];
  return (rest.match(/[\w$.:]+/g) ?? [])
    .filter((name) => name.split(/[.:]+/).some((part) => used.has(part)))
    .map((name) => `${from?.[1] ?? ""} ${name}`);
}
