// Fitting text from anywhere into a given number of columns.

/** A name on one line, between more backticks than it holds in a row, as in Markdown. */
export function code(name: string): string {
  const longestRun = (name.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  return [fence, name.replace(/\s+/g, " ").trim() || " ", fence].join(padding);
}

/** Paths give up their folders first. Then the middle goes, since a name is told from its neighbours by its end. */
export function fitted(text: string, columns: number): string {
  const excessOf = (some: string) => [...some].length - columns;
  if (excessOf(text) <= 0) return text;
  let excess = excessOf(text);
  const shorter = text.replace(/[^\s'"`()]+/g, (word) => {
    if (excess <= 0 || word === text || word.includes("://")) return word;
    const starts = [...word.matchAll(/[/\\](?=.)/g)].map(({ index }) => index).filter((index) => index > 1);
    const start = starts.find((index) => index > excess) ?? starts.at(-1);
    if (start === undefined || starts.length < 2) return word;
    excess -= start - 1;
    return `…${word.slice(start)}`;
  });
  if (excessOf(shorter) <= 0) return shorter;
  const pieces = shorter.match(/[\p{L}\p{M}\p{N}]+(?:'\p{L}+)?|./gsu) ?? [];
  const head = leading(pieces, Math.floor(columns / (/\s/.test(text) ? 2 : 3))).join("");
  const backwards = pieces.toReversed().map(reversed);
  const tail = reversed(leading(backwards, columns - 1 - [...head].length).join(""));
  return `${head}…${tail}`;
}

/** The first pieces that fit. Only one that is too long for any word is split. */
function leading(pieces: string[], columns: number): string[] {
  const taken: string[] = [];
  for (const piece of pieces) {
    const characters = [...piece];
    const left = columns - taken.length;
    if (characters.length > left)
      return characters.length > longestWord ? [...taken, ...characters.slice(0, left)] : taken;
    taken.push(...characters);
  }
  return taken;
}

const longestWord = 24;

function reversed(text: string): string {
  return [...text].reverse().join("");
}

/** A line that Assay added to a command's output. */
export function isSandboxNote(line: string): boolean {
  return /^\[(The|In the) sandbox .{1,600}\.\]$/.test(line.trim());
}

/** What is copied whole stays on one row: a name in backticks, and flags with their ids. */
const unbroken = /--accept \S+(?: --accept \S+)*|(?:(`+).+?\1|\S)+/g;

/** A clause that fits a row is kept on one, so that it can be read at a glance and searched for in a log. */
export function wrapped(text: string, columns: number): string {
  const clauses: string[][] = [[]];
  for (const word of text.replace(/\s+/g, " ").match(unbroken) ?? []) {
    clauses.at(-1)?.push(word);
    if (/[.;]$/.test(word)) clauses.push([]);
  }
  const pieces = clauses.flatMap((words) =>
    words.length > 0 && words.join(" ").length + 2 <= columns ? words.join(" ") : words,
  );
  const rows: string[] = [];
  for (const piece of pieces) {
    const last = rows.at(-1);
    if (last !== undefined && last.length + piece.length < columns)
      rows[rows.length - 1] = `${last} ${piece}`;
    else rows.push(last === undefined ? piece : `  ${piece}`);
  }
  return rows.join("\n");
}

/** Two versions of a line, each cut so that the place where they begin to differ stays in sight. */
export function aroundDifference(before: string, after: string, columns: number): [string, string] {
  const [old, current] = [[...before], [...after]];
  const differing = old.findIndex((character, index) => character !== current[index]);
  const overflow = Math.max(old.length, current.length) - columns + 1;
  const start = Math.min((differing < 0 ? old.length : differing) - Math.floor(columns / 3), overflow);
  const cut = (characters: string[]) => {
    const rest = start > 1 && characters.length > 0 ? ["…", ...characters.slice(start)] : characters;
    return (rest.length > columns ? [...rest.slice(0, columns - 1), "…"] : rest).join("");
  };
  return [cut(old), cut(current)];
}
