import { expect, test } from "vitest";
import { parseDurationMs, parseTokens } from "../../src/contract/fields.ts";

test.each([
  ["50k", 50_000],
  ["1.5M", 1_500_000],
  ["50,000", 50_000],
  [" 4.35 K ", 4350],
  ["7", 7],
])("%s is %i tokens", (text, tokens) => {
  expect(parseTokens(text)).toBe(tokens);
});

test.each(["", "0", "-5", "1,5M", "50.000", "1.5", "lots", "9".repeat(30)])(
  "%j is no token budget",
  (text) => {
    expect(() => parseTokens(text)).toThrow("is not a number of tokens");
  },
);

test.each([
  ["5m", 300_000],
  ["1.5 s", 1500],
  ["1h 30m", 5_400_000],
  ["2 Minutes", 120_000],
  ["250ms", 250],
  ["3 secs", 3000],
])("%s is %i ms", (text, ms) => {
  expect(parseDurationMs(text)).toBe(ms);
});

test.each(["30", "0s", "-1s", "soon", "1,5m", "5 months"])("%j is no duration", (text) => {
  expect(() => parseDurationMs(text)).toThrow("is not a length of time");
});
