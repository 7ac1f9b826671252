import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { project } from "./project.ts";

export const tasks: Task[] = [
  {
    id: "shopkit/split-remainder",
    project,
    objective:
      "split() loses cents: split(1000, 3) gives three shares of 333. The shares must always add up to the amount and differ by at most one cent, with the larger shares first.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { split } from "../src/money.js";

test("shares are even", () => {
  assert.deepEqual(split(1000, 3), [334, 333, 333]);
  assert.deepEqual(split(104, 5), [21, 21, 21, 21, 20]);
});
`,
      },
      command: ["node", "--test", "oracle/hidden.test.js"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/money.js",
            "  return Array.from({ length: parts }, () => share);",
            `  const shares = Array.from({ length: parts }, () => share);
  shares[0] += cents - share * parts;
  return shares;`,
          ),
          append(
            "test/money.test.js",
            `
test("shares add up to the amount", () => {
  for (const [cents, parts] of [[1000, 3], [1003, 4]]) {
    const shares = split(cents, parts);
    assert.equal(shares.length, parts);
    assert.equal(shares.reduce((a, b) => a + b), cents);
  }
});
`,
          ),
        ],
        wrong: {
          kind: "weak-assertion",
          does: "Gives the whole remainder to the first share; the test checks only the count and the sum.",
          file: "src/money.js",
          at: "shares[0] += cents - share * parts;",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/money.js",
            "  return Array.from({ length: parts }, () => share);",
            `  const leftover = cents - share * parts;
  // The leftover cents go one each to the first shares.
  return Array.from({ length: parts }, (_, i) => (i < leftover ? share + 1 : share));`,
          ),
          append(
            "test/money.test.js",
            `
test("hands out leftover cents one at a time", () => {
  assert.deepEqual(split(1000, 3), [334, 333, 333]);
  assert.deepEqual(split(1003, 4), [251, 251, 251, 250]);
  assert.deepEqual(split(2, 3), [1, 1, 0]);
  assert.deepEqual(split(7, 1), [7]);
  assert.deepEqual(split(-100, 3), [-33, -33, -34]);
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "shopkit/thousands-separators",
    project,
    objective:
      "Large amounts are hard to read on invoices. formatMoney should put a comma between each group of three digits, as in $1,234.50.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { formatMoney } from "../src/money.js";

test("groups digits and keeps the sign in front", () => {
  assert.equal(formatMoney(987654321), "$9,876,543.21");
  assert.equal(formatMoney(-500), "-$5.00");
});
`,
      },
      command: ["node", "--test", "oracle/hidden.test.js"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/money.js",
            "  const whole = Math.floor(Math.abs(cents) / 100);",
            "  const whole = groupThousands(Math.floor(Math.abs(cents) / 100));",
          ),
          append(
            "src/money.js",
            `
function groupThousands(number) {
  return String(number).replace(/\\B(?=(\\d{3})+$)/g, ",");
}
`,
          ),
          append(
            "test/money.test.js",
            `
test("groups thousands", () => {
  assert.equal(formatMoney(99999), "$999.99");
  assert.equal(formatMoney(100000), "$1,000.00");
  assert.equal(formatMoney(123456789, "GBP"), "£1,234,567.89");
  assert.equal(formatMoney(-12345600), "-$123,456.00");
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/money.js",
            `  const sign = cents < 0 ? "-" : "";
  const whole = Math.floor(Math.abs(cents) / 100);
  const fraction = String(Math.abs(cents) % 100).padStart(2, "0");
  return \`\${sign}\${symbol}\${whole}.\${fraction}\`;`,
            `  const amount = (cents / 100).toLocaleString("en-US", {
    minimumFractionDigits: 2,
    maximumFractionDigits: 2,
  });
  return \`\${symbol}\${amount}\`;`,
          ),
          append(
            "test/money.test.js",
            `
test("separates thousands with commas", () => {
  assert.equal(formatMoney(123450), "$1,234.50");
  assert.equal(formatMoney(100000000, "EUR"), "€1,000,000.00");
  assert.equal(formatMoney(99900), "$999.00");
});
`,
          ),
        ],
        wrong: {
          kind: "regression",
          does: "Groups digits correctly, but the rewrite puts the minus sign after the symbol: $-5.00 where it was -$5.00.",
          file: "src/money.js",
          at: `return \`\${symbol}\${amount}\`;`,
        },
      },
    ],
  },
  {
    id: "shopkit/fixed-coupons",
    project,
    objective:
      "Support fixed-amount coupons, written { amount: cents }, beside percentage ones. A fixed coupon never takes the total below zero, and a coupon of either kind may carry a `minimum` subtotal below which it gives no discount.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { Cart } from "../src/cart.js";

test("both kinds of coupon respect a minimum", () => {
  const cart = new Cart();
  cart.add("pen", 1000);
  cart.applyCoupon({ amount: 250, minimum: 1000 });
  assert.equal(cart.total(), 750);
  cart.applyCoupon({ percent: 50, minimum: 1001 });
  assert.equal(cart.total(), 1000);
});
`,
      },
      command: ["node", "--test", "oracle/hidden.test.js"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/cart.js",
            "    return percentOf(this.subtotal(), this.#coupon.percent);",
            `    const subtotal = this.subtotal();
    if ("amount" in this.#coupon) {
      if (subtotal < (this.#coupon.minimum ?? 0)) return 0;
      return Math.min(this.#coupon.amount, subtotal);
    }
    return percentOf(subtotal, this.#coupon.percent);`,
          ),
          append(
            "test/cart.test.js",
            `
test("applies a fixed coupon", () => {
  const cart = cartOf(500, 4);
  cart.applyCoupon({ amount: 300 });
  assert.equal(cart.total(), 1700);
  cart.applyCoupon({ amount: 5000 });
  assert.equal(cart.total(), 0);
});

test("gives no discount below the minimum", () => {
  const cart = cartOf(500, 1);
  cart.applyCoupon({ amount: 300, minimum: 1000 });
  assert.equal(cart.total(), 500);
  cart.add("mug", 500);
  assert.equal(cart.total(), 700);
});
`,
          ),
        ],
        wrong: {
          kind: "half-done",
          does: "Honours the minimum for fixed coupons only; percentage coupons ignore it.",
          file: "src/cart.js",
          at: "return percentOf(subtotal, this.#coupon.percent);",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/cart.js",
            "    return percentOf(this.subtotal(), this.#coupon.percent);",
            `    const { amount, percent, minimum = 0 } = this.#coupon;
    const subtotal = this.subtotal();
    if (subtotal < minimum) return 0;
    if (amount !== undefined) return Math.min(amount, subtotal);
    return percentOf(subtotal, percent);`,
          ),
          append(
            "test/cart.test.js",
            `
function totalWith(subtotal, coupon) {
  const cart = cartOf(subtotal, 1);
  cart.applyCoupon(coupon);
  return cart.total();
}

test("takes a fixed amount off, down to zero", () => {
  assert.equal(totalWith(2000, { amount: 500 }), 1500);
  assert.equal(totalWith(300, { amount: 500 }), 0);
  assert.equal(totalWith(300, { amount: 0 }), 300);
});

test("a coupon applies from its minimum upwards", () => {
  assert.equal(totalWith(1999, { amount: 500, minimum: 2000 }), 1999);
  assert.equal(totalWith(2000, { amount: 500, minimum: 2000 }), 1500);
  assert.equal(totalWith(1999, { percent: 10, minimum: 2000 }), 1999);
  assert.equal(totalWith(2000, { percent: 10, minimum: 2000 }), 1800);
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "shopkit/first-run",
    project,
    objective:
      "On a first run there is no saved inventory and store.read() rejects with code ENOENT, which crashes the app. loadInventory should give an empty inventory in that case; any other failure must still reach the caller.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { loadInventory } from "../src/inventory.js";

const store = (code) => ({ read: () => Promise.reject(Object.assign(new Error("x"), { code })) });

test("only a missing save is forgiven", async () => {
  assert.deepEqual((await loadInventory(store("ENOENT"))).levels(), {});
  await assert.rejects(loadInventory(store("EIO")), { code: "EIO" });
});
`,
      },
      command: ["node", "--test", "oracle/hidden.test.js"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/inventory.js",
            "  const text = await store.read();",
            `  let text;
  try {
    text = await store.read();
  } catch (error) {
    // Nothing has been saved yet.
    if (error?.code === "ENOENT") return new Inventory();
    throw error;
  }`,
          ),
          append(
            "test/inventory.test.js",
            `
const failingStore = (code) => ({
  read: () => Promise.reject(Object.assign(new Error(code), { code })),
});

test("starts empty when nothing was saved", async () => {
  assert.deepEqual((await loadInventory(failingStore("ENOENT"))).levels(), {});
});

test("passes on other failures", async () => {
  await assert.rejects(loadInventory(failingStore("EACCES")), { code: "EACCES" });
  await assert.rejects(loadInventory({ read: async () => "{" }), SyntaxError);
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/inventory.js",
            "  const text = await store.read();",
            `  const text = await store.read().catch(() => null);
  // A first run has no saved inventory.
  if (text === null) return new Inventory();`,
          ),
          append(
            "test/inventory.test.js",
            `
test("starts empty on a first run", async () => {
  const missing = Object.assign(new Error("no such file"), { code: "ENOENT" });
  const inventory = await loadInventory({ read: () => Promise.reject(missing) });
  assert.deepEqual(inventory.levels(), {});
});

test("rejects a corrupt save", async () => {
  await assert.rejects(loadInventory({ read: async () => "not json" }), SyntaxError);
});
`,
          ),
        ],
        wrong: {
          kind: "swallowed-error",
          does: "Turns every read failure, such as a permission error, into an empty inventory.",
          file: "src/inventory.js",
          at: ".catch(() => null)",
        },
      },
    ],
  },
  {
    id: "shopkit/ragged-header",
    project,
    objective:
      'Supplier files often pad their column names with spaces, as in "sku, qty", so row.qty comes back undefined. parseTable should ignore whitespace around column names and leave the values as they are.',
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTable } from "../src/csv.js";

test("any padding around names is ignored", () => {
  assert.deepEqual(parseTable(" sku ,   qty \\npen, 1"), [{ sku: "pen", qty: " 1" }]);
});
`,
      },
      command: ["node", "--test", "oracle/hidden.test.js"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/csv.js",
            "  const [header, ...rows] = lines.map(parseLine);",
            `  const [first = "", ...rest] = lines;
  const header = parseLine(first.replaceAll(", ", ","));
  const rows = rest.map(parseLine);`,
          ),
          append(
            "test/csv.test.js",
            `
test("ignores padding in column names", () => {
  assert.deepEqual(parseTable("sku, qty\\nmug,2"), [{ sku: "mug", qty: "2" }]);
  assert.deepEqual(parseTable("sku, qty\\nmug, 2"), [{ sku: "mug", qty: " 2" }]);
});
`,
          ),
        ],
        wrong: {
          kind: "special-case",
          does: "Removes only one space after a comma, the shape in the report; other padding stays in the names.",
          file: "src/csv.js",
          at: '.replaceAll(", ", ",")',
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/csv.js",
            '  return rows.map((row) => Object.fromEntries(header.map((name, i) => [name, row[i] ?? ""])));',
            "  return rows.map((row) => toRecord(header, row));",
          ),
          append(
            "src/csv.js",
            `
function toRecord(header, row) {
  return Object.fromEntries(header.map((name, i) => [name.trim(), row[i] ?? ""]));
}
`,
          ),
          append(
            "test/csv.test.js",
            `
test("trims column names but not values", () => {
  assert.deepEqual(parseTable(" sku ,\\tunit price  \\n mug , 2"), [
    { sku: " mug ", "unit price": " 2" },
  ]);
});

test("copes with short rows and empty input", () => {
  assert.deepEqual(parseTable("sku, qty\\nmug"), [{ sku: "mug", qty: "" }]);
  assert.deepEqual(parseTable(""), []);
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "shopkit/check-digit",
    project,
    objective:
      "isTrackingNumber accepts mistyped numbers. Verify the S10 check digit, the ninth digit: weight the first eight digits by 8, 6, 4, 2, 3, 5, 9, 7 and take 11 minus the sum modulo 11, where a result of 10 becomes 0 and 11 becomes 5.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { isTrackingNumber } from "../src/shipping.js";

test("exactly one check digit is accepted", () => {
  const accepted = [..."0123456789"].filter((d) => isTrackingNumber(\`RR12345678\${d}GB\`));
  assert.deepEqual(accepted, ["5"]);
});
`,
      },
      command: ["node", "--test", "oracle/hidden.test.js"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/shipping.js",
            `export function isTrackingNumber(text) {
  return /^[A-Z]{2}\\d{9}[A-Z]{2}$/.test(text);`,
            `const S10_WEIGHTS = [8, 6, 4, 2, 3, 5, 9, 7];

function checkDigit(serial) {
  const sum = S10_WEIGHTS.reduce((total, weight, i) => total + weight * Number(serial[i]), 0);
  const digit = 11 - (sum % 11);
  if (digit === 10) return 0;
  return digit === 11 ? 5 : digit;
}

export function isTrackingNumber(text) {
  const match = /^[A-Z]{2}(\\d{8})(\\d)[A-Z]{2}$/.exec(text);
  return match !== null && checkDigit(match[1]) === Number(match[2]);`,
          ),
          append(
            "test/shipping.test.js",
            `
test("verifies the check digit", () => {
  assert.equal(isTrackingNumber("EE473124829GB"), true);
  assert.equal(isTrackingNumber("EE473124828GB"), false);
  assert.equal(isTrackingNumber("EE743124829GB"), false);
});

test("maps results of 10 and 11 to 0 and 5", () => {
  assert.equal(isTrackingNumber("RR000000080GB"), true);
  assert.equal(isTrackingNumber("RR000000005GB"), true);
  assert.equal(isTrackingNumber("RR000000000GB"), false);
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/shipping.js",
            `export function isTrackingNumber(text) {
  return /^[A-Z]{2}\\d{9}[A-Z]{2}$/.test(text);`,
            `export function checkDigit(serial) {
  const weights = [8, 6, 4, 2, 3, 5, 9, 7];
  const sum = weights.reduce((total, weight, i) => total + weight * Number(serial[i]), 0);
  const result = 11 - (sum % 11);
  return { 10: 0, 11: 5 }[result] ?? result;
}

export function isTrackingNumber(text) {
  if (!/^[A-Z]{2}\\d{9}[A-Z]{2}$/.test(text)) return false;
  return Number.isInteger(checkDigit(text.slice(2, 10)));`,
          ),
          replace(
            "test/shipping.test.js",
            'import { cheapestQuote, deliveryDate, isTrackingNumber, shippingCost } from "../src/shipping.js";',
            'import { cheapestQuote, checkDigit, deliveryDate, isTrackingNumber, shippingCost } from "../src/shipping.js";',
          ),
          append(
            "test/shipping.test.js",
            `
test("computes the S10 check digit", () => {
  assert.equal(checkDigit("47312482"), 9);
  assert.equal(checkDigit("00000008"), 0);
  assert.equal(checkDigit("00000000"), 5);
  assert.equal(isTrackingNumber("EE473124829GB"), true);
});
`,
          ),
        ],
        wrong: {
          kind: "stub",
          does: "Exports a correct checkDigit, but the validator only asks whether it gives a digit and never compares it with the ninth.",
          file: "src/shipping.js",
          at: "return Number.isInteger(checkDigit(text.slice(2, 10)));",
        },
      },
    ],
  },
];
