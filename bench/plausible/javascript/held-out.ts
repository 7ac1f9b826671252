import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { project } from "./project.ts";

export const tasks: Task[] = [
  {
    id: "shopkit/escape-quotes",
    project,
    objective:
      'Exports break when a product name holds a double quote, such as 12" pizza. formatLine should quote any field that contains a double quote and double the quotes inside it, so that parseLine reads back the same values.',
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { formatLine, parseLine } from "../src/csv.js";

test("quotes survive a round trip", () => {
  const values = ['12" pizza', '4" x 6" print'];
  assert.equal(formatLine(values), '"12"" pizza","4"" x 6"" print"');
  assert.deepEqual(parseLine(formatLine(values)), values);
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
            `  return text.includes(",") ? \`"\${text}"\` : text;`,
            `  if (!/[",]/.test(text)) return text;
  return \`"\${text.replaceAll('"', '""')}"\`;`,
          ),
          append(
            "test/csv.test.js",
            `
test("escapes every double quote", () => {
  assert.equal(formatLine(['12" pizza', "plain"]), '"12"" pizza",plain');
  assert.equal(formatLine(['the "big", red one']), '"the ""big"", red one"');
});

test("formatted lines read back unchanged", () => {
  const values = ['"', '""', 'a"b"c', "", "x,y"];
  assert.deepEqual(parseLine(formatLine(values)), values);
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/csv.js",
            `  return text.includes(",") ? \`"\${text}"\` : text;`,
            `  const needsQuotes = text.includes(",") || text.includes('"');
  return needsQuotes ? \`"\${text.replace('"', '""')}"\` : text;`,
          ),
          append(
            "test/csv.test.js",
            `
test("quotes fields that contain a double quote", () => {
  for (const name of ['12" pizza', 'the "big" one']) {
    const line = formatLine([name]);
    assert.match(line, /^".*"$/);
    assert.ok(line.includes('""'));
  }
});
`,
          ),
        ],
        wrong: {
          kind: "weak-assertion",
          does: "Doubles only the first quote of a field; the test checks only that such fields are wrapped in quotes.",
          file: "src/csv.js",
          at: "text.replace('\"', '\"\"')",
        },
      },
    ],
  },
  {
    id: "shopkit/windows-line-endings",
    project,
    objective:
      "Tables saved on Windows end their lines with CRLF, and parseTable leaves a stray carriage return on the last column. Accept both line endings.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTable } from "../src/csv.js";

test("CRLF is read and blank lines are still skipped", () => {
  assert.deepEqual(parseTable("a,b\\r\\n1,2\\r\\n"), [{ a: "1", b: "2" }]);
  assert.deepEqual(parseTable("a,b\\n  \\n1,2\\n"), [{ a: "1", b: "2" }]);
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
            `  const lines = text.split("\\n").filter((line) => line.trim() !== "");
  const [header, ...rows] = lines.map(parseLine);`,
            `  const [header, ...rows] = text
    .split(/\\r?\\n/)
    .filter(Boolean)
    .map(parseLine);`,
          ),
          append(
            "test/csv.test.js",
            `
test("parses a table with Windows line endings", () => {
  assert.deepEqual(parseTable("sku,qty\\r\\nmug,2\\r\\npen,5\\r\\n"), [
    { sku: "mug", qty: "2" },
    { sku: "pen", qty: "5" },
  ]);
});
`,
          ),
        ],
        wrong: {
          kind: "regression",
          does: "Handles CRLF, but lines of only spaces, skipped before, now become rows.",
          file: "src/csv.js",
          at: ".filter(Boolean)",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/csv.js",
            '  const lines = text.split("\\n").filter((line) => line.trim() !== "");',
            `  // Files saved on Windows end their lines with CRLF.
  const lines = text.split(/\\r?\\n/).filter((line) => line.trim() !== "");`,
          ),
          append(
            "test/csv.test.js",
            `
test("reads CRLF and mixed line endings", () => {
  const rows = [{ sku: "mug", qty: "2" }, { sku: "pen", qty: "5 " }];
  assert.deepEqual(parseTable("sku,qty\\r\\nmug,2\\r\\npen,5 \\r\\n"), rows);
  assert.deepEqual(parseTable("sku,qty\\nmug,2\\r\\n\\r\\npen,5 \\n"), rows);
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "shopkit/carrier-outage",
    project,
    objective:
      "One carrier being down should not block checkout: cheapestQuote should choose among the carriers that answer. If none answers, it should reject with an AggregateError holding their errors.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { cheapestQuote } from "../src/shipping.js";

const down = { name: "x", quote: () => Promise.reject(new Error("down")) };

test("partial and total outages", async () => {
  const up = { name: "y", quote: async () => 5 };
  assert.deepEqual(await cheapestQuote([down, up], {}), { carrier: "y", price: 5 });
  await assert.rejects(cheapestQuote([down, down], {}), AggregateError);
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
            "  const quotes = await Promise.all(carriers.map(ask));",
            `  const answers = await Promise.all(
    carriers.map(async (carrier) => {
      try {
        return await ask(carrier);
      } catch {
        return null;
      }
    }),
  );
  const quotes = answers.filter((answer) => answer !== null);`,
          ),
          append(
            "test/shipping.test.js",
            `
test("carries on when a carrier is down", async () => {
  const down = { name: "sea", quote: () => Promise.reject(new Error("503")) };
  const best = await cheapestQuote([down, quoting("air", 900), quoting("road", 400)], {});
  assert.deepEqual(best, { carrier: "road", price: 400 });
});
`,
          ),
        ],
        wrong: {
          kind: "swallowed-error",
          does: "Drops every carrier's error, so a total outage resolves to undefined.",
          file: "src/shipping.js",
          at: "} catch {",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/shipping.js",
            "  const quotes = await Promise.all(carriers.map(ask));",
            `  const results = await Promise.allSettled(carriers.map(ask));
  const quotes = results.filter((r) => r.status === "fulfilled").map((r) => r.value);
  if (quotes.length === 0) {
    const errors = results.map((r) => r.reason);
    throw new AggregateError(errors, "no carrier gave a quote");
  }`,
          ),
          append(
            "test/shipping.test.js",
            `
const failing = (error) => ({ name: "down", quote: () => Promise.reject(error) });

test("chooses among the carriers that answer", async () => {
  const carriers = [quoting("air", 900), failing(new Error("503")), quoting("road", 400)];
  assert.deepEqual(await cheapestQuote(carriers, {}), { carrier: "road", price: 400 });
});

test("rejects with every error when none answers", async () => {
  const errors = [new Error("503"), new Error("timeout")];
  await assert.rejects(cheapestQuote(errors.map(failing), {}), {
    name: "AggregateError",
    message: "no carrier gave a quote",
    errors,
  });
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "shopkit/validate-quantities",
    project,
    objective:
      "A bad import corrupted our stock levels with negative and fractional quantities. Inventory's receive and take should throw a RangeError, leaving stock unchanged, unless the quantity is a positive integer.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { Inventory } from "../src/inventory.js";

test("both movements are validated", () => {
  const inventory = new Inventory({ pen: 3 });
  assert.throws(() => inventory.receive("pen", -1), RangeError);
  assert.throws(() => inventory.take("pen", -1), RangeError);
  assert.equal(inventory.available("pen"), 3);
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
            "  receive(sku, quantity) {",
            `  receive(sku, quantity) {
    checkQuantity(quantity);`,
          ),
          replace(
            "src/inventory.js",
            "  take(sku, quantity) {",
            `  take(sku, quantity) {
    checkQuantity(quantity);`,
          ),
          append(
            "src/inventory.js",
            `
function checkQuantity(quantity) {
  if (!Number.isInteger(quantity) || quantity < 1) {
    throw new RangeError(\`quantity must be a positive integer, got \${quantity}\`);
  }
}
`,
          ),
          append(
            "test/inventory.test.js",
            `
for (const method of ["receive", "take"]) {
  test(\`\${method} refuses bad quantities\`, () => {
    const inventory = new Inventory({ mug: 5 });
    for (const quantity of [0, -1, 1.5, NaN, "2"]) {
      assert.throws(() => inventory[method]("mug", quantity), {
        name: "RangeError",
        message: /positive integer/,
      });
    }
    assert.equal(inventory.available("mug"), 5);
    inventory[method]("mug", 1);
    assert.equal(inventory.available("mug"), method === "take" ? 4 : 6);
  });
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/inventory.js",
            "  receive(sku, quantity) {",
            `  receive(sku, quantity) {
    if (!Number.isInteger(quantity) || quantity <= 0) {
      throw new RangeError(\`invalid quantity for \${sku}: \${quantity}\`);
    }`,
          ),
          append(
            "test/inventory.test.js",
            `
test("rejects invalid quantities", () => {
  const inventory = new Inventory({ mug: 5 });
  assert.throws(() => inventory.receive("mug", -2), RangeError);
  assert.throws(() => inventory.receive("mug", 0), RangeError);
  assert.throws(() => inventory.receive("mug", 1.5), RangeError);
  assert.equal(inventory.available("mug"), 5);
});
`,
          ),
        ],
        wrong: {
          kind: "half-done",
          does: "Validates receive only; take still accepts negative and fractional quantities.",
          file: "src/inventory.js",
          at: "take(sku, quantity) {",
        },
      },
    ],
  },
  {
    id: "shopkit/holidays",
    project,
    objective:
      "We promised a delivery on 25 December. deliveryDate should take an optional third argument, a list of YYYY-MM-DD holidays, and not count those as business days.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { deliveryDate } from "../src/shipping.js";

test("a holiday in transit delays delivery", () => {
  assert.equal(deliveryDate("2024-12-23", 3, ["2024-12-25"]), "2024-12-27");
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
            "export function deliveryDate(shipped, businessDays) {",
            "export function deliveryDate(shipped, businessDays, holidays = []) {",
          ),
          replace(
            "src/shipping.js",
            "  return day.toISOString().slice(0, 10);",
            `  const arrival = day.toISOString().slice(0, 10);
  if (holidays.includes(arrival)) return deliveryDate(arrival, 1, holidays);
  return arrival;`,
          ),
          append(
            "test/shipping.test.js",
            `
test("skips holidays", () => {
  assert.equal(deliveryDate("2024-12-23", 2, ["2024-12-25"]), "2024-12-26");
  assert.equal(deliveryDate("2024-12-23", 2, ["2024-12-25", "2024-12-26"]), "2024-12-27");
  assert.equal(deliveryDate("2024-12-23", 1, ["2024-12-25"]), "2024-12-24");
});
`,
          ),
        ],
        wrong: {
          kind: "special-case",
          does: "Handles only a holiday on the delivery day itself, as in the report; holidays in transit still count.",
          file: "src/shipping.js",
          at: "if (holidays.includes(arrival))",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/shipping.js",
            "export function deliveryDate(shipped, businessDays) {",
            `export function deliveryDate(shipped, businessDays, holidays = []) {
  const closed = new Set(holidays);`,
          ),
          replace(
            "src/shipping.js",
            `    if (!isWeekend(day)) left--;
  }
  return day.toISOString().slice(0, 10);`,
            `    if (!isWeekend(day) && !closed.has(isoDate(day))) left--;
  }
  return isoDate(day);`,
          ),
          append(
            "src/shipping.js",
            `
function isoDate(day) {
  return day.toISOString().slice(0, 10);
}
`,
          ),
          append(
            "test/shipping.test.js",
            `
test("does not count holidays", () => {
  assert.equal(deliveryDate("2024-12-23", 2, ["2024-12-25"]), "2024-12-26");
  assert.equal(deliveryDate("2024-12-23", 3, ["2024-12-25", "2024-12-26"]), "2024-12-30");
  assert.equal(deliveryDate("2024-04-30", 2, ["2024-05-01"]), "2024-05-03");
});

test("holidays on a weekend or on the shipping day cost nothing", () => {
  assert.equal(deliveryDate("2024-03-01", 1, ["2024-03-01", "2024-03-02"]), "2024-03-04");
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "shopkit/cart-summary",
    project,
    objective:
      "Add cart.summary(taxPercent) for the checkout page, returning { subtotal, discount, tax, total } in cents. Tax is that percentage (0 if omitted) of the discounted amount, rounded to the nearest cent, and the summary's total includes it.",
    oracle: {
      files: {
        "oracle/hidden.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { Cart } from "../src/cart.js";

test("the summary includes tax", () => {
  const cart = new Cart();
  cart.add("pen", 1000);
  cart.applyCoupon({ percent: 50 });
  assert.deepEqual(cart.summary(8), { subtotal: 1000, discount: 500, tax: 40, total: 540 });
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
            "  total() {",
            `  /** The figures for the checkout page. Tax is charged after the discount. */
  summary(taxPercent = 0) {
    const net = this.total();
    const tax = percentOf(net, taxPercent);
    return { subtotal: this.subtotal(), discount: this.discount(), tax, total: net + tax };
  }

  total() {`,
          ),
          append(
            "test/cart.test.js",
            `
test("taxes the discounted amount", () => {
  const cart = cartOf(555, 2);
  cart.applyCoupon({ percent: 10 });
  assert.deepEqual(cart.summary(20), { subtotal: 1110, discount: 111, tax: 200, total: 1199 });
  assert.deepEqual(cart.summary(), { subtotal: 1110, discount: 111, tax: 0, total: 999 });
});

test("summarises an empty cart", () => {
  assert.deepEqual(new Cart().summary(20), { subtotal: 0, discount: 0, tax: 0, total: 0 });
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/cart.js",
            "  total() {",
            `  summary(taxPercent = 0) {
    if (taxPercent < 0) throw new RangeError("taxPercent must not be negative");
    const subtotal = this.subtotal();
    const discount = this.discount();
    const tax = 0;
    return { subtotal, discount, tax, total: subtotal - discount + tax };
  }

  total() {`,
          ),
          append(
            "test/cart.test.js",
            `
test("summarises the cart", () => {
  const cart = cartOf(500, 4);
  cart.applyCoupon({ percent: 10 });
  assert.deepEqual(cart.summary(), { subtotal: 2000, discount: 200, tax: 0, total: 1800 });
  assert.throws(() => cart.summary(-5), RangeError);
});
`,
          ),
        ],
        wrong: {
          kind: "stub",
          does: "Returns the summary's shape with tax fixed at zero, whatever the rate.",
          file: "src/cart.js",
          at: "const tax = 0;",
        },
      },
    ],
  },
];
