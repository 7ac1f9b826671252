import { stripVTControlCharacters } from "node:util";
import picocolors from "picocolors";
import type { Line, Tone } from "../protocol/receipt.ts";

export interface Screen {
  isTTY?: boolean;
}

/** Control characters other than tab and newline, and the marks that reorder text. */
const unprintable = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const toneColours = {
  good: "green",
  bad: "red",
  attention: "yellow",
  muted: "dim",
  strong: "bold",
} as const satisfies Record<Tone, string>;

export function isInteractive({ isTTY }: Screen): boolean {
  return isTTY === true && process.env.TERM !== "dumb";
}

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

/** Lines as text for a screen. The only escape sequences in it are the colours of their tones. */
export function paint(lines: Line[], screen: Screen): string {
  const colours = picocolors.createColors(isInteractive(screen) && !process.env.NO_COLOR);
  const rows = lines.flatMap(({ text, tone, depth = 0 }) =>
    printable(text)
      .split("\n")
      .map((row) => row && "  ".repeat(depth) + (tone ? colours[toneColours[tone]](row) : row)),
  );
  return rows.map((row) => `${row}\n`).join("");
}
