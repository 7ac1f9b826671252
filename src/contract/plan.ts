import { oneLine } from "../platform/text.ts";
import { type FrontMatter, frontMatterSchema, misplacedInRepository } from "./config-schema.ts";
import type { Criterion } from "./contract.ts";
import { type Item, outline, type Passage } from "./plan-outline.ts";
import { problemsError } from "./problems.ts";
import { readYaml } from "./read-yaml.ts";
import { cleanText } from "./revise.ts";

/** A check that a criterion names. */
export interface Mention {
  id: string;
  relation: "checks" | "preserves";
  line: number;
}

export interface Plan {
  title: string;
  /** Without the front matter. */
  text: string;
  frontMatter: FrontMatter;
  criteria: Criterion[];
  mentions: Mention[];
}

const frontMatterBlock = /^(\s*)---[ \t]*\n(?:([\s\S]*?)^(?:---|\.\.\.)[ \t]*$)?/my;
/** Far past any real plan, and far short of what overflows the parser's stack. */
const tooDeep = /^(?:\s*(?:>|[-*+]\s|\d+[.)]\s)){100}/;
/** A code span is matched too, so that a tie quoted in one is left alone. */
const tieOrCode = /`[^`]*`|\(\s*((?:checks?|preserves?)\s*:[^()]*)\)/gi;

/** `file` is only for messages. Line ends are `\n`. */
export function parsePlan(markdown: string, file: string): Plan {
  const { frontMatter, body } = splitFrontMatter(markdown, file);
  const text = cleanText(body, `plan ${file}`);
  const deepLine = body.split("\n").findIndex((line) => tooDeep.test(line));
  if (deepLine >= 0) {
    throw problemsError("bad_plan", file, [{ line: deepLine + 1, message: "This is nested too deeply." }]);
  }
  const { title, items, passages } = outline(body);
  const listed = items.filter(({ section }) => section === "criteria");
  const chosen =
    listed.length > 0 ? listed : items.filter(({ section, unticked }) => section === "other" && unticked);
  const stated = [
    ...(chosen.length > 0
      ? chosen.map(fromItem)
      : [{ text, human: false, mentions: passages.flatMap(mentionsIn) }]),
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

function fromItem({ section, passages }: Item): { text: string; human: boolean; mentions: Mention[] } {
  const withoutTies = (text: string) => text.replace(tieOrCode, (match, tie) => (tie ? "" : match));
  const [lead = "", ...details] = passages.map(({ text }) => oneLine(withoutTies(text)).replace(/ \.$/, "."));
  const detail = details.filter(Boolean).join("; ");
  return {
    text: detail ? `${lead.replace(/[.:]$/, "")}: ${detail}` : lead,
    human: section === "human",
    mentions: passages.flatMap(mentionsIn),
  };
}

/** `(check: a)`, `(preserves: a, b)`, `(check: a; preserves: b)`. */
function mentionsIn({ text, line }: Passage): Mention[] {
  return [...text.matchAll(tieOrCode)].flatMap(({ 1: tie, index }) => {
    if (!tie) return [];
    const tieLine = line + text.slice(0, index).split("\n").length - 1;
    let relation: Mention["relation"] = "checks";
    return tie.split(/[,;]/).flatMap((part) => {
      const [, keyword, name = ""] = /^\s*(?:(check|preserve)s?\s*:)?(.*)$/is.exec(part) ?? [];
      if (keyword) relation = keyword.toLowerCase() === "check" ? "checks" : "preserves";
      const id = name.replaceAll("`", "").trim();
      return id ? [{ id, relation, line: tieLine }] : [];
    });
  });
}

function idsOf(mentions: Mention[], relation: Mention["relation"]): string[] {
  return [...new Set(mentions.filter((mention) => mention.relation === relation).map(({ id }) => id))];
}
