import { expect, test } from "vitest";
import { assertHigherTotal, parseTokens } from "../../src/protocol/budget.ts";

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
  ["tokens", "lots", "is not a number of tokens"],
  ["tokens", "1k", "spent already"],
  ["requests", "1.5", "is not a number of requests"],
  ["requests", "1000", "spent already"],
  ["cost", "1,50", "is not a cost"],
  ["cost", "$999", "spent already"],
] as const)("after 1,000, the %s total %j is refused", (unit, text, cause) => {
  expect(() => assertHigherTotal(unit, text, 1000)).toThrow(cause);
});

test.each([
  ["tokens", "2k"],
  ["requests", " 1001 "],
  ["cost", "none"],
] as const)("after 1,000, the %s total %j is enough", (unit, text) => {
  expect(() => assertHigherTotal(unit, text, 1000)).not.toThrow();
});
