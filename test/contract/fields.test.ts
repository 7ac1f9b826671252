import { expect, test } from "vitest";
import { parseDurationMs } from "../../src/contract/fields.ts";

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
