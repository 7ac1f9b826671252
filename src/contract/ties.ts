import { oneLine } from "../platform/text.ts";

/** A check that a criterion names. */
export interface Mention {
  id: string;
  relation: "checks" | "preserves";
  line: number;
}

/** A code span is matched too, so that a tie quoted in one is left alone. */
const tieOrCode = /`[^`]*`|\(\s*((?:checks?|preserves?)\s*:[^()]*)\)/gi;

/** `(check: a)`, `(preserves: a, b)`, `(check: a; preserves: b)`. */
export function mentionsIn({ text, line }: { text: string; line: number }): Mention[] {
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

export function idsOf(mentions: Mention[], relation: Mention["relation"]): string[] {
  return [...new Set(mentions.filter((mention) => mention.relation === relation).map(({ id }) => id))];
}

export function withoutTies(text: string): string {
  return oneLine(text.replace(tieOrCode, (match, tie) => (tie ? "" : match))).replace(/ \.$/, ".");
}
