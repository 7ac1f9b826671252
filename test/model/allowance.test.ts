import { expect, test } from "vitest";
import { unlimitedAccount } from "../../src/model/account.ts";
import { correctedCount, decideAllowance } from "../../src/model/meter.ts";

const none = unlimitedAccount().headroom();

test.each([
  [{}, { outputTokens: 4000 }],
  [{ tokens: 3000 }, { outputTokens: 2000 }],
  [{ tokens: 1256 }, { outputTokens: 256 }],
  [{ tokens: 1255 }, { limit: "tokens" }],
  [{ tokens: -5 }, { limit: "tokens" }],
  [{ outputTokens: 256 }, { outputTokens: 256 }],
  [{ outputTokens: 255 }, { limit: "output_cap" }],
  [{ contextCeiling: 1256 }, { outputTokens: 256 }],
  [{ contextCeiling: 1255 }, { limit: "context_ceiling" }],
  [{ requests: 1 }, { outputTokens: 4000 }],
  [{ requests: 0 }, { limit: "requests" }],
  [{ tokens: 3000, outputTokens: 900, contextCeiling: 1500 }, { outputTokens: 500 }],
])("a prompt of 1,000 that wants 4,000 with headroom %o gets %o", (headroom, expected) => {
  expect(decideAllowance(1000, 4000, { ...none, ...headroom })).toMatchObject(expected);
});

test.each([
  ["growth is scaled by a harsher tokenizer's rate", 2000, 1200, 2400],
  ["a fixed overhead is not multiplied", 2000, 5000, 6500],
  ["growth is never discounted", 2000, 500, 1500],
  ["a shorter prompt is scaled down", 500, 1200, 600],
])("%s", (_, ownCount, reported, expected) => {
  expect(correctedCount(ownCount, { ownCount: 1000, reported })).toBe(expected);
});
