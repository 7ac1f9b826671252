import { code, fitted } from "../../protocol/columns.ts";

/** What the user has written on some lines of a run's change, and not yet sent. */
export interface Note {
  runId: string;
  path: string;
  line: number;
  lastLine: number;
  /** The start of those lines as they were then, since the agent may move them. */
  quote: string[];
  texts: string[];
}

const quoted = { lines: 3, columns: 200 };

export function quoteOf(text: string): string[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim());
  return lines.slice(0, quoted.lines).map((line) => fitted(line.trim(), quoted.columns));
}

/** All notes as one message, in the order of the diff. */
export function messageFrom(notes: Note[]): string {
  const parts = notes
    .toSorted((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1))
    .map(({ path, line, lastLine, quote, texts }) =>
      [
        code(`${path}:${line}${lastLine > line ? `-${lastLine}` : ""}`),
        ...quote.map((text) => `> ${text}`),
        ...texts,
      ].join("\n"),
    );
  const count = notes.length === 1 ? "this comment" : `these ${notes.length} comments`;
  return [`Address ${count} on the change. Lines after ">" only quote the code.`, ...parts].join("\n\n");
}
