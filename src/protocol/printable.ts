import { stripVTControlCharacters } from "node:util";

/** Control characters other than tab and newline, and the marks that reorder text. */
const unprintable = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Shows every character that a terminal would act on as its code, so that none hides anything. */
export function escapeControls(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(unprintable, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Drops escape sequences, and shows the control characters that are left. */
export function printable(text: string): string {
  return escapeControls(stripVTControlCharacters(text));
}
