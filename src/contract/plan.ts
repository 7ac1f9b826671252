import { type FrontMatter, frontMatterSchema, misplacedInRepository } from "./config-schema.ts";
import type { Criterion } from "./contract.ts";
import { type Item, outline } from "./plan-outline.ts";
import { type Problem, problemsError } from "./problems.ts";
import { readYaml } from "./read-yaml.ts";
import { cleanText } from "./revise.ts";
import { idsOf, type Mention, mentionsIn, withoutTies } from "./ties.ts";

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
}

const frontMatterBlock = /^(\s*)---[ \t]*\n(?:([\s\S]*?)^(?:---|\.\.\.)[ \t]*$)?/my;
/** Far past any real plan, and far short of what overflows the parser's stack. */
const tooDeep = /^(?:\s*(?:>|[-*+]\s|\d+[.)]\s)){100}/;
/** In one paragraph or list item. The parser's time grows with their square, or faster. */
const maxMarks = 2000;
const startsBlock = /^\s*(?:$|[-*+]\s|1[.)]\s)/;

/** `file` is only for messages. Line ends are `\n`. */
export function parsePlan(markdown: string, file: string): Plan {
  const { frontMatter, body } = splitFrontMatter(markdown, file);
  const text = cleanText(body, `plan ${file}`);
  const problem = beyondParser(body);
  if (problem) throw problemsError("bad_plan", file, [problem]);
  const { title, items, passages } = outline(body);
  const listed = items.filter(({ section }) => section === "criteria");
  const chosen =
    listed.length > 0 ? listed : items.filter(({ section, unticked }) => section === "other" && unticked);
  const stated = [
    ...(chosen.length > 0
      ? chosen.map(fromItem)
      : [{ text, human: false, line: 1, mentions: passages.flatMap(mentionsIn) }]),
    ...items.filter(({ section }) => section === "human").map(fromItem),
  ];
  const criteria = stated.map(({ text, human, mentions }, index) => ({
    id: `C${index + 1}`,
    text,
    human,
    checks: idsOf(mentions, "checks"),
    preserves: idsOf(mentions, "preserves"),
  }));
  return {
    title: title ?? passages[0]?.text ?? text,
    text,
    frontMatter,
    criteria,
    lines: stated.map(({ line }) => line),
    listsCriteria: chosen.length > 0,
    mentions: stated.flatMap(({ mentions }) => mentions),
  };
}

/** Both parts keep their lines where they were, so that problems name the file's own line. */
function splitFrontMatter(markdown: string, file: string): { frontMatter: FrontMatter; body: string } {
  const [block = "", blankLines = "", yaml] = new RegExp(frontMatterBlock).exec(markdown) ?? [];
  const rest = markdown.slice(block.length);
  // A document may also open with a horizontal rule.
  if (!block || !/^["']?[\w-]+["']?\s*:/m.test(yaml ?? rest.split("\n", 1).join(""))) {
    return { frontMatter: {}, body: markdown };
  }
  if (yaml === undefined) {
    throw problemsError("bad_plan", file, [{ line: 1, message: "The front matter has no closing `---`." }]);
  }
  const read = readYaml(`${blankLines}\n${yaml}`, frontMatterSchema, {
    misplaced: misplacedInRepository,
    isForeign,
  });
  if (!read.ok) throw problemsError("bad_plan", file, read.problems);
  return { frontMatter: read.value, body: block.replace(/[^\n]/g, "") + rest };
}

/** Other tools put keys such as `title` in front matter. Only what looks like a slip for one of ours is refused. */
function isForeign(key: string, likely: string | null): boolean {
  const name = key.toLowerCase();
  return likely === null || likely[0] !== name[0] || ["project", "step", "end"].includes(name);
}

function fromItem({ section, passages }: Item): {
  text: string;
  human: boolean;
  line: number;
  mentions: Mention[];
} {
  const [lead = "", ...details] = passages.map(({ text }) => withoutTies(text));
  const detail = details.filter(Boolean).join("; ");
  return {
    text: detail ? `${lead.replace(/[.:]$/, "")}: ${detail}` : lead,
    human: section === "human",
    line: passages[0]?.line ?? 1,
    mentions: passages.flatMap(mentionsIn),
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
