import { grouped } from "../protocol/numbers.ts";

/** Drops a byte-order mark and replaces what is not UTF-8, unless the decoder's `options` say otherwise. */
export function decodeUtf8(bytes?: Uint8Array, options?: { fatal?: boolean; ignoreBOM?: boolean }): string {
  return new TextDecoder("utf-8", options).decode(bytes);
}

/** At most `limit` characters, ending in an ellipsis when cut. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Keeps both ends of a long text, where commands put what matters, and says how much is missing. */
export function clipMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters left out …]\n${text.slice(-half)}`;
}

/** The text itself or, if some of it could hide or pass for something else, a JSON string that spells it out. */
export function unmistakable(text: string): string {
  if (!/^"|(?! )[\p{C}\p{Z}]/u.test(text)) return text;
  const spell = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/(?! )[\p{C}\p{Z}]/gu, (hidden) =>
    hidden.split("").map(spell).join(""),
  );
}

export function isSameName(a: string, b: string): boolean {
  return a.trim().toLowerCase() === b.trim().toLowerCase();
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** `1 test`, `2 tests`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few names, and how many more there are. */
export function someOf(names: string[], shown = 10): string {
  const more = names.length > shown ? ` and ${names.length - shown} more` : "";
  return `${names.slice(0, shown).join(", ")}${more}`;
}

/** Counts from 1. */
export function lineNumberAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export function lastLine(text: string): string {
  return text.slice(text.lastIndexOf("\n") + 1);
}

/** For dotted numbers, where 2.10 comes after 2.9. */
export function isVersionAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, "en", { numeric: true }) >= 0;
}
