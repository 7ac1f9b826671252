import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { fewerTests, launch, scenario } from "../support/cli.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";
import { quickScenario, testedSum } from "./quick.ts";

const verify = ["verify", "--sandbox", "off"];

test("an uncommitted fix passes as proven with no model, in the document that scripts rely on and in Markdown", async () => {
  const { assay, repository } = await scenario();
  repository.write(fixedSum);

  const { exitCode, json } = await assay(...verify, "--json");

  expect(exitCode).toBe(0);
  expect(json).toMatchObject({
    version: 1,
    outcome: "pass",
    proven: true,
    base: repository.base,
    commit: expect.stringMatching(/^[0-9a-f]{40}$/),
    contract: expect.any(String),
    criteria: [{ id: "C1", text: expect.any(String), state: "proven" }],
    checks: [
      {
        id: "test",
        outcome: "pass",
        coverage: expect.any(String),
        tests: { passed: 2, failed: 0, skipped: 0 },
      },
    ],
    witnesses: [{ check: "test", test: expect.stringContaining("adds two numbers"), origin: "base" }],
    findings: [],
    gaps: expect.any(Array),
    timing: { totalMs: expect.any(Number), commandMs: expect.any(Number) },
  });

  const markdown = await assay(...verify, "--markdown", "--accept", "old-1234");
  expect(markdown.exitCode).toBe(0);
  expect(markdown.stdout).toMatch(
    /^### Verdict: pass, proven.*\n\n`adds two numbers` failed before and passes now; 1 other test/,
  );
  expect(markdown.stderr).toContain("--accept old-1234 matches no finding");
});

test("a commit that breaks a test exits 1 and names the test", async () => {
  const { assay, repository } = await scenario({ files: { ...testedSum, ...fixedSum } });
  const commit = repository.commit({ "sum.js": brokenSum["sum.js"] });

  const { exitCode, stdout } = await assay(...verify, "--base", repository.base, "--commit", commit);

  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^Verdict: fail[\s\S]*adds two numbers` passed before and fails now/);
});

test("findings exit 3, until the receipt's one id accepts them all", async () => {
  const { assay, repository } = await scenario({ files: testedSum });
  repository.write({ ...fixedSum, "test/sum.test.js": fewerTests });

  const { exitCode, stdout } = await assay(...verify);
  const ids = stdout.match(/--accept \S+/g) ?? [];
  const accepted = await assay(...verify, "--details", ...ids.join(" ").split(" "));

  expect([exitCode, ids.length, accepted.exitCode]).toEqual([3, 1, 0]);
  expect(accepted.stdout).toMatch(/Accepted: .*git diff/s);
  expect(accepted.stderr).not.toContain("matches no finding");
});

test("an interrupt during a check exits 130", async () => {
  const started = join(scratchFolder(), "started");
  const hang = `require("fs").writeFileSync(${JSON.stringify(started)}, ""); setInterval(() => {}, 1000);`;
  const { repository } = await scenario({ files: { "hang.cjs": hang } });
  repository.write(fixedSum);
  const { child, ended } = launch(repository.root, [...verify, "--check", "node hang.cjs", "--json"]);
  await vi.waitUntil(() => existsSync(started), { timeout: 60_000 });

  child.kill("SIGINT");

  expect(await ended).toMatchObject({ exitCode: 130, json: { error: { code: "interrupted" } } });
});

test("a scan for secrets leaves no record in the process, where a long run would pile them up", async () => {
  const { repository } = await quickScenario();
  repository.write({ ...fixedSum, "key.js": `export const key = "ghp_${"a1B2".repeat(9)}";\n` });
  const report = 'process.on("exit",()=>console.error("Marks:",performance.getEntries().length))';
  const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(report)}`;

  const { json, stderr } = await launch(repository.root, [...verify, "--json"], { NODE_OPTIONS }).ended;

  expect(json.findings).toMatchObject([{ kind: "secret-added" }]);
  expect(stderr).toContain("Marks: 0\n");
});
