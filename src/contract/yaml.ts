import {
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Tags,
  visit,
} from "yaml";
import * as z from "zod";
import { clip, lineNumberAt } from "../platform/text.ts";
import { describeError } from "../protocol/errors.ts";
import { likelyName, type Problem, plainText } from "./owner-file.ts";
import { mentionsIn } from "./ties.ts";

export type YamlResult<T> = { ok: true; value: T } | { ok: false; problems: Problem[] };

interface YamlOptions {
  /** Top-level keys that are known not to belong here, each with the reason. */
  misplaced?(key: string): string | undefined;
  /** Whether an unknown top-level key belongs to another tool, and so is no problem. */
  isForeign?(key: string, likely: string | null): boolean;
  /** Reads `1.10` and `007` as text, where a number may be an id. */
  keepSpelling?: boolean;
  /** Keys that hold sentences, where a `#` is more likely text than the start of a comment. */
  proseKeys?: string[];
}

type Issue = z.core.$ZodIssue;
type Path = PropertyKey[];

const maxYamlBytes = 256 * 1024;

const quoteIt = "If the value is text, put all of it in quotes.";
const syntaxAdvice: Partial<Record<ErrorCode, string>> = {
  MULTIPLE_DOCS: "A second YAML document starts here. Remove the `---`, or give it a file of its own.",
  DUPLICATE_KEY: "This key is given twice. Join the two.",
  BLOCK_AS_IMPLICIT_KEY: `YAML reads \`: \` as the start of a mapping. ${quoteIt} Otherwise check the indentation.`,
  TAG_RESOLVE_FAILED: `YAML reads a leading \`!\` as a tag. ${quoteIt}`,
};

/** `version: 1` is assumed where a person left it out. */
export const versionSchema = z.literal(1).optional().describe("The version of this format.");

/** Reads YAML that a person wrote. An empty file is an empty mapping. */
export function readYaml<T>(text: string, schema: z.ZodType<T>, options: YamlOptions = {}): YamlResult<T> {
  if (Buffer.byteLength(text) > maxYamlBytes)
    return refusal(1, `The file is larger than ${maxYamlBytes / 1024} KB.`);
  const fenceAt = /^\s*(?=```)/.exec(text)?.[0].length;
  if (fenceAt !== undefined)
    return refusal(lineNumberAt(text, fenceAt), "This is a Markdown code block. Remove its ``` lines.");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });
  const lineOf = (path: Path) => Math.max(1, lineCounter.linePos(offsetOf(document, path)).line);

  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const message = syntaxAdvice[fault.code] ?? `${fault.message}.`;
    return refusal(lineCounter.linePos(fault.pos[0]).line, `This is not valid YAML: ${message}`);
  }
  const losses = lostText(document, text, options.proseKeys ?? []);
  if (losses.length > 0) return { ok: false, problems: losses };
  const version = document.get("version");
  if (typeof version === "number" && version > 1) {
    return refusal(lineOf(["version"]), `Version ${version} needs a newer Assay; this one reads version 1.`);
  }
  if (options.keepSpelling) keepSpelling(document);
  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    return refusal(1, `This is not valid YAML: ${describeError(error)}.`);
  }

  const parsed = schema.safeParse(withoutForeignKeys(data, schema, options), { reportInput: true });
  if (parsed.success) return { ok: true, value: parsed.data };
  const problems = parsed.error.issues
    .flatMap(fromIntendedBranch)
    .flatMap((issue) => explain(issue, schema, options))
    .map(({ path, message }) => ({ line: lineOf(path), message }));
  return { ok: false, problems: problems.sort((a, b) => a.line - b.line) };
}

/** The line of the deepest part of `path` that exists. */
export function lineAt(text: string, path: Path): number {
  return lineNumberAt(text, offsetOf(parseDocument(text), path));
}

function keepSpelling(document: Document): void {
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
    },
  });
}

function refusal(line: number, message: string): YamlResult<never> {
  return { ok: false, problems: [{ line, message }] };
}

/** Where valid YAML drops a part of what its writer meant as text. */
function lostText(document: Document, text: string, proseKeys: string[]): Problem[] {
  const problems: Problem[] = [];
  visit(document, {
    Scalar(role, { tag, type, anchor, range }, ancestors) {
      const [start = 0, end = 0] = range ?? [];
      const lose = (offset: number, message: string) =>
        problems.push({ line: lineNumberAt(text, offset), message });
      // `! grep TODO` is valid YAML for `grep TODO`, the opposite check.
      if (tag === "!") lose(start, "YAML drops a leading `!`. Put the value in quotes.");
      if (type !== "PLAIN") return;
      const isProse = ancestors.some((pair) => isPair(pair) && proseKeys.includes(String(pair.key)));
      if (isProse && anchor && !text.includes(`*${anchor}`))
        lose(start, `YAML drops a leading \`&${anchor}\`. Put the value in quotes.`);
      const [, gap = "", comment] = /^([ \t]*|\n[ \t]+(?=#\d))(#.*)/.exec(text.slice(end)) ?? [];
      if (role === "key" || !comment || !continuesValue(text.slice(start, end), gap, comment, isProse))
        return;
      lose(
        end + gap.length,
        `YAML drops ${JSON.stringify(clip(comment, 60))} as a comment. Put the whole value in quotes, ` +
          "or move the comment to a line of its own.",
      );
    },
  });
  return problems;
}

/** An ordinary comment is set apart from a value that is whole without it. */
function continuesValue(value: string, gap: string, comment: string, isProse: boolean): boolean {
  if (gap.includes("\n")) return isProse;
  const isOpen = (quote: string) => value.split(quote).length % 2 === 0 && comment.includes(quote);
  if (['"', "`", ...(isProse ? [] : ["'"])].some(isOpen)) return true;
  const isTight = /^#[^\s#]/.test(comment);
  const followsClosely = gap === " ";
  if (!isProse) return isTight && followsClosely && (/^#\d/.test(comment) || /\s--?\w[\w-]*$/.test(value));
  if (mentionsIn({ text: comment, line: 1 }).length > 0) return true;
  return isTight || (followsClosely && /[^.!?)]$/.test(value));
}

function withoutForeignKeys(
  data: unknown,
  schema: z.ZodType,
  { isForeign, misplaced }: YamlOptions,
): unknown {
  if (!isForeign || !z.core.util.isPlainObject(data)) return data;
  const known = keysAt(schema, []);
  const isOurs = (key: string) =>
    known.includes(key) || misplaced?.(key) || !isForeign(key, likelyName(key, known));
  return Object.fromEntries(Object.entries(data).filter(([key]) => isOurs(key)));
}

/** Of a union's complaints, only those of the form that the writer was using help. */
function fromIntendedBranch(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  const isOtherForm = ({ code, path }: Issue) => path.length === 0 && code === "invalid_type";
  const intended = issue.errors.findLast((branch) => !branch.some(isOtherForm)) ?? issue.errors[0] ?? [];
  if (intended.length === 0) return [issue];
  return intended.flatMap((inner) => fromIntendedBranch({ ...inner, path: [...issue.path, ...inner.path] }));
}

function explain(issue: Issue, schema: z.ZodType, options: YamlOptions): { path: Path; message: string }[] {
  const { path } = issue;
  if (issue.code !== "unrecognized_keys") {
    const subject = path.length > 0 ? `\`${z.core.toDotPath(path)}\`` : "The file";
    return [{ path, message: `${subject}${complaint(issue)}` }];
  }
  const known = keysAt(schema, path);
  return issue.keys.map((key) => {
    const likely = likelyName(key, known);
    const hint = likely ? `Did you mean \`${likely}\`?` : `The keys here are ${known.join(", ")}.`;
    const misplaced = path.length === 0 ? options.misplaced?.(key) : undefined;
    return { path: [...path, key], message: misplaced ?? `Unknown key ${JSON.stringify(key)}. ${hint}` };
  });
}

const typeNames: Record<string, string> = {
  string: "text",
  array: "a list",
  object: "a mapping of keys to values",
  record: "a mapping of names to values",
};

function complaint(issue: Issue): string {
  if (issue.code === "invalid_value") return ` must be ${issue.values.join(" or ")}.`;
  if (issue.code === "invalid_key") return `: ${issue.issues[0]?.message}`;
  if (issue.code !== "invalid_type") return `: ${issue.message}`;
  if (issue.input === undefined || issue.input === null) return " needs a value.";
  const hint = issue.expected === "string" ? " If it is meant as text, put it in quotes." : "";
  return ` must be ${typeNames[issue.expected] ?? `a ${issue.expected}`}.${hint}`;
}

/** The keys that the schema allows in the mapping at `path`. */
function keysAt(schema: z.core.$ZodType, path: Path): string[] {
  if (schema instanceof z.ZodPipe) return keysAt(schema.in, path);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, path.slice(1));
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodDefault) {
    return keysAt(schema.unwrap(), path);
  }
  if (!(schema instanceof z.ZodObject)) return [];
  const [key, ...rest] = path;
  return key === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(key)], rest);
}

/** Where the deepest part of `path` that exists begins. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return offset;
}

/** Changes YAML that a person wrote, and keeps its comments, order, indentation and line ends. */
export function editYaml(text: string, change: (document: Document) => void): string {
  const bom = text.startsWith("\ufeff") ? "\ufeff" : "";
  const plain = plainText(text);
  const document = parseDocument(plain, { customTags: (tags) => tags.map(asSpelt) });
  const style = {
    lineWidth: 0,
    indent: /^- /m.test(plain) ? 2 : (/^( {2,8})[^\s#]/m.exec(plain)?.[1]?.length ?? 2),
    indentSeq: !/^- /m.test(plain),
    flowCollectionPadding: /[[{] /.test(plain) && !/: \[\S/.test(plain),
  };
  const before = document.toString(style);
  change(document);
  const after = document.toString(style);
  if (after === before) return text;
  return bom + (text.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after);
}

/** Written back in the usual way, an id such as `007` would become another. */
function asSpelt(tag: Tags[number]): Tags[number] {
  if (typeof tag === "string" || tag.collection || !/:(int|float)$/.test(tag.tag)) return tag;
  return {
    ...tag,
    stringify: ({ source, value }) => (source && Number(source) === value ? source : String(value)),
  };
}
