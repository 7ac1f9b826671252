import { join } from "node:path";
import { expect, test } from "vitest";
import { draftContract } from "../../src/contract/draft.ts";
import { openRepository } from "../../src/platform/repository.ts";
import type { ContractFlags } from "../../src/protocol/engine.ts";
import { brokenSum, testRepository } from "../support/repository.ts";

const configPath = ".assay/config.yaml";
const config = { [configPath]: "setup: a\nprotect: db/**\nchecks:\n  unit: one\n  lint: two\n" };

interface Scenario extends ContractFlags {
  committed?: Record<string, string>;
  uncommitted?: Record<string, string>;
  plan?: string | Uint8Array;
}

async function draft({ committed, uncommitted = {}, plan, ...flags }: Scenario) {
  const { root, base, write } = testRepository({ ...brokenSum, ...committed });
  write({ ...uncommitted, "plan.md": plan ?? null });
  const source = plan ? { plan: join(root, "plan.md") } : { objective: "Make sum add" };
  const drafted = await draftContract(await openRepository(root), base, source, flags);
  return {
    ...drafted,
    ...drafted.contract,
    runs: drafted.contract.checks.map(({ id, run }) => `${id}: ${run}`),
  };
}

test("a plain objective is tied to the detected checks", async () => {
  expect(await draft({})).toMatchObject({
    name: "Make sum add",
    criteria: [{ id: "C1", checks: ["test"] }],
    checks: [{ run: "npm test", origin: "detected" }],
    setup: null,
  });
});

test("flags replace the config's checks, and may name one", async () => {
  expect(
    await draft({ committed: config, checks: ["x", "lint", "y"], preserves: ["z"], setup: ["b"] }),
  ).toMatchObject({
    runs: ["check: x", "lint: two", "check-2: y", "preserves: z"],
    criteria: [{ checks: ["check", "lint", "check-2"], preserves: ["preserves"] }],
    setup: ["b"],
  });
});

test("a plan saved on Windows adds to the config, and may name a detected check", async () => {
  const plan = `\ufeff---
checks: { dates: three, lint: four }
protect: api/**
tokens: 50,000
---
# Parse dates
## Acceptance criteria
- Weeks parse (check: dates)
- The rest is as before (preserves: test)
- Documented
`.replaceAll("\n", "\r\n");
  expect(await draft({ committed: config, plan })).toMatchObject({
    name: "Parse dates",
    tokens: 50_000,
    runs: ["unit: one", "lint: four", "dates: three", "test: npm test"],
    criteria: [{ checks: ["dates"] }, { checks: [], preserves: ["test"] }, { checks: [], preserves: [] }],
    protect: ["db/**", "api/**"],
  });
});

test("a plan pasted from a page reads like a typed one", async () => {
  const plan = "# A title\n## Criteria\n- a\n- b".replaceAll(" ", "\u00a0");
  expect(await draft({ plan })).toMatchObject({ name: "A title", criteria: [{ text: "a" }, { text: "b" }] });
});

test("an unknown check is refused with its line", async () => {
  const plan = "---\ntokens: 5k\n---\n## Criteria\n- a\n  (check: tset)";
  await expect(draft({ plan })).rejects.toThrow(
    'plan.md:6: There is no check named "tset". Did you mean `test`?',
  );
});

test("a config that came with the change is not used", async () => {
  expect((await draft({ uncommitted: config })).runs).toEqual(["test: npm test"]);
  const weakened = await draft({
    committed: config,
    uncommitted: { [configPath]: "checks: { unit: exit 0 }" },
  });
  expect(weakened.runs).toEqual(["unit: one", "lint: two"]);
});

test("an ignored config is used when the base has none", async () => {
  expect((await draft({ committed: { ".gitignore": ".assay/" }, uncommitted: config })).setup).toEqual(["a"]);
});

test.each<[Scenario, string]>([
  [{ checks: [" "] }, "--check is empty"],
  [{ plan: Buffer.from("\ufeffplan", "utf16le") }, "is not UTF-8"],
  [{ committed: { ".assay/config.yml": "" } }, "does not read .assay/config.yml"],
])("bad input %# is refused by name", (scenario, message) =>
  expect(draft(scenario)).rejects.toThrow(message),
);
