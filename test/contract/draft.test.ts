import { join } from "node:path";
import { expect, test } from "vitest";
import { namedChecks, tiedCriteria } from "../../src/contract/contract.ts";
import { checksOn } from "../../src/contract/detect.ts";
import { draftContract } from "../../src/contract/draft.ts";
import { pathMatcher } from "../../src/platform/paths.ts";
import { openRepository } from "../../src/platform/repository.ts";
import type { ContractFlags } from "../../src/protocol/engine.ts";
import { gapText } from "../../src/protocol/gaps.ts";
import { choiceGaps } from "../../src/verifier/compare/gaps.ts";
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
    runs: ["unit: one", "project:lint: two", "test: npm test", "dates: three", "lint: four"],
    criteria: [{ checks: ["dates"] }, { checks: [], preserves: ["test"] }, { checks: [], preserves: [] }],
    protect: ["db/**", "api/**"],
  });
});

const planWith = (checks: string, criterion = "a") =>
  `---\nchecks: { ${checks} }\n---\n## Criteria\n- ${criterion}`;

test("a plan's checks add to the detected ones, and under one name a criterion means the plan's", async () => {
  expect(await draft({ plan: planWith("test: mine", "a (check: test)") })).toMatchObject({
    runs: ["project:test: npm test", "test: mine"],
    criteria: [{ checks: ["test"] }],
  });
});

test("the project's command runs once under a plan's name, and the plan cannot narrow it", async () => {
  const plan = planWith("mine: { run: one, when: docs/**, expect: no-new-failures }", "a (preserves: unit)");
  expect(await draft({ committed: config, plan })).toMatchObject({
    checks: [{ id: "lint" }, { id: "mine", when: [], expect: "pass" }],
    criteria: [{ preserves: ["mine"] }],
  });
});

test("checks that are detected on the candidate add to a plan's", async () => {
  const { root, base, commit } = testRepository({ "README.md": "New" });
  const repository = await openRepository(root);
  const { contract } = await draftContract(repository, base, { plan: "p.md", text: planWith("test: a") }, {});
  const checks = await checksOn(repository, commit(brokenSum), contract);
  expect(checks.map(({ id, run }) => `${id}: ${run}`)).toEqual(["project:test: npm test", "test: a"]);
  expect(tiedCriteria(contract, checks)).toMatchObject([{ checks: [] }]);
});

test.each(["## Criteria\n- Write the docs", "Write the docs", "- [ ] Write the docs"])(
  "the only criterion of the plan %j is tied to no check",
  async (plan) => {
    const { contract } = await draft({ plan });
    expect(tiedCriteria(contract, [{ id: "test" }, { id: "late" }])).toMatchObject([{ checks: [] }]);
  },
);

test("only a check that a criterion names counts as named", async () => {
  const { contract } = await draft({});
  const unmarked = contract.criteria.map(({ implicit, ...criterion }) => criterion);
  expect(namedChecks(contract)).toEqual([]);
  expect(namedChecks({ ...contract, criteria: unmarked })).toEqual([]);
  expect(namedChecks((await draft({ plan: "Add (check: test)" })).contract)).toEqual(["test"]);
});

test("a flag's command runs in the folder where it was typed, and a check that it names in its own", async () => {
  const { root, base } = testRepository({ ...brokenSum, "api/é/a.txt": "" });
  const flags = { checks: ["pytest", "test"], folder: join(root, "api/é") };
  const { contract } = await draftContract(await openRepository(root), base, null, flags);
  expect(contract.checks.map(({ cwd }) => cwd)).toEqual(["api/é", "."]);
});

test("a tie outside the criteria is warned of", async () => {
  const { warnings } = await draft({ plan: "## Criteria\n- a\n## Notes\n- b (check: test)" });
  expect(warnings).toEqual([expect.stringContaining("plan.md:4: The tie to test has no effect")]);
});

test("the checks that a flag replaces become gaps", async () => {
  const { contract } = await draft({ committed: config, checks: ["one"] });
  expect(choiceGaps(contract, contract.checks).map(gapText)).toEqual([
    expect.stringContaining("lint (`two`) was not run"),
  ]);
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

test.each(['"*.sql"', "x/**, store/schema/**", "schema/", "store/shcema/**", "Store/**", "store\\schema"])(
  "protect: %s guards the file that it means, in a plan and in the config",
  async (glob) => {
    const committed = { "store/schema/1.sql": "a" };
    for (const { protect } of [
      await draft({ committed, plan: `---\nprotect: ${glob}\n---\nDo it` }),
      await draft({ committed: { ...committed, [configPath]: `protect: ${glob}` } }),
    ])
      expect(["store/schema/1.sql", "sum.js"].map(await pathMatcher(protect))).toEqual([true, false]);
  },
);

test("work outside the criteria is warned of", async () => {
  const { warnings } = await draft({ plan: "## Criteria\n- a\n## Tasks\n- [ ] b" });
  expect(warnings).toEqual([expect.stringMatching(/plan.md: .* 1 work item outside.*\n {2}line 4: b$/)]);
});
