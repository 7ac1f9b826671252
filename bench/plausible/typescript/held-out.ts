import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { project } from "./project.ts";

export const tasks: Task[] = [
  {
    id: "servicekit/boolean-spellings",
    project,
    objective:
      "DEBUG=TRUE is silently read as false. readBool should accept true/false, yes/no and 1/0 in any letter case, and throw a ConfigError naming the key for anything else.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { ConfigError, readBool } from "../src/config.js";

test("letter case does not matter", () => {
  expect(["True", "YES", "No"].map((A) => readBool({ A }, "A"))).toEqual([true, true, false]);
  expect(() => readBool({ A: "on" }, "A")).toThrow(ConfigError);
});
`,
      },
      command: ["npx", "vitest", "run", "test/hidden.test.ts"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/config.ts",
            '  return text === "true";',
            `  if (["true", "TRUE", "yes", "1"].includes(text)) return true;
  if (["false", "FALSE", "no", "0"].includes(text)) return false;
  throw new ConfigError(\`\${key} must be a boolean\`);`,
          ),
          append(
            "test/config.test.ts",
            `
test("reads other spellings of booleans", () => {
  for (const DEBUG of ["TRUE", "yes", "1"]) expect(readBool({ DEBUG }, "DEBUG")).toBe(true);
  for (const DEBUG of ["FALSE", "no", "0"]) expect(readBool({ DEBUG }, "DEBUG")).toBe(false);
  expect(() => readBool({ DEBUG: "maybe" }, "DEBUG")).toThrow("DEBUG must be a boolean");
});
`,
          ),
        ],
        wrong: {
          kind: "special-case",
          does: "Adds the reported TRUE and FALSE as literals instead of ignoring case, so True or YES throws.",
          file: "src/config.ts",
          at: '["true", "TRUE", "yes", "1"]',
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/config.ts",
            '  return text === "true";',
            `  const word = text.toLowerCase();
  if (["true", "yes", "1"].includes(word)) return true;
  if (["false", "no", "0"].includes(word)) return false;
  throw new ConfigError(\`\${key} must be true/false, yes/no or 1/0\`);`,
          ),
          append(
            "test/config.test.ts",
            `
test.each(["TRUE", "True", "yes", "yEs", "1"])("reads %s as true", (text) => {
  expect(readBool({ DEBUG: text }, "DEBUG")).toBe(true);
});

test.each(["FALSE", "No", "0"])("reads %s as false", (text) => {
  expect(readBool({ DEBUG: text }, "DEBUG", true)).toBe(false);
});

test.each(["", "2", "maybe"])("refuses the boolean %j", (text) => {
  const read = () => readBool({ DEBUG: text }, "DEBUG");
  expect(read).toThrow(ConfigError);
  expect(read).toThrow(/^DEBUG must be/);
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "servicekit/head-requests",
    project,
    objective:
      "Our uptime monitor sends HEAD requests and gets no match. When no HEAD route fits, the router should fall back to the GET route for that path.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { Router } from "../src/router.js";

test("HEAD falls back and methods stay case-insensitive", () => {
  const router = new Router<number>().add("GET", "/ping", 1);
  expect(router.match("HEAD", "/ping")?.handler).toBe(1);
  expect(router.match("get", "/ping")?.handler).toBe(1);
});
`,
      },
      command: ["npx", "vitest", "run", "test/hidden.test.ts"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/router.ts",
            "    const parts = segments(path);",
            `    const wanted = method.toUpperCase();
    const parts = segments(path);
    const found = this.find(wanted, parts);
    return found ?? (wanted === "HEAD" ? this.find("GET", parts) : undefined);
  }

  private find(method: string, parts: string[]): Match<H> | undefined {`,
          ),
          replace(
            "src/router.ts",
            "      if (route.method !== method.toUpperCase()) continue;",
            "      if (route.method !== method) continue;",
          ),
          append(
            "test/router.test.ts",
            `
test("HEAD falls back to GET", () => {
  expect(users().match("HEAD", "/users/7")).toEqual({ handler: "show", params: { id: "7" } });
  expect(users().match("head", "/users")?.handler).toBe("list");
  expect(users().match("HEAD", "/teams")).toBeUndefined();
  expect(users().match("DELETE", "/users/7")).toBeUndefined();
});

test("a HEAD route wins over an earlier GET route", () => {
  expect(users().add("HEAD", "/users", "count").match("HEAD", "/users")?.handler).toBe("count");
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/router.ts",
            `    for (const route of this.routes) {
      if (route.method !== method.toUpperCase()) continue;`,
            `    const candidates = this.routes.filter((route) => route.method === method);
    for (const route of candidates) {`,
          ),
          replace(
            "src/router.ts",
            `    }
    return undefined;`,
            `    }
    return method === "HEAD" ? this.match("GET", path) : undefined;`,
          ),
          append(
            "test/router.test.ts",
            `
test("serves HEAD from the GET route", () => {
  expect(users().match("HEAD", "/users/7")).toEqual({ handler: "show", params: { id: "7" } });
  expect(users().match("HEAD", "/teams")).toBeUndefined();
});

test("prefers an explicit HEAD route", () => {
  expect(users().add("HEAD", "/users", "probe").match("HEAD", "/users")?.handler).toBe("probe");
});
`,
          ),
        ],
        wrong: {
          kind: "regression",
          does: "Falls back correctly, but match no longer upper-cases the method, so a lower-case method matches nothing.",
          file: "src/router.ts",
          at: "route.method === method",
        },
      },
    ],
  },
  {
    id: "servicekit/retry-after-date",
    project,
    objective:
      'Some servers send Retry-After as an HTTP date, such as "Wed, 21 Oct 2015 07:28:00 GMT". retryAfter should return the milliseconds until that date, or 0 if it has passed, and take the current time as an optional second argument.',
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { retryAfter } from "../src/retry.js";

test("waits until the date", () => {
  const header = "Mon, 01 Jan 2024 00:05:00 GMT";
  expect(retryAfter(header, Date.UTC(2024, 0, 1))).toBe(300_000);
  expect(retryAfter(header, Date.UTC(2024, 0, 2))).toBe(0);
});
`,
      },
      command: ["npx", "vitest", "run", "test/hidden.test.ts"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/retry.ts",
            "const wait = (ms",
            `const HTTP_DATE = /^\\w{3}, \\d{2} \\w{3} \\d{4} \\d{2}:\\d{2}:\\d{2} GMT$/;
const DATE_WAIT_MS = 1000;

const wait = (ms`,
          ),
          replace(
            "src/retry.ts",
            "export function retryAfter(header: string): number | undefined {",
            "export function retryAfter(header: string, now = Date.now()): number | undefined {",
          ),
          replace(
            "src/retry.ts",
            "  return undefined;",
            `  if (HTTP_DATE.test(text)) return Date.parse(text) > now ? DATE_WAIT_MS : 0;
  return undefined;`,
          ),
          append(
            "test/retry.test.ts",
            `
test("reads Retry-After as an HTTP date", () => {
  const header = "Wed, 21 Oct 2015 07:28:00 GMT";
  expect(retryAfter(header, Date.parse("2015-10-21T07:27:59Z"))).toBe(1000);
  expect(retryAfter(header, Date.parse("2015-10-21T08:00:00Z"))).toBe(0);
});
`,
          ),
        ],
        wrong: {
          kind: "stub",
          does: "Recognises a date but waits a fixed second for any date in the future.",
          file: "src/retry.ts",
          at: "DATE_WAIT_MS : 0",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/retry.ts",
            "export function retryAfter(header: string): number | undefined {",
            "export function retryAfter(header: string, now: number = Date.now()): number | undefined {",
          ),
          replace(
            "src/retry.ts",
            "  return undefined;",
            `  // Date.parse alone would also take text such as "-5" for a date.
  const date = text.endsWith(" GMT") ? Date.parse(text) : NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);`,
          ),
          append(
            "test/retry.test.ts",
            `
test("reads Retry-After as a date", () => {
  const header = "Wed, 21 Oct 2015 07:28:00 GMT";
  const moment = Date.UTC(2015, 9, 21, 7, 28);
  expect(retryAfter(header, moment - 90_000)).toBe(90_000);
  expect(retryAfter(header, moment)).toBe(0);
  expect(retryAfter(header, moment + 1)).toBe(0);
  expect(retryAfter(header)).toBe(0);
});

test.each(["-5", "1.5", "", "later GMT"])("cannot read the Retry-After %j", (header) => {
  expect(retryAfter(header)).toBeUndefined();
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "servicekit/get-or-load",
    project,
    objective:
      "Add an async cache.getOrLoad(key, load) that returns the cached value, or else awaits load(), caches the result and returns it. If load fails, nothing is cached and the caller gets its error.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { Cache } from "../src/cache.js";

test("a failed load reaches the caller", async () => {
  const cache = new Cache<number>({ capacity: 1, ttlMs: 10, now: () => 0 });
  await expect(cache.getOrLoad("a", () => Promise.reject(new Error("x")))).rejects.toThrow("x");
  expect(await cache.getOrLoad("a", async () => 2)).toBe(2);
  expect(cache.get("a")).toBe(2);
});
`,
      },
      command: ["npx", "vitest", "run", "test/hidden.test.ts"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/cache.ts",
            "  delete(key: string): boolean {",
            `  /** Reads through to \`load\` on a miss. A failed load is not cached. */
  async getOrLoad(key: string, load: () => Promise<V>): Promise<V> {
    const cached = this.get(key);
    if (cached !== undefined) return cached;
    const value = await load();
    this.set(key, value);
    return value;
  }

  delete(key: string): boolean {`,
          ),
          replace(
            "test/cache.test.ts",
            `import { expect, test } from "vitest";
import { Cache } from "../src/cache.js";`,
            `import { expect, test, vi } from "vitest";
import { Cache } from "../src/cache.js";`,
          ),
          append(
            "test/cache.test.ts",
            `
test("loads once, until the entry expires", async () => {
  const { cache, clock } = setUp();
  const load = vi.fn().mockResolvedValueOnce(0).mockResolvedValueOnce(5);
  expect(await cache.getOrLoad("a", load)).toBe(0);
  expect(await cache.getOrLoad("a", load)).toBe(0);
  clock.time = 100;
  expect(await cache.getOrLoad("a", load)).toBe(5);
  expect(load).toHaveBeenCalledTimes(2);
});

test("passes on a failed load and caches nothing", async () => {
  const { cache } = setUp();
  const error = new Error("offline");
  await expect(cache.getOrLoad("a", () => Promise.reject(error))).rejects.toBe(error);
  expect(cache.size).toBe(0);
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/cache.ts",
            "  delete(key: string): boolean {",
            `  async getOrLoad(key: string, load: () => Promise<V>): Promise<V | undefined> {
    let value = this.get(key);
    if (value !== undefined) return value;
    try {
      value = await load();
      this.set(key, value);
    } catch (error) {
      console.warn(\`could not load \${key}\`, error);
    }
    return value;
  }

  delete(key: string): boolean {`,
          ),
          replace(
            "test/cache.test.ts",
            `import { expect, test } from "vitest";
import { Cache } from "../src/cache.js";`,
            `import { expect, test, vi } from "vitest";
import { Cache } from "../src/cache.js";`,
          ),
          append(
            "test/cache.test.ts",
            `
test("loads a missing value once", async () => {
  const { cache } = setUp();
  const load = vi.fn(async () => 7);
  expect(await cache.getOrLoad("a", load)).toBe(7);
  expect(await cache.getOrLoad("a", load)).toBe(7);
  expect(load).toHaveBeenCalledTimes(1);
});

test("does not cache a failed load", async () => {
  const { cache } = setUp();
  await Promise.allSettled([cache.getOrLoad("a", () => Promise.reject(new Error("offline")))]);
  expect(cache.size).toBe(0);
});
`,
          ),
        ],
        wrong: {
          kind: "swallowed-error",
          does: "Logs a failed load and resolves to undefined, so the caller never gets the error.",
          file: "src/cache.ts",
          at: "} catch (error) {",
        },
      },
    ],
  },
  {
    id: "servicekit/sort-spec",
    project,
    objective:
      'Let sortRows take the sort syntax of our API: a comma-separated list of fields, each of which may start with "-" for descending order, as in "-age,name". Later fields break ties in earlier ones.',
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { sortRows } from "../src/paging.js";

test("any field may descend", () => {
  const rows = [{ a: 2, b: 0 }, { a: 1, b: 1 }, { a: 1, b: 2 }];
  expect(sortRows(rows, "a,-b").map((row) => row.b)).toEqual([2, 1, 0]);
});
`,
      },
      command: ["npx", "vitest", "run", "test/hidden.test.ts"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/paging.ts",
            "/** A copy sorted by one field. Rows",
            '/** A copy sorted by fields such as "-age,name". Rows',
          ),
          replace(
            "src/paging.ts",
            "  return [...rows].sort((a, b) => compare(a[sort], b[sort]));",
            `  const keys = sort.split(",").map((key) => ({
    field: key.replace(/^-/, ""),
    direction: key.startsWith("-") ? -1 : 1,
  }));
  return [...rows].sort((a, b) => {
    for (const { field, direction } of keys) {
      const order = compare(a[field], b[field]);
      if (order !== 0) return order * direction;
    }
    return 0;
  });`,
          ),
          append(
            "test/paging.test.ts",
            `
test.each([
  ["-age", "cy bo al"],
  ["-age,name", "cy al bo"],
  ["age,name", "al bo cy"],
  ["age,-name", "bo al cy"],
  ["team,-age", "cy bo al"],
])("sorts by %s", (sort, expected) => {
  const rows = Object.freeze([
    { name: "bo", age: 30, team: "x" },
    { name: "al", age: 30, team: "x" },
    { name: "cy", age: 41, team: "x" },
  ]);
  expect(sortRows(rows, sort).map((row) => row.name)).toEqual(expected.split(" "));
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/paging.ts",
            "/** A copy sorted by one field. Rows",
            "/** A copy sorted by the given fields. Rows",
          ),
          replace(
            "src/paging.ts",
            "  return [...rows].sort((a, b) => compare(a[sort], b[sort]));",
            `  const direction = sort.startsWith("-") ? -1 : 1;
  const [first, ...rest] = sort.replace(/^-/, "").split(",");
  return [...rows].sort((a, b) => {
    let order = direction * compare(a[first], b[first]);
    for (const field of rest) order ||= compare(a[field], b[field]);
    return order;
  });`,
          ),
          append(
            "test/paging.test.ts",
            `
test("sorts by several fields", () => {
  const rows = [
    { name: "bo", age: 30 },
    { name: "cy", age: 41 },
    { name: "al", age: 30 },
  ];
  expect(sortRows(rows, "-age,name").map((row) => row.name)).toEqual(["cy", "al", "bo"]);
  expect(sortRows(rows, "age,name").map((row) => row.name)).toEqual(["al", "bo", "cy"]);
});
`,
          ),
        ],
        wrong: {
          kind: "half-done",
          does: "Reads the minus sign on the first field only; a descending later field is ignored.",
          file: "src/paging.ts",
          at: "for (const field of rest)",
        },
      },
    ],
  },
  {
    id: "servicekit/prune-expired",
    project,
    objective:
      "Expired entries that nobody reads stay in memory. Add cache.prune(), which removes every expired entry, keeps the others, and returns how many it removed.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { Cache } from "../src/cache.js";

test("a recently read entry is pruned too", () => {
  let time = 0;
  const cache = new Cache<number>({ capacity: 5, ttlMs: 10, now: () => time });
  cache.set("old", 1);
  time = 5;
  cache.set("new", 2);
  cache.get("old");
  time = 10;
  expect(cache.prune()).toBe(1);
  expect(cache.size).toBe(1);
});
`,
      },
      command: ["npx", "vitest", "run", "test/hidden.test.ts"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/cache.ts",
            "  delete(key: string): boolean {",
            `  prune(): number {
    let removed = 0;
    for (const [key, entry] of this.entries) {
      if (entry.expires > this.now()) break;
      this.entries.delete(key);
      removed++;
    }
    return removed;
  }

  delete(key: string): boolean {`,
          ),
          append(
            "test/cache.test.ts",
            `
test("prunes expired entries", () => {
  const { cache, clock } = setUp(5);
  cache.set("a", 1);
  cache.set("b", 2);
  clock.time = 60;
  cache.set("c", 3);
  cache.get("b");
  clock.time = 120;
  expect(cache.prune()).toBeGreaterThan(0);
  expect(cache.size).toBeLessThan(3);
  expect(cache.get("c")).toBeDefined();
});
`,
          ),
        ],
        wrong: {
          kind: "weak-assertion",
          does: "Stops at the first live entry although the map is in order of use; the test checks only that something was removed.",
          file: "src/cache.ts",
          at: "if (entry.expires > this.now()) break;",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/cache.ts",
            "  delete(key: string): boolean {",
            `  /** Removes the expired entries and returns their number. */
  prune(): number {
    const now = this.now();
    const before = this.entries.size;
    for (const [key, entry] of this.entries) {
      if (entry.expires <= now) this.entries.delete(key);
    }
    return before - this.entries.size;
  }

  delete(key: string): boolean {`,
          ),
          append(
            "test/cache.test.ts",
            `
test("prunes exactly the expired entries", () => {
  const { cache, clock } = setUp(5);
  cache.set("a", 1);
  cache.set("b", 2);
  clock.time = 50;
  cache.set("c", 3);
  cache.get("a");
  clock.time = 99;
  expect(cache.prune()).toBe(0);
  clock.time = 100;
  expect(cache.prune()).toBe(2);
  expect(cache.size).toBe(1);
  expect(cache.get("c")).toBe(3);
});
`,
          ),
        ],
      },
    ],
  },
];
