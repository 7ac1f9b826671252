import type { Project } from "../case.ts";

export const project: Project = {
  name: "shopkit",
  language: "javascript",
  gate: ["npm", "test"],
  files: {
    "package.json": `{
  "name": "shopkit",
  "version": "1.4.0",
  "type": "module",
  "scripts": { "test": "node --test test/" }
}
`,
    ".gitignore": `node_modules/
coverage/
`,
    "src/money.js": `// Amounts are whole cents throughout.
const SYMBOLS = { USD: "$", EUR: "€", GBP: "£" };

export function formatMoney(cents, currency = "USD") {
  const symbol = SYMBOLS[currency];
  if (!symbol) throw new RangeError(\`unknown currency: \${currency}\`);
  const sign = cents < 0 ? "-" : "";
  const whole = Math.floor(Math.abs(cents) / 100);
  const fraction = String(Math.abs(cents) % 100).padStart(2, "0");
  return \`\${sign}\${symbol}\${whole}.\${fraction}\`;
}

export function parseMoney(text) {
  const match = /^(-?)(\\d+)(?:\\.(\\d{1,2}))?$/.exec(text.trim());
  if (!match) throw new SyntaxError(\`not an amount: \${text}\`);
  const [, sign, whole, fraction = ""] = match;
  const cents = Number(whole) * 100 + Number(fraction.padEnd(2, "0"));
  return sign ? -cents : cents;
}

export function percentOf(cents, percent) {
  return Math.round((cents * percent) / 100);
}

export function split(cents, parts) {
  if (!Number.isInteger(parts) || parts < 1) {
    throw new RangeError("parts must be a positive integer");
  }
  const share = Math.floor(cents / parts);
  return Array.from({ length: parts }, () => share);
}
`,
    "test/money.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { formatMoney, parseMoney, percentOf, split } from "../src/money.js";

test("formats cents", () => {
  assert.equal(formatMoney(1205), "$12.05");
  assert.equal(formatMoney(99, "EUR"), "€0.99");
  assert.throws(() => formatMoney(1, "XXX"), RangeError);
});

test("parses amounts", () => {
  assert.equal(parseMoney("12.5"), 1250);
  assert.equal(parseMoney("-3"), -300);
  assert.throws(() => parseMoney("abc"), SyntaxError);
});

test("rounds percentages", () => {
  assert.equal(percentOf(999, 10), 100);
});

test("splits an amount", () => {
  assert.deepEqual(split(900, 3), [300, 300, 300]);
  assert.throws(() => split(900, 0), RangeError);
});
`,
    "src/cart.js": `import { percentOf } from "./money.js";

export class Cart {
  #lines = new Map();
  #coupon = null;

  add(sku, price, quantity = 1) {
    if (!Number.isInteger(quantity) || quantity < 1) {
      throw new RangeError("quantity must be a positive integer");
    }
    const held = this.#lines.get(sku)?.quantity ?? 0;
    this.#lines.set(sku, { sku, price, quantity: held + quantity });
  }

  remove(sku) {
    return this.#lines.delete(sku);
  }

  lines() {
    return [...this.#lines.values()].map((line) => ({ ...line }));
  }

  applyCoupon(coupon) {
    this.#coupon = coupon;
  }

  subtotal() {
    return this.lines().reduce((sum, line) => sum + line.price * line.quantity, 0);
  }

  discount() {
    if (!this.#coupon) return 0;
    return percentOf(this.subtotal(), this.#coupon.percent);
  }

  total() {
    return this.subtotal() - this.discount();
  }
}
`,
    "test/cart.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { Cart } from "../src/cart.js";

function cartOf(price, quantity) {
  const cart = new Cart();
  cart.add("mug", price, quantity);
  return cart;
}

test("merges lines of one product", () => {
  const cart = cartOf(500, 1);
  cart.add("mug", 500, 2);
  assert.deepEqual(cart.lines(), [{ sku: "mug", price: 500, quantity: 3 }]);
});

test("removes a line", () => {
  const cart = cartOf(500, 1);
  assert.equal(cart.remove("mug"), true);
  assert.equal(cart.total(), 0);
});

test("applies a percentage coupon", () => {
  const cart = cartOf(500, 4);
  cart.applyCoupon({ percent: 10 });
  assert.equal(cart.total(), 1800);
});
`,
    "src/csv.js": `export function parseLine(line) {
  const fields = [];
  let field = "";
  let quoted = false;
  for (let i = 0; i < line.length; i++) {
    const char = line[i];
    if (quoted && char === '"' && line[i + 1] === '"') {
      field += '"';
      i++;
    } else if (char === '"') {
      quoted = !quoted;
    } else if (char === "," && !quoted) {
      fields.push(field);
      field = "";
    } else {
      field += char;
    }
  }
  if (quoted) throw new SyntaxError("unterminated quote");
  return [...fields, field];
}

/** Reads a table whose first line names the columns. Blank lines are skipped. */
export function parseTable(text) {
  const lines = text.split("\\n").filter((line) => line.trim() !== "");
  const [header, ...rows] = lines.map(parseLine);
  return rows.map((row) => Object.fromEntries(header.map((name, i) => [name, row[i] ?? ""])));
}

function formatField(value) {
  const text = String(value ?? "");
  return text.includes(",") ? \`"\${text}"\` : text;
}

export function formatLine(values) {
  return values.map(formatField).join(",");
}
`,
    "test/csv.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { formatLine, parseLine, parseTable } from "../src/csv.js";

test("parses quoted fields", () => {
  assert.deepEqual(parseLine('a,"b,c","d""e"'), ["a", "b,c", 'd"e']);
  assert.throws(() => parseLine('"a'), SyntaxError);
});

test("parses a table", () => {
  assert.deepEqual(parseTable("sku,qty\\nmug,2"), [{ sku: "mug", qty: "2" }]);
});

test("formats a line", () => {
  assert.equal(formatLine(["a", "b,c", 3]), 'a,"b,c",3');
});
`,
    "src/inventory.js": `export class OutOfStock extends Error {
  constructor(sku) {
    super(\`not enough stock of \${sku}\`);
    this.name = "OutOfStock";
    this.sku = sku;
  }
}

export class Inventory {
  #stock;

  constructor(levels = {}) {
    this.#stock = new Map(Object.entries(levels));
  }

  available(sku) {
    return this.#stock.get(sku) ?? 0;
  }

  receive(sku, quantity) {
    this.#stock.set(sku, this.available(sku) + quantity);
  }

  take(sku, quantity) {
    if (quantity > this.available(sku)) throw new OutOfStock(sku);
    this.#stock.set(sku, this.available(sku) - quantity);
  }

  levels() {
    return Object.fromEntries(this.#stock);
  }
}

/** \`store.read()\` resolves to the saved JSON text. */
export async function loadInventory(store) {
  const text = await store.read();
  return new Inventory(JSON.parse(text));
}
`,
    "test/inventory.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { Inventory, OutOfStock, loadInventory } from "../src/inventory.js";

test("receives and takes stock", () => {
  const inventory = new Inventory({ mug: 1 });
  inventory.receive("mug", 4);
  inventory.take("mug", 2);
  assert.deepEqual(inventory.levels(), { mug: 3 });
});

test("refuses to oversell", () => {
  assert.throws(() => new Inventory({ mug: 1 }).take("mug", 2), OutOfStock);
});

test("loads saved levels", async () => {
  const inventory = await loadInventory({ read: async () => '{"mug":7}' });
  assert.equal(inventory.available("mug"), 7);
});
`,
    "src/shipping.js": `const RATES = {
  domestic: { base: 499, perKilo: 100 },
  europe: { base: 999, perKilo: 250 },
  world: { base: 1999, perKilo: 600 },
};

/** Every started kilogram after the first is charged. */
export function shippingCost(zone, grams) {
  const rate = RATES[zone];
  if (!rate) throw new RangeError(\`unknown zone: \${zone}\`);
  const extraKilos = Math.max(0, Math.ceil(grams / 1000) - 1);
  return rate.base + extraKilos * rate.perKilo;
}

function isWeekend(day) {
  return day.getUTCDay() === 0 || day.getUTCDay() === 6;
}

/** Dates are written YYYY-MM-DD. */
export function deliveryDate(shipped, businessDays) {
  const day = new Date(\`\${shipped}T00:00:00Z\`);
  let left = businessDays;
  while (left > 0) {
    day.setUTCDate(day.getUTCDate() + 1);
    if (!isWeekend(day)) left--;
  }
  return day.toISOString().slice(0, 10);
}

export function isTrackingNumber(text) {
  return /^[A-Z]{2}\\d{9}[A-Z]{2}$/.test(text);
}

/** Each carrier has a \`name\` and an async \`quote(parcel)\` that gives a price. */
export async function cheapestQuote(carriers, parcel) {
  if (carriers.length === 0) throw new RangeError("no carriers");
  const ask = async (carrier) => ({ carrier: carrier.name, price: await carrier.quote(parcel) });
  const quotes = await Promise.all(carriers.map(ask));
  return quotes.sort((a, b) => a.price - b.price)[0];
}
`,
    "test/shipping.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { cheapestQuote, deliveryDate, isTrackingNumber, shippingCost } from "../src/shipping.js";

const quoting = (name, price) => ({ name, quote: async () => price });

test("charges by zone and weight", () => {
  assert.equal(shippingCost("domestic", 1000), 499);
  assert.equal(shippingCost("europe", 2001), 1499);
  assert.throws(() => shippingCost("moon", 1), RangeError);
});

test("delivers on business days", () => {
  assert.equal(deliveryDate("2024-03-01", 2), "2024-03-05");
});

test("recognises tracking numbers", () => {
  assert.equal(isTrackingNumber("RR123456785GB"), true);
  assert.equal(isTrackingNumber("RR1234GB"), false);
});

test("picks the cheapest carrier", async () => {
  const best = await cheapestQuote([quoting("air", 900), quoting("road", 400)], {});
  assert.deepEqual(best, { carrier: "road", price: 400 });
});
`,
  },
};
