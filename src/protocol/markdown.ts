import type { Code, Heading, List, ListItem, Paragraph, PhrasingContent, Root } from "mdast";
import { toMarkdown } from "mdast-util-to-markdown";
import { printable } from "./printable.ts";
import type { Line } from "./receipt.ts";

/** Only these fields make markup. A line's text never does. */
export interface MarkdownLine extends Line {
  /** They follow the text. */
  links?: { label: string; url: string }[];
  /** An item of a task list. */
  checkbox?: boolean;
}

/** Fits a comment or a pull request on GitHub, which hold 65,536 characters. */
const documentChars = 60_000;
const lineChars = 2_000;
const blockChars = 10_000;

/** A word holds all of a tag or a placeholder, such as `<file name>`. */
const codeSpanOrWord = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|--accept \S+|(?:<[a-z][^<>`]{0,80}>|[^\s`])+/gi;
/** GitHub makes links, mentions, emoji, formulas, tags and tables of these, and escapes do not stop all of that. */
const liveWord = /[@|$~]|#\d|<[a-z/!?]|:\S|www\.|GH-\d|^--accept /i;
const pairs = ["()", '""', "''", "“”"];

/** A receipt as Markdown. */
export function markdown(lines: Line[]): string {
  return section(lines, documentChars, "`--json` has them");
}

/** Sections that together fit GitHub's limit. Only the longest are cut, so a long one cannot crowd another out. */
export function markdownSections(sections: MarkdownLine[][], whereElse: string): string {
  const written = sections.map((lines) => ({ lines, text: section(lines, documentChars, whereElse) }));
  let roomChars = documentChars;
  for (const [index, each] of written.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const shareChars = roomChars / (written.length - index);
    if (each.text.length > shareChars) each.text = section(each.lines, shareChars, whereElse);
    roomChars -= each.text.length;
  }
  return written.map(({ text }) => text).join("\n");
}

/** The first line is the heading, and depth makes nested lists. */
function section(lines: MarkdownLine[], limitChars: number, whereElse: string): string {
  const root: Root = { type: "root", children: [] };
  let roomChars = limitChars;
  for (const [index, line] of lines.entries()) {
    if (line.text === "" && !line.links?.length) continue;
    const { depth = 0 } = line;
    const node = line.block ? codeBlock(line) : index === 0 ? heading(line.text) : paragraph(line);
    roomChars -= writtenChars(node, depth);
    if (roomChars < 0) {
      root.children.push(
        paragraph({ text: `${lines.length - index} more entries are left out; ${whereElse}.` }),
      );
      break;
    }
    if (node.type === "code") lastItem(root, depth - 1).children.push(node);
    else if (depth === 0) root.children.push(node);
    else
      lastList(lastItem(root, depth - 1)).children.push({
        type: "listItem",
        spread: false,
        children: [node],
      });
  }
  return toMarkdown(root, { bullet: "-" });
}

function lastItem(parent: Root | ListItem, depth: number): Root | ListItem {
  const item = depth > 0 ? lastList(parent).children.at(-1) : undefined;
  return item ? lastItem(item, depth - 1) : parent;
}

function lastList(parent: Root | ListItem): List {
  const last = parent.children.at(-1);
  if (last?.type === "list") return last;
  const list: List = { type: "list", spread: false, children: [] };
  parent.children.push(list);
  return list;
}

function writtenChars(node: Code | Heading | Paragraph, depth: number): number {
  const text = toMarkdown(node);
  return text.length + text.split("\n").length * depth * 2;
}

function codeBlock({ text, block }: Line): Code {
  return { type: "code", lang: block, value: shortened(printable(text), blockChars) };
}

function heading(text: string): Heading {
  return { type: "heading", depth: 3, children: phrases(text) };
}

function paragraph({ text, links = [], checkbox }: MarkdownLine): Paragraph {
  const box: PhrasingContent[] = checkbox ? [{ type: "html", value: "[ ] " }] : [];
  const linked = links.flatMap(({ label, url }): PhrasingContent[] => [
    { type: "text", value: " · " },
    { type: "link", url, children: phrases(label) },
  ]);
  return { type: "paragraph", children: [...box, ...phrases(text), ...linked] };
}

/** Names in backticks and live words become code, in which nothing is interpreted. */
function phrases(raw: string): PhrasingContent[] {
  const text = shortened(printable(raw).replace(/\s+/g, " ").trim(), lineChars);
  const nodes: PhrasingContent[] = [];
  let done = 0;
  for (const { start, end, name } of codeSpansIn(text)) {
    // Two code spans that touch would read as one with other limits.
    if (start > 0) nodes.push({ type: "text", value: text.slice(done, start) || " " });
    nodes.push({ type: "inlineCode", value: name?.trim() || text.slice(start, end) });
    done = end;
  }
  return [...nodes, { type: "text", value: text.slice(done) }];
}

interface Span {
  start: number;
  end: number;
  /** What stood between backticks. */
  name?: string;
}

/** Live words in a row make one span, so that a format such as `<name>: <total>` stays in one piece. */
function codeSpansIn(text: string): Span[] {
  const spans: Span[] = [];
  for (const { 0: whole, 2: name, index } of text.matchAll(codeSpanOrWord)) {
    const span = { start: index, end: index + whole.length, name };
    if (name === undefined && !liveWord.test(whole)) continue;
    const last = spans.at(-1);
    const goesOn = last && !last.name && !name && text.slice(last.end, index) === " ";
    if (goesOn && !/[.,;]/.test(text.charAt(last.end - 1))) last.end = span.end;
    else spans.push(span);
  }
  return spans.flatMap((span) => {
    if (span.name) return span;
    const bare = withoutPunctuation(text, span);
    return liveWord.test(text.slice(bare.start, bare.end)) ? bare : [];
  });
}

/** The sentence's marks stay outside. A bracket or a quotation mark that pairs with one further in stays inside. */
function withoutPunctuation(text: string, span: Span): Span {
  let { start, end } = span;
  while (end - start > 1) {
    const [first, inner, last] = [text.charAt(start), text.slice(start + 1, end - 1), text.charAt(end - 1)];
    if (".,;:".includes(last) || pairs.some(([open = "", close]) => last === close && !inner.includes(open)))
      end--;
    else if (pairs.some(([open, close = ""]) => first === open && !(inner + last).includes(close))) start++;
    else break;
  }
  return { start, end };
}

function shortened(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit)}…` : text;
}
