// The message that takes the user's comments on lines to the agent.
import { code } from "./columns.ts";

export interface LineComment {
  path: string;
  line: number;
  lastLine: number;
  /** The start of those lines as they were then, since the agent may move them. */
  quote: string[];
  texts: string[];
}

const opening = (count: string) => `Address ${count} on the change. Lines after ">" only quote the code.`;
const anyOpening = new RegExp(`^${opening("(?:this comment|these \\d+ comments)")}\n\n`, "gm");
const placeAndQuote = /^(`.+:\d+(?:-\d+)? ?`+)\n(?:> [^\n]*\n)*/gm;

/** All comments as one message, in the order of the diff. */
export function messageFrom(comments: LineComment[]): string {
  const parts = comments
    .toSorted((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1))
    .map(({ path, line, lastLine, quote, texts }) =>
      [
        code(`${path}:${line}${lastLine > line ? `-${lastLine}` : ""}`),
        ...quote.map((text) => `> ${text}`),
        ...texts,
      ].join("\n"),
    );
  const count = comments.length === 1 ? "this comment" : `these ${comments.length} comments`;
  return [opening(count), ...parts].join("\n\n");
}

/** Only the places and the user's own words. The quoted code may hold a secret, or words that a forge obeys. */
export function withoutQuotedCode(text: string): string {
  const rest = text.replace(anyOpening, "");
  return rest === text ? text : rest.replace(placeAndQuote, "$1: ");
}
