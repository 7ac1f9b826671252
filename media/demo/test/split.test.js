import assert from "node:assert/strict";
import { test } from "node:test";
import { split } from "../split.js";

const sum = (shares) => shares.reduce((total, share) => total + share, 0);

test("splits an even bill evenly", () => {
  assert.deepEqual(split(900, 3), [300, 300, 300]);
});

test("keeps the remainder", () => {
  assert.equal(sum(split(1000, 3)), 1000);
});

test("never charges more than the bill", () => {
  assert.ok(sum(split(1001, 3)) <= 1001);
});

test("refuses a bill with nobody to pay it", () => {
  assert.throws(() => split(900, 0), RangeError);
});
