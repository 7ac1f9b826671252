import type { Code, Heading, List, ListItem, Paragraph, PhrasingContent, Root } from "mdast";
import { toMarkdown } from "mdast-util-to-markdown";
import type { Line } from "../protocol/receipt.ts";
import { printable } from "./terminal.ts";

/** Fits a GitHub comment, which holds 65,536 characters. */
const documentChars = 60_000;
const lineChars = 2_000;
const blockChars = 10_000;

const codeSpanOrWord = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|--accept \S+|[^\s`]+/g;
/** GitHub makes links, mentions, emoji, formulas and tables of these, and escapes do not stop all of that. */
const liveWord = /[@#<>|$~]|:\S|www\.|GH-\d|^--accept /i;

/** A receipt as Markdown: its first line is the heading, and depth makes nested lists. */
export function markdown(lines: Line[]): string {
  const root: Root = { type: "root", children: [] };
  let roomChars = documentChars;
  for (const [index, line] of lines.entries()) {
    const { depth = 0 } = line;
    const node = line.block ? codeBlock(line) : index === 0 ? heading(line.text) : paragraph(line.text);
    roomChars -= writtenChars(node, depth);
    if (roomChars < 0) {
      root.children.push(
        paragraph(`${lines.length - index} more entries are left out; \`--json\` has them.`),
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

function paragraph(text: string): Paragraph {
  return { type: "paragraph", children: phrases(text) };
}

/** Names in backticks and live words become code, in which nothing is interpreted. */
function phrases(raw: string): PhrasingContent[] {
  const text = shortened(printable(raw).replace(/\s+/g, " ").trim(), lineChars);
  const nodes: PhrasingContent[] = [];
  let done = 0;
  for (const { 0: whole, 2: name, index } of text.matchAll(codeSpanOrWord)) {
    if (name === undefined && !liveWord.test(whole)) continue;
    // Two code spans that touch would read as one with other limits.
    if (index > 0) nodes.push({ type: "text", value: text.slice(done, index) || " " });
    nodes.push({ type: "inlineCode", value: name?.trim() || whole });
    done = index + whole.length;
  }
  return [...nodes, { type: "text", value: text.slice(done) }];
}

function shortened(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit)}…` : text;
}
