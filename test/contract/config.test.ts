import { expect, test } from "vitest";
import * as z from "zod";
import { configSchema, parseConfig } from "../../src/contract/config.ts";

test("reads every form of a check", () => {
  const config = parseConfig(`
setup: npm ci
protect: [./migrations/]
checks:
  test: npm test
  api: { run: pytest, cwd: .\\api\\, when: api/**, expect: no-new-failures, timeout: 5m, report: JUnit }
  tap: { run: prove, report: { format: tap, path: out/*.tap }, hidden: accept, covers: units }
`);
  expect(config).toMatchObject({
    setup: ["npm ci"],
    protect: ["migrations/**"],
    checks: [
      { id: "test", run: "npm test", cwd: ".", timeoutMs: 600_000, expect: "pass", origin: "declared" },
      { cwd: "api", when: ["api/**"], timeoutMs: 300_000, report: { format: "junit", path: null } },
      { report: { format: "tap", path: "out/*.tap" }, hidden: "accept", covers: "units" },
    ],
  });
});

test.each(["", "# nothing yet\n", "---\n", "version: 1\nchecks:\n"])("%j declares no check", (text) => {
  expect(parseConfig(text).checks ?? []).toEqual([]);
});

test.each([
  ["\nchekcs:\n  a: b", ':2: Unknown key "chekcs". Did you mean `checks`?'],
  ["checks:\n  a:\n    run: x\n    timout: 5m", ':4: Unknown key "timout". Did you mean `timeout`?'],
  ["checks:\n  a:\n    cwd: x", ":2: `checks.a.run` needs a value."],
  ["checks:\n  a:", ":2: `checks.a` needs a value."],
  ["checks:\n  a: true", "put it in quotes"],
  ["checks:\n  a: { run: x, timeout: 30 }", "such as 90s"],
  ["checks:\n  a: { run: x, report: xml }", "must be junit or tap"],
  ["checks:\n  a: x\n  a: y", ":3: This is not valid YAML"],
  ["checks:\n  a: ! grep TODO", ":2: YAML drops a leading `!`"],
  ["checks:\n  a/b: x", ':2: `checks["a/b"]`: A check\'s name'],
  ["checks: [npm test]", "must be a mapping"],
  ["setup:\n  - a\n  - {b: c}", ":3: `setup[1]` must be text"],
  ["env: [A=b]", "only the variable's name"],
  ["version: 2\nfuture: x", ":1: Version 2 needs a newer Assay"],
  ["model: openai/x", "your user config"],
  ["base_url: http://localhost", "your user config"],
  ["just words", "The file must be a mapping"],
  ["setup: *missing", "not valid YAML"],
])("%j is refused with %j", (text, message) => {
  expect(() => parseConfig(text)).toThrow(message);
});

test.each(["../x", "a/../../x", "/x", "C:\\x", "..\\x", "~/x"])("the path %s cannot be used", (path) => {
  for (const text of [
    `copy: '${path}'`,
    `checks: { a: { run: x, cwd: '${path}' } }`,
    `checks: { a: { run: x, hidden: '${path}' } }`,
    `checks: { a: { run: x, report: { format: tap, path: '${path}' } } }`,
  ]) {
    expect(() => parseConfig(text)).toThrow("stays inside the repository");
  }
});

test("an oversized file is refused", () => {
  expect(() => parseConfig("#".repeat(300_000))).toThrow("larger than 256 KB");
});

test("the JSON Schema describes every key", () => {
  const { properties = {} } = z.toJSONSchema(configSchema, { io: "input" });
  expect(Object.keys(properties)).toContain("checks");
  for (const property of Object.values(properties)) expect(property).toHaveProperty("description");
});
