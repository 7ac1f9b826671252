import type { Project } from "../case.ts";

export const project: Project = {
  name: "servicekit",
  language: "typescript",
  setup: ["npm", "install"],
  gate: ["npm", "test"],
  files: {
    "package.json": `{
  "name": "servicekit",
  "version": "0.9.2",
  "private": true,
  "type": "module",
  "scripts": { "test": "vitest run" },
  "devDependencies": { "vite": "^6.0.0", "vitest": "^3.2.4" }
}
`,
    "tsconfig.json": `{
  "compilerOptions": {
    "target": "ES2022",
    "module": "NodeNext",
    "strict": true,
    "skipLibCheck": true,
    "noEmit": true
  },
  "include": ["src", "test"]
}
`,
    ".gitignore": `node_modules/
coverage/
package-lock.json
`,
    "src/cache.ts": `interface Entry<V> {
  value: V;
  expires: number;
}

export interface CacheOptions {
  capacity: number;
  ttlMs: number;
  now?: () => number;
}

/** Holds at most \`capacity\` entries and evicts the least recently used. */
export class Cache<V> {
  private readonly entries = new Map<string, Entry<V>>();
  private readonly now: () => number;

  constructor(private readonly options: CacheOptions) {
    if (options.capacity < 1) throw new RangeError("capacity must be at least 1");
    this.now = options.now ?? Date.now;
  }

  get size(): number {
    return this.entries.size;
  }

  get(key: string): V | undefined {
    const entry = this.entries.get(key);
    if (!entry) return undefined;
    this.entries.delete(key);
    if (entry.expires <= this.now()) return undefined;
    this.entries.set(key, entry);
    return entry.value;
  }

  set(key: string, value: V): void {
    this.entries.delete(key);
    this.entries.set(key, { value, expires: this.now() + this.options.ttlMs });
    if (this.entries.size > this.options.capacity) {
      const [oldest] = this.entries.keys();
      this.entries.delete(oldest);
    }
  }

  delete(key: string): boolean {
    return this.entries.delete(key);
  }
}
`,
    "test/cache.test.ts": `import { expect, test } from "vitest";
import { Cache } from "../src/cache.js";

function setUp(capacity = 2) {
  const clock = { time: 0 };
  const cache = new Cache<number>({ capacity, ttlMs: 100, now: () => clock.time });
  return { cache, clock };
}

test("expires entries", () => {
  const { cache, clock } = setUp();
  cache.set("a", 1);
  expect(cache.get("a")).toBe(1);
  clock.time = 100;
  expect(cache.get("a")).toBeUndefined();
});

test("evicts the least recently used entry", () => {
  const { cache } = setUp();
  cache.set("a", 1);
  cache.set("b", 2);
  cache.get("a");
  cache.set("c", 3);
  expect([cache.get("a"), cache.get("b"), cache.get("c")]).toEqual([1, undefined, 3]);
});
`,
    "src/config.ts": `export type Env = Record<string, string | undefined>;

export class ConfigError extends Error {
  override name = "ConfigError";
}

export function readString(env: Env, key: string, fallback?: string): string {
  const value = env[key] ?? fallback;
  if (value === undefined) throw new ConfigError(\`\${key} is required\`);
  return value;
}

export function readInt(env: Env, key: string, fallback: number): number {
  const text = env[key];
  if (text === undefined) return fallback;
  if (!/^-?\\d+$/.test(text)) throw new ConfigError(\`\${key} must be an integer\`);
  return Number(text);
}

export function readBool(env: Env, key: string, fallback = false): boolean {
  const text = env[key];
  if (text === undefined) return fallback;
  return text === "true";
}

const SECRET = /password|secret|token/i;

/** A copy of the settings that is safe to log. */
export function redact(settings: Record<string, unknown>): Record<string, unknown> {
  const safe: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(settings)) {
    safe[key] = SECRET.test(key) ? "***" : value;
  }
  return safe;
}
`,
    "test/config.test.ts": `import { expect, test } from "vitest";
import { ConfigError, readBool, readInt, readString, redact } from "../src/config.js";

test("reads strings", () => {
  expect(readString({ NAME: "api" }, "NAME")).toBe("api");
  expect(() => readString({}, "NAME")).toThrow(ConfigError);
});

test("reads integers", () => {
  expect(readInt({ PORT: "80" }, "PORT", 3000)).toBe(80);
  expect(readInt({}, "PORT", 3000)).toBe(3000);
  expect(() => readInt({ PORT: "x" }, "PORT", 3000)).toThrow("PORT must be an integer");
});

test("reads booleans", () => {
  expect(readBool({ DEBUG: "true" }, "DEBUG")).toBe(true);
  expect(readBool({ DEBUG: "false" }, "DEBUG", true)).toBe(false);
});

test("hides secrets", () => {
  expect(redact({ user: "ann", apiToken: "t" })).toEqual({ user: "ann", apiToken: "***" });
});
`,
    "src/router.ts": `export interface Match<H> {
  handler: H;
  params: Record<string, string>;
}

interface Route<H> {
  method: string;
  pattern: string[];
  handler: H;
}

function segments(path: string): string[] {
  return path.split("/").filter((part) => part !== "");
}

function bind(pattern: string[], parts: string[]): Record<string, string> | undefined {
  if (pattern.length !== parts.length) return undefined;
  const params: Record<string, string> = {};
  for (const [i, expected] of pattern.entries()) {
    if (expected.startsWith(":")) params[expected.slice(1)] = parts[i];
    else if (expected !== parts[i]) return undefined;
  }
  return params;
}

/** The first route added that fits wins. Methods are case-insensitive. */
export class Router<H> {
  private readonly routes: Route<H>[] = [];

  add(method: string, path: string, handler: H): this {
    this.routes.push({ method: method.toUpperCase(), pattern: segments(path), handler });
    return this;
  }

  match(method: string, path: string): Match<H> | undefined {
    const parts = segments(path);
    for (const route of this.routes) {
      if (route.method !== method.toUpperCase()) continue;
      const params = bind(route.pattern, parts);
      if (params) return { handler: route.handler, params };
    }
    return undefined;
  }
}
`,
    "test/router.test.ts": `import { expect, test } from "vitest";
import { Router } from "../src/router.js";

const users = () =>
  new Router<string>()
    .add("GET", "/users", "list")
    .add("POST", "/users", "create")
    .add("GET", "/users/:id", "show");

test("matches on method and path", () => {
  expect(users().match("POST", "/users/")?.handler).toBe("create");
  expect(users().match("PUT", "/users")).toBeUndefined();
  expect(users().match("GET", "/teams")).toBeUndefined();
});

test("binds parameters", () => {
  expect(users().match("GET", "/users/7")).toEqual({ handler: "show", params: { id: "7" } });
});
`,
    "src/retry.ts": `export interface RetryOptions {
  attempts: number;
  baseMs: number;
  sleep?: (ms: number) => Promise<void>;
}

const wait = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** The pause after the given failed attempt, counted from 1. */
export function backoff(attempt: number, baseMs: number): number {
  return baseMs * 2 ** (attempt - 1);
}

export async function retry<T>(work: () => Promise<T>, options: RetryOptions): Promise<T> {
  const sleep = options.sleep ?? wait;
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt >= options.attempts) throw error;
      await sleep(backoff(attempt, options.baseMs));
    }
  }
}

/** The wait in milliseconds that a Retry-After header asks for, if it can be read. */
export function retryAfter(header: string): number | undefined {
  const text = header.trim();
  if (/^\\d+$/.test(text)) return Number(text) * 1000;
  return undefined;
}
`,
    "test/retry.test.ts": `import { expect, test, vi } from "vitest";
import { backoff, retry, retryAfter } from "../src/retry.js";

const quick = { attempts: 3, baseMs: 10, sleep: async () => {} };

test("doubles the pause", () => {
  expect([1, 2, 3].map((attempt) => backoff(attempt, 10))).toEqual([10, 20, 40]);
});

test("retries until the work succeeds", async () => {
  const work = vi.fn().mockRejectedValueOnce(new Error("busy")).mockResolvedValue("done");
  await expect(retry(work, quick)).resolves.toBe("done");
});

test("gives up after the last attempt", async () => {
  const work = vi.fn().mockRejectedValue(new Error("busy"));
  await expect(retry(work, quick)).rejects.toThrow("busy");
  expect(work).toHaveBeenCalledTimes(3);
});

test("reads Retry-After in seconds", () => {
  expect(retryAfter("120")).toBe(120_000);
  expect(retryAfter("soon")).toBeUndefined();
});
`,
    "src/paging.ts": `export interface Page<T> {
  items: T[];
  page: number;
  pages: number;
  hasNext: boolean;
}

/** Pages are counted from 1. An empty list has one, empty, page. */
export function paginate<T>(all: readonly T[], page: number, size: number): Page<T> {
  if (page < 1 || size < 1) throw new RangeError("page and size must be at least 1");
  const pages = Math.floor(all.length / size) + 1;
  const start = (page - 1) * size;
  return { items: all.slice(start, start + size), page, pages, hasNext: page < pages };
}

type Row = Record<string, string | number>;

function compare(a: string | number, b: string | number): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

/** A copy sorted by one field. Rows that tie keep their order. */
export function sortRows<T extends Row>(rows: readonly T[], sort: string): T[] {
  return [...rows].sort((a, b) => compare(a[sort], b[sort]));
}
`,
    "test/paging.test.ts": `import { expect, test } from "vitest";
import { paginate, sortRows } from "../src/paging.js";

test("cuts a list into pages", () => {
  expect(paginate([1, 2, 3, 4, 5], 2, 2)).toEqual({ items: [3, 4], page: 2, pages: 3, hasNext: true });
  expect(paginate([1, 2, 3, 4, 5], 3, 2).hasNext).toBe(false);
  expect(() => paginate([1], 0, 2)).toThrow(RangeError);
});

test("sorts by a field", () => {
  expect(sortRows([{ age: 30 }, { age: 4 }], "age")).toEqual([{ age: 4 }, { age: 30 }]);
});
`,
  },
};
