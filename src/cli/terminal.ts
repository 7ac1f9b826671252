import picocolors from "picocolors";
import { printable } from "../protocol/printable.ts";
import type { Line, Tone } from "../protocol/receipt.ts";

export interface Screen {
  isTTY?: boolean;
}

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
