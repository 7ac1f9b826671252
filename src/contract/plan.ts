import { distance } from "fastest-levenshtein";
import { isNode, isSeq, parseDocument } from "yaml";
import * as z from "zod";
import { clip, lineNumberAt, oneLine } from "../platform/text.ts";
import { type FrontMatter, frontMatterSchema, misplacedInRepository, proseKeys } from "./config.ts";
import type { Criterion } from "./contract.ts";
import { likelyName, type Problem, plainText, problemsError } from "./owner-file.ts";
import { type Item, outline, type Passage, startOf } from "./plan-outline.ts";
import { openQuestions } from "./plan-questions.ts";
import { featureName, withoutMarkup } from "./plan-words.ts";
import { cleanText } from "./revise.ts";
import { idsOf, type Mention, mentionsIn, withoutTies } from "./ties.ts";
import { readYaml } from "./yaml.ts";

export interface Plan {
  title: string;
  /** Without the front matter. */
  text: string;
  frontMatter: FrontMatter;
  criteria: Criterion[];
  /** Where each criterion starts. */
  lines: number[];
  /** False when the whole text stands in for them. */
  listsCriteria: boolean;
  mentions: Mention[];
  /** Ties in text that is no criterion. */
  strays: Mention[];
  /** The work items that became no criterion. */
  uncounted: Passage[];
  /** Those that are still open. */
  questions: Passage[];
}

/** Far past any real plan, and far short of what overflows the parser's stack. */
const tooDeep = /^(?:\s*(?:>|[-*+]\s|\d+[.)]\s)){100}/;
/** In one paragraph or list item. The parser's time grows with their square, or faster. */
const maxMarks = 2000;
const hasMarkup = /^\s*(?:#+|[-*+]|\d+[.)])\s|\*\*/m;
const startsBlock = /^\s*(?:$|[-*+]\s|1[.)]\s)/;

/** `file` is for messages, and names the plan where its title does not. */
export function parsePlan(markdown: string, file: string): Plan {
  const { frontMatter, body } = splitFrontMatter(plainText(markdown), file);
  const text = cleanText(body, `plan ${file}`);
  const problem = beyondParser(body);
  if (problem) throw problemsError("bad_plan", file, [problem]);
  const { title, items, passages, questions, unclosed } = outline(body);
  if (unclosed) throw problemsError("bad_plan", file, [unclosed]);
  const ofKind = (...kinds: Item["kind"][]) => items.filter(({ kind }) => kinds.includes(kind));
  // Neither steps alone nor a way to verify the work say all that the work is, so the whole text stands beside them.
  const verifies = ofKind("verification").length > 0;
  const saysWhat = ofKind("listed", "stated", "task").length > 0 || (verifies && ofKind("step").length > 0);
  const chosen = saysWhat
    ? ofKind("listed", "stated", "task", "step", "verification")
    : ofKind("step", "verification");
  const name = featureName(title, file) ?? withoutMarkup(passages[0]?.text ?? text);
  const whole = hasMarkup.test(text) ? `All that the plan asks for: ${clip(oneLine(name), 200)}` : text;
  const stated = [
    ...(saysWhat ? [] : [{ text: whole, human: false, line: 1, mentions: passages.flatMap(mentionsIn) }]),
    ...[...chosen, ...ofKind("human")].map(fromItem),
  ];
  const criteria = stated.map(({ text, human, mentions }, index) => ({
    id: `C${index + 1}`,
    text,
    human,
    checks: idsOf(mentions, "checks"),
    preserves: idsOf(mentions, "preserves"),
  }));
  const mentions = stated.flatMap((each) => each.mentions);
  return {
    title: name,
    text,
    frontMatter,
    criteria,
    lines: stated.map(({ line }) => line),
    listsCriteria: chosen.length > 0,
    mentions,
    strays: passages.flatMap(mentionsIn).filter(({ id }) => !mentions.some((each) => each.id === id)),
    uncounted: (saysWhat ? ofKind("uncounted", "loose") : ofKind("uncounted"))
      .flatMap(({ passages }) => passages.slice(0, 1))
      .map(({ text, line }) => ({ text: withoutMarkup(oneLine(text)), line })),
    questions: openQuestions(questions, passages, text),
  };
}

function fromItem(item: Item): {
  text: string;
  human: boolean;
  line: number;
  mentions: Mention[];
} {
  const [lead = "", ...details] = item.passages.map(({ text }) => withoutMarkup(withoutTies(text)));
  const detail = details
    .filter(Boolean)
    .reduce((all, next) => `${all}${all && (/[.:]$/.test(all) ? " " : "; ")}${next}`, "");
  return {
    text: detail ? `${lead.replace(/[.:]$/, "")}: ${detail}` : lead,
    human: item.kind === "human",
    line: startOf(item),
    mentions: item.passages.flatMap(mentionsIn),
  };
}

function beyondParser(body: string): Problem | null {
  let marks = 0;
  for (const [index, text] of body.split("\n").entries()) {
    const line = index + 1;
    if (tooDeep.test(text)) return { line, message: "This is nested too deeply." };
    marks = (startsBlock.test(text) ? 0 : marks) + (text.match(/[*_[]/g)?.length ?? 0);
    if (marks > maxMarks)
      return {
        line,
        message: `This paragraph has more than ${maxMarks} of \`*\`, \`_\` and \`[\`. Split it.`,
      };
  }
  return null;
}

/** Indexes of the opening and the closing line. Without a closing line, `end` is past the last. */
interface Block {
  start: number;
  end: number;
}

const settingKeys = Object.keys(frontMatterSchema.shape).filter((key) => key !== "version");
/** Unlike `build` or `env`, these keys are Assay's wherever they stand. */
const telltale = /^["']?(?:checks|protect|may_change)["']?\s*[:=]|^\[checks\]/;
const rule = /^(\s*)-{3,}(?:\s*ya?ml)?\s*$/;
const fence = /^\s*(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const moveThem = "Put them between two `---` lines at the top of the plan.";

/**
 * Front matter is read wherever it stands, and settings in any other form are refused: dropping them would weaken
 * the checks unseen. The body keeps its lines where they were, so that problems name the file's own line.
 */
function splitFrontMatter(markdown: string, file: string): { frontMatter: FrontMatter; body: string } {
  const lines = markdown.split("\n");
  const { blocks, problems } = findSettings(lines);
  const [block, second] = blocks;
  if (second) problems.push(at(second.start, "This is a second front matter. Join it to the first."));
  if (problems.length > 0) throw problemsError("bad_plan", file, problems);
  if (!block) return { frontMatter: {}, body: markdown };

  const { start, end } = block;
  const yaml = lines
    .slice(0, end)
    .map((line, index) => (index > start ? line : ""))
    .join("\n");
  const options = { misplaced: misplacedInRepository, isForeign, proseKeys };
  const read = readYaml(yaml, frontMatterSchema, options);
  if (!read.ok) throw problemsError("bad_plan", file, read.problems);
  const body = lines.map((line, index) => (index < start || index > end ? line : ""));
  for (const { line, text } of todosIn(yaml)) body[line - 1] = `${body[line - 1]}\n${text}`.trim();
  return { frontMatter: read.value, body: body.join("\n") };
}

const todoSchema = z.union([
  z.string().transform((content) => ({ content, status: undefined })),
  z.object({ content: z.string(), status: z.unknown().optional() }),
]);

/** Cursor keeps a plan's tasks in its front matter. Each becomes a task item on its own line. */
function todosIn(yaml: string): Passage[] {
  const todos = parseDocument(yaml).get("todos");
  return (isSeq(todos) ? todos.items.filter(isNode) : []).flatMap((node) => {
    const todo = todoSchema.safeParse(node.toJSON()).data;
    if (!todo) return [];
    const mark = /^(completed|done|cancell?ed)$/i.test(String(todo.status)) ? "x" : " ";
    return { line: lineNumberAt(yaml, node.range?.[0] ?? 0), text: `- [${mark}] ${oneLine(todo.content)}` };
  });
}

function findSettings(lines: string[]): { blocks: Block[]; problems: Problem[] } {
  const blocks: Block[] = [];
  const problems: Problem[] = [];
  const closing = (start: number, closes: (line: string) => boolean) => {
    let end = start;
    while (end < lines.length && !closes(lines[end] ?? "")) end++;
    return end;
  };
  const firstText = lines.findIndex((line) => line.trim());
  const firstSection = closing(0, (line) => /^(##+|[-*+]|\d+[.)])\s/.test(line));
  for (let start = 0; start < lines.length; start++) {
    const line = lines[start] ?? "";
    const [, marks, language = ""] = fence.exec(line) ?? [];
    const indent = rule.exec(line)?.[1];
    if (marks) {
      const end = closing(start + 1, (each) => each.trim().startsWith(marks));
      if (
        /^(ya?ml|toml)?$/i.test(language) &&
        areSettings(lines.slice(start + 1, end), start < firstSection)
      ) {
        const example = "If they are only an example, mark the block as `text`.";
        problems.push(at(start, `Settings in a code block are not read. ${moveThem} ${example}`));
      }
      start = end;
    } else if (line.trimStart().startsWith("<!--")) {
      start = closing(start, (each) => each.includes("-->"));
    } else if (indent !== undefined) {
      const closer = new RegExp(`^\\s{0,${indent.length}}(-{3,}|\\.{3})\\s*$`);
      const end = closing(start + 1, (each) => closer.test(each));
      const inside = lines.slice(start + 1, end).map((each) => each.replace(indent, ""));
      if (!isFrontMatter(inside, start === firstText && end < lines.length)) continue;
      if (end === lines.length) problems.push(at(start, "The front matter has no closing `---`."));
      else problems.push(...buriedSettings(inside, start + 1));
      blocks.push({ start, end });
      start = end;
    } else if (telltale.test(line)) {
      problems.push(at(start, `These settings are outside the front matter, which is YAML. ${moveThem}`));
    }
  }
  return { blocks, problems };
}

/** A `---` may also be a horizontal rule, and prose may have a line such as "Setup: none". */
function isFrontMatter(inside: string[], opensFile: boolean): boolean {
  const keys = inside.flatMap((line) => keyOf(line) ?? []);
  if (opensFile) return keys.length > 0;
  const first = inside.find((line) => line.trim() && !line.startsWith("#"));
  if (!first || !keyOf(first)) return false;
  const isSlip = (key: string) => !isForeign(key, likelyName(key, ["checks", "protect", "may_change"]));
  return keys.some((key) => settingKeys.includes(key) || (first === inside[0] && isSlip(key)));
}

function areSettings(code: string[], isAtTop: boolean): boolean {
  const keys = code.flatMap((line) => keyOf(line)?.toLowerCase() ?? []);
  const areAllOurs = keys.length > 0 && keys.every((key) => settingKeys.includes(key));
  return code.some((line) => telltale.test(line)) || (isAtTop && areAllOurs);
}

/** Another tool's key is ignored with all that is under it. */
function buriedSettings(inside: string[], offset: number): Problem[] {
  let parent: string | undefined;
  return inside.flatMap((line, index) => {
    parent = keyOf(line) ?? parent;
    if (!parent || settingKeys.includes(parent) || !/^\s/.test(line) || !telltale.test(line.trim()))
      return [];
    return [at(offset + index, `This setting is not read under \`${parent}\`. Remove its indentation.`)];
  });
}

/** Other tools put keys such as `title` in front matter. Only what looks meant for Assay is refused. */
function isForeign(key: string, likely: string | null): boolean {
  const name = key.toLowerCase();
  if (/^(protect|preserve|checks?[-_ ]|may.?change|(acceptance.?)?criteria$|human.?checks$)/.test(name))
    return false;
  if (likely === null || ["project", "step", "end"].includes(name)) return true;
  return likely[0] !== name[0] && (likely.length < 6 || distance(name, likely) > 1);
}

function keyOf(line: string): string | undefined {
  return /^["']?(\w[\w-]*)["']?\s*:/.exec(line)?.[1];
}

function at(index: number, message: string): Problem {
  return { line: index + 1, message };
}
