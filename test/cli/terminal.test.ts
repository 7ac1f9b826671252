import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { paint } from "../../src/cli/terminal.ts";
import { escapeControls } from "../../src/protocol/printable.ts";

const controls = fc.constantFrom(
  "\u001b",
  "[2J",
  "]8;;",
  "\u0007",
  "\u009b",
  "\r",
  "\n",
  "\b",
  "\u007f",
  "\u202e",
);
const noisyText = fc.string({ unit: fc.oneof(controls, fc.string({ unit: "grapheme", maxLength: 2 })) });

test("no text puts a control character on the screen", () => {
  fc.assert(
    fc.property(noisyText, (text) => {
      expect(paint([{ text, tone: "bad" }], {})).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
    }),
  );
});

test("escaping a JSON document leaves its meaning alone", () => {
  fc.assert(fc.property(noisyText, (text) => JSON.parse(escapeControls(JSON.stringify(text))) === text));
});

test("every row of a line keeps its indentation", () => {
  expect(paint([{ text: "first\r\nsecond", depth: 1 }], {})).toBe("  first\n  second\n");
});

test("a terminal gets colours, unless NO_COLOR is set", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const painted = () => paint([{ text: "pass", tone: "good" }], { isTTY: true });
  vi.stubEnv("TERM", "xterm").stubEnv("NO_COLOR", "");
  expect(painted()).toBe("\u001b[32mpass\u001b[39m\n");

  vi.stubEnv("NO_COLOR", "1");
  expect(painted()).toBe("pass\n");
});
