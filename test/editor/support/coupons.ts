import { brokenSum } from "../../support/repository.ts";

const testPath = "test/total.test.js";

/** A change with lines that its tests hold, and one that they do not. */
export const coupons = {
  testPath,
  base: {
    "package.json": brokenSum["package.json"],
    "total.js": `/** What an order costs, in cents. */
export function total(items) {
  let cents = 0;
  for (const { price, count } of items) cents += price * count;
  return cents;
}
`,
    [testPath]: `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../total.js";

const tea = [{ price: 500, count: 4 }];

test("adds up the items", () => assert.equal(total(tea), 2000));
test("takes a coupon off", () => assert.equal(total(tea, { percent: 10 }), 1800));
`,
  },
  change: {
    "total.js": `/** What an order costs, in cents. */
export function total(items, coupon) {
  let cents = 0;
  for (const { price, count } of items) cents += price * count;
  if (coupon) {
    const discount = (cents * coupon.percent) / 100;
    cents -= discount;
    cents = Math.max(cents, 0);
  }
  return cents;
}
`,
  },
  marks: ["held", "held", "held", "loose"],
} as const;
