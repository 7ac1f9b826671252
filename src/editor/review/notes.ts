import { fitted } from "../../protocol/columns.ts";
import type { LineComment } from "../../protocol/comments.ts";

/** What the user has written on some lines of a run's change, and not yet sent. */
export interface Note extends LineComment {
  runId: string;
}

const quoted = { lines: 3, columns: 200 };

export function quoteOf(text: string): string[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim());
  return lines.slice(0, quoted.lines).map((line) => fitted(line.trim(), quoted.columns));
}

/** The box keeps its text until its command ends, so a double click gives it twice. That leaves the very same note. */
export function withText(note: Note, text: string): Note {
  return note.texts.at(-1) === text ? note : { ...note, texts: [...note.texts, text] };
}
