import { diffArrays } from "diff";
import { type Span, withoutComments } from "../change/code.ts";
import { isSourcePath } from "../change/paths.ts";

/** Text to put in place of a span of the changed file. */
export interface Splice extends Span {
  text: string;
}

export interface Mutant extends Splice {
  /** What was done, as a short sentence for a person. */
  tried: string;
}

export interface ChangedLine {
  line: number;
  /** The most telling comes first. */
  mutants: Mutant[];
}

/** One run of changed lines. Removed code counts at the line where it stood. */
export interface Hunk {
  lines: number[];
  revert: Splice;
}

export interface ChangedSource {
  lines: ChangedLine[];
  hunks: Hunk[];
  isParsed: boolean;
}

/** False for docs, data, configuration, tests and other people's code. */
export function mayHoldBehaviour(path: string): boolean {
  return isSourcePath(path);
}

/** Needs `loadGrammars` to have been given the path. */
export function readChangedSource(path: string, before: string, after: string): ChangedSource {
  const hunks: Hunk[] = [];
  if (!mayHoldBehaviour(path) || after === "") return { lines: [], hunks, isParsed: false };
  const split = (text: string) => text.split(/(?<=\n)/);
  const code = withoutComments(after, path);
  let [line, offset, removed] = [1, 0, ""];
  for (const part of diffArrays(split(before), split(after))) {
    if (part.removed) {
      removed = part.value.join("");
      continue;
    }
    const start = offset;
    const lines: number[] = [];
    for (const { length } of part.value) {
      if (/\w/.test(code.slice(offset, offset + length))) lines.push(line);
      line++;
      offset += length;
    }
    if (part.added && lines.length > 0) hunks.push({ lines, revert: { start, end: offset, text: removed } });
    removed = "";
  }
  const lines = hunks.flatMap((hunk) => hunk.lines.map((each) => ({ line: each, mutants: [] })));
  return { lines, hunks, isParsed: false };
}
