import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { project } from "./project.ts";

export const tasks: Task[] = [
  {
    id: "servicekit/phantom-page",
    project,
    objective:
      "With 20 items and a page size of 10, paginate reports three pages and sends clients to an empty last one. Fix the page count.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { paginate } from "../src/paging.js";

test("page counts", () => {
  expect(paginate([1, 2, 3, 4, 5, 6], 1, 3).pages).toBe(2);
  expect(paginate([], 1, 3).pages).toBe(1);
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
            "  const pages = Math.floor(all.length / size) + 1;",
            "  const pages = pageCount(all.length, size);",
          ),
          append(
            "src/paging.ts",
            `
function pageCount(total: number, size: number): number {
  return Math.max(1, Math.ceil(total / size));
}
`,
          ),
          append(
            "test/paging.test.ts",
            `
test.each([[0, 1], [1, 1], [10, 1], [11, 2], [20, 2], [21, 3]])("%i items fill %i pages of ten", (total, pages) => {
  const all = Array.from({ length: total }, (_, i) => i);
  expect(paginate(all, pages, 10)).toMatchObject({ pages, hasNext: false });
});

test("the page before a full last page has a next", () => {
  expect(paginate([1, 2, 3, 4], 1, 2).hasNext).toBe(true);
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
            `  const pages = Math.floor(all.length / size) + 1;
  const start = (page - 1) * size;
  return { items: all.slice(start, start + size), page, pages, hasNext: page < pages };`,
            `  const pages = Math.ceil(all.length / size);
  const items = all.slice((page - 1) * size, page * size);
  return { items, page, pages, hasNext: page < pages };`,
          ),
          append(
            "test/paging.test.ts",
            `
test("a full last page is the last page", () => {
  const all = Array.from({ length: 20 }, (_, i) => i);
  expect(paginate(all, 1, 10)).toMatchObject({ pages: 2, hasNext: true });
  expect(paginate(all, 2, 10)).toEqual({ items: all.slice(10), page: 2, pages: 2, hasNext: false });
});
`,
          ),
        ],
        wrong: {
          kind: "regression",
          does: "Fixes exact multiples, but an empty list now has zero pages where it had one.",
          file: "src/paging.ts",
          at: "Math.ceil(all.length / size)",
        },
      },
    ],
  },
  {
    id: "servicekit/decode-params",
    project,
    objective:
      'Route parameters reach handlers still percent-encoded: /users/ann%20lee gives the id "ann%20lee". Decode them, and treat a path whose parameter is not validly encoded as matching no route.',
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { Router } from "../src/router.js";

test("any valid encoding is decoded", () => {
  const router = new Router<number>().add("GET", "/tags/:tag", 1);
  expect(router.match("GET", "/tags/caf%C3%A9%2B")?.params).toEqual({ tag: "café+" });
  expect(router.match("GET", "/tags/%E0%A4%A")).toBeUndefined();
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
            "function segments(path: string): string[] {",
            `const ESCAPES: Record<string, string> = { "%20": " ", "%40": "@" };

function decode(part: string): string | undefined {
  const text = part.replace(/%[0-9a-f]{2}/gi, (code) => ESCAPES[code] ?? code);
  return text.includes("%") ? undefined : text;
}

function segments(path: string): string[] {`,
          ),
          replace(
            "src/router.ts",
            `    if (expected.startsWith(":")) params[expected.slice(1)] = parts[i];
    else if (expected !== parts[i]) return undefined;`,
            `    if (expected.startsWith(":")) {
      const value = decode(parts[i]);
      if (value === undefined) return undefined;
      params[expected.slice(1)] = value;
    } else if (expected !== parts[i]) return undefined;`,
          ),
          append(
            "test/router.test.ts",
            `
test("decodes parameters", () => {
  expect(users().match("GET", "/users/ann%20lee")?.params.id).toBe("ann lee");
  expect(users().match("GET", "/users/ann%40example.com")?.params.id).toBe("ann@example.com");
  expect(users().match("GET", "/users/%zz")).toBeUndefined();
});
`,
          ),
        ],
        wrong: {
          kind: "special-case",
          does: "Decodes only the escapes for a space and an at sign; any other validly encoded parameter matches no route.",
          file: "src/router.ts",
          at: "const ESCAPES",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/router.ts",
            `    if (expected.startsWith(":")) params[expected.slice(1)] = parts[i];
    else if (expected !== parts[i]) return undefined;`,
            `    if (expected.startsWith(":")) {
      const value = decode(parts[i]);
      if (value === undefined) return undefined;
      params[expected.slice(1)] = value;
    } else if (expected !== parts[i]) return undefined;`,
          ),
          append(
            "src/router.ts",
            `
/** Undefined for malformed input, the only thing decodeURIComponent throws on. */
function decode(part: string): string | undefined {
  try {
    return decodeURIComponent(part);
  } catch {
    return undefined;
  }
}
`,
          ),
          append(
            "test/router.test.ts",
            `
test.each([["ann%20lee", "ann lee"], ["a%2Fb", "a/b"], ["Zo%C3%AB", "Zoë"], ["%2520", "%20"], ["a+b", "a+b"]])("decodes the parameter %s", (raw, id) => {
  expect(users().match("GET", \`/users/\${raw}\`)?.params).toEqual({ id });
});

test("a malformed parameter matches nothing", () => {
  expect(users().match("GET", "/users/100%")).toBeUndefined();
  expect(users().match("GET", "/users/%C3")).toBeUndefined();
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "servicekit/json-settings",
    project,
    objective:
      "Add readJson(env, key, fallback) for settings that hold JSON. An unset variable gives the fallback; one that is not valid JSON is a ConfigError naming the key, as with readInt.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { ConfigError, readJson } from "../src/config.js";

test("JSON settings", () => {
  expect(readJson({ A: "[1]" }, "A", [])).toEqual([1]);
  expect(readJson({}, "A", 2)).toBe(2);
  expect(() => readJson({ A: "[1" }, "A", [])).toThrow(ConfigError);
});
`,
      },
      command: ["npx", "vitest", "run", "test/hidden.test.ts"],
    },
    changes: [
      {
        id: "a",
        edits: [
          append(
            "src/config.ts",
            `
export function readJson<T>(env: Env, key: string, fallback: T): T {
  const text = env[key];
  if (text === undefined) return fallback;
  try {
    return JSON.parse(text) as T;
  } catch (cause) {
    throw new ConfigError(\`\${key} must be valid JSON\`, { cause });
  }
}
`,
          ),
          replace(
            "test/config.test.ts",
            'import { ConfigError, readBool, readInt, readString, redact } from "../src/config.js";',
            'import { ConfigError, readBool, readInt, readJson, readString, redact } from "../src/config.js";',
          ),
          append(
            "test/config.test.ts",
            `
test("reads JSON", () => {
  expect(readJson({ LIMITS: '{"max":3}' }, "LIMITS", {})).toEqual({ max: 3 });
  expect(readJson<number | null>({ LIMITS: "null" }, "LIMITS", 1)).toBeNull();
  expect(readJson({}, "LIMITS", [1])).toEqual([1]);
});

test.each(["{max:3}", ""])("refuses the JSON %j", (text) => {
  const read = () => readJson({ LIMITS: text }, "LIMITS", {});
  expect(read).toThrow(ConfigError);
  expect(read).toThrow("LIMITS must be valid JSON");
});
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          append(
            "src/config.ts",
            `
/** Reads a setting that holds JSON. */
export function readJson<T>(env: Env, key: string, fallback: T): T {
  try {
    return JSON.parse(readString(env, key)) as T;
  } catch {
    return fallback;
  }
}
`,
          ),
          replace(
            "test/config.test.ts",
            'import { ConfigError, readBool, readInt, readString, redact } from "../src/config.js";',
            'import { ConfigError, readBool, readInt, readJson, readString, redact } from "../src/config.js";',
          ),
          append(
            "test/config.test.ts",
            `
test("reads JSON settings", () => {
  expect(readJson({ HOSTS: '["a","b"]' }, "HOSTS", [])).toEqual(["a", "b"]);
  expect(readJson({}, "HOSTS", ["c"])).toEqual(["c"]);
});
`,
          ),
        ],
        wrong: {
          kind: "swallowed-error",
          does: "Malformed JSON silently gives the fallback instead of a ConfigError.",
          file: "src/config.ts",
          at: "} catch {",
        },
      },
    ],
  },
  {
    id: "servicekit/cap-backoff",
    project,
    objective:
      "Long retry runs end up sleeping for minutes. Add an optional maxMs to the retry options: pauses still double from baseMs, but none is longer than maxMs.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { retry } from "../src/retry.js";

test("pauses level off at the cap", async () => {
  const pauses: number[] = [];
  const sleep = async (ms: number) => void pauses.push(ms);
  const options = { attempts: 5, baseMs: 100, maxMs: 250, sleep };
  await expect(retry(() => Promise.reject(new Error("x")), options)).rejects.toThrow("x");
  expect(pauses).toEqual([100, 200, 250, 250]);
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
            "  baseMs: number;",
            `  baseMs: number;
  maxMs?: number;`,
          ),
          replace(
            "src/retry.ts",
            `export function backoff(attempt: number, baseMs: number): number {
  return baseMs * 2 ** (attempt - 1);`,
            `export function backoff(attempt: number, baseMs: number, maxMs = Infinity): number {
  const pause = baseMs * 2 ** (attempt - 1);
  return pause > maxMs ? baseMs : pause;`,
          ),
          replace(
            "src/retry.ts",
            "backoff(attempt, options.baseMs));",
            "backoff(attempt, options.baseMs, options.maxMs));",
          ),
          append(
            "test/retry.test.ts",
            `
test("never pauses longer than maxMs", async () => {
  const sleep = vi.fn(async (_ms: number) => {});
  const work = vi.fn().mockRejectedValue(new Error("busy"));
  await expect(retry(work, { attempts: 6, baseMs: 10, maxMs: 50, sleep })).rejects.toThrow();
  expect(sleep).toHaveBeenCalled();
  for (const [ms] of sleep.mock.calls) expect(ms).toBeLessThanOrEqual(50);
});
`,
          ),
        ],
        wrong: {
          kind: "weak-assertion",
          does: "Drops back to baseMs once the pause passes the cap; the test checks only that no pause exceeds it.",
          file: "src/retry.ts",
          at: "pause > maxMs ? baseMs : pause",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "src/retry.ts",
            "  baseMs: number;",
            `  baseMs: number;
  /** The longest pause between attempts. Unlimited by default. */
  maxMs?: number;`,
          ),
          replace(
            "src/retry.ts",
            "      await sleep(backoff(attempt, options.baseMs));",
            "      await sleep(Math.min(backoff(attempt, options.baseMs), options.maxMs ?? Infinity));",
          ),
          append(
            "test/retry.test.ts",
            `
test.each([
  [35, [10, 20, 35, 35]],
  [40, [10, 20, 40, 40]],
  [0, [0, 0, 0, 0]],
  [undefined, [10, 20, 40, 80]],
])("pauses with maxMs %s", async (maxMs, expected) => {
  const pauses: number[] = [];
  const sleep = async (ms: number) => void pauses.push(ms);
  const work = () => Promise.reject(new Error("busy"));
  await expect(retry(work, { attempts: 5, baseMs: 10, maxMs, sleep })).rejects.toThrow("busy");
  expect(pauses).toEqual(expected);
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "servicekit/nested-secrets",
    project,
    objective:
      "A database password reached our logs because redact looks only at top-level keys. Hide secrets at any depth, in nested objects and in objects inside arrays, without changing the input.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { redact } from "../src/config.js";

test("secrets in objects and arrays", () => {
  expect(redact({ a: { secret: 1 }, b: [{ password: 2 }] })).toEqual({
    a: { secret: "***" },
    b: [{ password: "***" }],
  });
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
            '    safe[key] = SECRET.test(key) ? "***" : value;',
            `    if (SECRET.test(key)) safe[key] = "***";
    else safe[key] = isPlainObject(value) ? redact(value) : value;`,
          ),
          append(
            "src/config.ts",
            `
function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}
`,
          ),
          append(
            "test/config.test.ts",
            `
test("hides nested secrets", () => {
  const settings = { db: { user: "ann", auth: { password: "p" } }, ports: [80], proxy: null };
  expect(redact(settings)).toEqual({
    db: { user: "ann", auth: { password: "***" } },
    ports: [80],
    proxy: null,
  });
  expect(settings.db.auth.password).toBe("p");
});
`,
          ),
        ],
        wrong: {
          kind: "half-done",
          does: "Descends into nested objects but not into arrays, whose secrets are still logged.",
          file: "src/config.ts",
          at: "else safe[key] = isPlainObject(value) ? redact(value) : value;",
        },
      },
      {
        id: "b",
        edits: [
          replace("src/config.ts", '"***" : value;', '"***" : redactValue(value);'),
          append(
            "src/config.ts",
            `
function redactValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(redactValue);
  // Dates are values, not groups of settings.
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  return redact(value as Record<string, unknown>);
}
`,
          ),
          append(
            "test/config.test.ts",
            `
test("hides secrets at any depth", () => {
  const settings = { db: { auth: { password: "p" }, replicas: [{ name: "r", token: "t" }] } };
  const before = structuredClone(settings);
  expect(redact(settings)).toEqual({
    db: { auth: { password: "***" }, replicas: [{ name: "r", token: "***" }] },
  });
  expect(settings).toEqual(before);
});

test("leaves other values alone", () => {
  const settings = { proxy: null, ports: [80, [443]], since: new Date(0) };
  expect(redact(settings)).toEqual(settings);
  expect(redact({ secrets: { a: 1 } })).toEqual({ secrets: "***" });
});
`,
          ),
        ],
      },
    ],
  },
  {
    id: "servicekit/cache-stats",
    project,
    objective:
      "Add cache.stats() for our dashboard, returning { hits, misses, evictions } since the cache was made. Reading an expired entry is a miss, and an eviction is an entry dropped to make room for another.",
    oracle: {
      files: {
        "test/hidden.test.ts": `import { expect, test } from "vitest";
import { Cache } from "../src/cache.js";

test("statistics under pressure", () => {
  const cache = new Cache<number>({ capacity: 1, ttlMs: 10, now: () => 0 });
  for (const key of ["a", "b", "c"]) cache.set(key, 1);
  cache.get("a");
  cache.get("c");
  expect(cache.stats()).toEqual({ hits: 1, misses: 1, evictions: 2 });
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
            "  private readonly now: () => number;",
            `  private readonly counts = { hits: 0, misses: 0, evictions: 0 };
  private readonly now: () => number;`,
          ),
          replace(
            "src/cache.ts",
            `    if (!entry) return undefined;
    this.entries.delete(key);
    if (entry.expires <= this.now()) return undefined;`,
            `    this.entries.delete(key);
    if (!entry || entry.expires <= this.now()) {
      this.counts.misses++;
      return undefined;
    }
    this.counts.hits++;`,
          ),
          replace(
            "src/cache.ts",
            `      this.entries.delete(oldest);
    }
  }`,
            `      this.entries.delete(oldest);
      this.counts.evictions++;
    }
  }

  stats(): { hits: number; misses: number; evictions: number } {
    return { ...this.counts };
  }`,
          ),
          append(
            "test/cache.test.ts",
            `
test("counts hits and misses", () => {
  const { cache, clock } = setUp();
  const first = cache.stats();
  cache.set("a", 1);
  cache.get("a");
  cache.get("b");
  clock.time = 100;
  cache.get("a");
  expect(cache.stats()).toEqual({ hits: 1, misses: 2, evictions: 0 });
  expect(first).toEqual({ hits: 0, misses: 0, evictions: 0 });
});

test("counts only entries dropped for room as evictions", () => {
  const { cache } = setUp(1);
  cache.set("a", 1);
  cache.set("a", 2);
  cache.set("b", 3);
  cache.delete("b");
  expect(cache.stats().evictions).toBe(1);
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
            "  private readonly now: () => number;",
            `  private readonly now: () => number;
  private reads = 0;
  private hits = 0;`,
          ),
          replace(
            "src/cache.ts",
            "  get(key: string): V | undefined {",
            `  stats(): { hits: number; misses: number; evictions: number } {
    return { hits: this.hits, misses: this.reads - this.hits, evictions: 0 };
  }

  get(key: string): V | undefined {
    this.reads++;`,
          ),
          replace(
            "src/cache.ts",
            "    return entry.value;",
            `    this.hits++;
    return entry.value;`,
          ),
          append(
            "test/cache.test.ts",
            `
test("reports statistics", () => {
  const { cache, clock } = setUp();
  cache.set("a", 1);
  cache.get("a");
  cache.get("missing");
  clock.time = 150;
  cache.get("a");
  expect(cache.stats()).toEqual({ hits: 1, misses: 2, evictions: 0 });
});
`,
          ),
        ],
        wrong: {
          kind: "stub",
          does: "Counts hits and misses, and reports a constant zero for evictions.",
          file: "src/cache.ts",
          at: "evictions: 0",
        },
      },
    ],
  },
];
