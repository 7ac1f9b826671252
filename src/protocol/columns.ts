// Fitting text from anywhere into a given number of columns.

/** A name on one line, between more backticks than it holds in a row, as in Markdown. */
export function code(name: string): string {
  const longestRun = (name.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  return [fence, name.replace(/\s+/g, " ").trim() || " ", fence].join(padding);
}

/** The middle goes, since a path or a test's name is told from its neighbours by its end. */
export function fitted(text: string, columns: number): string {
  const characters = [...text];
  if (characters.length <= columns) return text;
  const head = Math.floor(columns / 3);
  return `${characters.slice(0, head).join("")}…${characters.slice(head + 1 - columns).join("")}`;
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
