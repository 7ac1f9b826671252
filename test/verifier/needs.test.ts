import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openSandbox } from "../../src/platform/sandbox/open.ts";
import { runBaseline } from "../../src/verifier/verify.ts";
import { story } from "../objective/story.ts";
import { decoyHome, decoyServer, sandboxTestWith } from "../support/sandbox.ts";
import { scenario } from "./scenario.ts";

const settings = `import { existsSync, readFileSync } from "node:fs";
const lines = existsSync(".env") ? readFileSync(".env", "utf8").trim().split("\\n") : [];
export const settings = { ...Object.fromEntries(lines.map((line) => line.split("="))), ...process.env };
export const region = settings.SHOP_REGION?.toUpperCase();
export const sum = (a, b) => a - b;`;
const note = { "README.md": "A note" };
const dotenv = { ".env": "SHOP_REGION=north-7\nSHOP_TOKEN=hunter2hunter2\n" };
const regional = 'assert.equal(region, "NORTH-7")';
const unfixed = "assert.equal(sum(2, 3), 5)";
const copyDotenv = [{ kind: "copy", subject: ".env" }];

function testFile(...bodies: string[]): string {
  return [
    'import assert from "node:assert"; import fs from "node:fs"; import { test } from "node:test";',
    'import { region, sum } from "../settings.js";',
    ...["assert.ok(sum)", ...bodies].map((body, index) => `test("t${index}", async () => { ${body}; });`),
  ].join("\n");
}

/** Its settings are loaded without a word, as dotenv does. */
async function shop(bodies: string[], ignored: Record<string, string>, terms = {}) {
  const files = {
    "package.json": '{ "type": "module" }',
    ".gitignore": ".env*\ndata/\ndist/\n",
    "settings.js": settings,
    "test/shop.test.js": testFile(...bodies),
  };
  const project = await scenario(files, { check: { origin: "detected" }, ...terms });
  project.write(ignored);
  return project;
}

test("a test that silently needs .env is inconclusive, and only that file is named", async () => {
  const project = await shop([regional], { ...dotenv, ".env.production": "SHOP_REGION=south\n" });

  expect(await runBaseline(project.bench, project.base)).toEqual(copyDotenv);
  const verdict = await project.verify(note);

  expect(verdict).toMatchObject({ outcome: "inconclusive", findings: [], checks: [{ needs: copyDotenv }] });
  expect(verdict.checks[0]?.summary).toContain("`copy: [.env]`");
  expect(JSON.stringify(verdict) + project.inCheckout(".env")).not.toMatch(/hunter2|north-7/);
  expect((await project.verify({ "b.md": "" }, { declined: ["copy .env"] })).outcome).toBe("fail");
});

test.each([
  ["an unfixed test beside some .env", [unfixed], dotenv, "perhaps because it runs without the ignored .env"],
  ["an unfixed test beside one that needs .env", [unfixed, regional], dotenv, "in part because"],
  ["an unfixed test that never says the same", ["assert.fail(crypto.randomUUID())"], dotenv, undefined],
  ["an unfixed test with nothing ignored", [unfixed], {}, "nothing points to Assay's environment"],
])("%s still fails", async (_, bodies, ignored, gap) => {
  const verdict = await (await shop(bodies, ignored)).verify(note);

  expect(verdict.outcome).toBe("fail");
  expect(verdict.gaps.filter((text) => text.includes("on the base too"))).toEqual(
    gap ? [expect.stringContaining(gap)] : [],
  );
});

test("a regression fails whatever else lacks a file", async () => {
  const project = await shop([regional, "assert.equal(sum(2, 0), 2)"], dotenv);

  expect((await project.verify({ "settings.js": settings.replace("a - b", "b") })).outcome).toBe("fail");
});

test("a variable that the Owner has and the check does not is named", async () => {
  vi.stubEnv("SHOP_REGION", "north-7");
  onTestFinished(() => void vi.unstubAllEnvs());

  const { checks } = await (await shop([regional], {})).verify(note);

  expect(checks).toMatchObject([
    { outcome: "inconclusive", needs: [{ kind: "env", subject: "SHOP_REGION" }] },
  ]);
});

test("an ignored file is to be copied, but one that was built is to be built", async () => {
  const ignored = { "data/prices.csv": "1,2", "dist/shop.js": "" };
  const project = await shop(
    Object.keys(ignored).map((path) => `fs.readFileSync("${path}")`),
    ignored,
  );

  expect((await project.verify(note)).checks[0]?.needs).toEqual([
    { kind: "copy", subject: "data/prices.csv" },
    { kind: "build", subject: "dist/shop.js" },
  ]);
});

sandboxTestWith()("a service and a folder that the sandbox keeps from a test are named", async () => {
  const rates = join(decoyHome({ "datasets/rates.csv": "1" }), "datasets/rates.csv");
  const port = (await decoyServer()).address.split(":")[1];
  const connects = `await new Promise((ok, no) => process.getBuiltinModule("net").connect(${port}, "127.0.0.1", ok).on("error", no).unref())`;
  const project = await shop([connects, `fs.readFileSync("${rates}")`], {});
  const shell = await openSandbox(project.bench.repository, { reach: [], user: "verifier" });
  onTestFinished(shell.close);

  expect((await project.verify(note, { shell })).checks[0]?.needs).toEqual([
    { kind: "reach", subject: `localhost:${port}` },
    { kind: "read", subject: rates },
  ]);
});

test("a run asks in mid-turn, and an approval gives its checks the file", () => {
  const run = story().send({ type: "needs_found", needs: copyDotenv });
  expect(run.effects).toContainEqual({ type: "abort" });
  run.endTurn({ kind: "aborted" });
  expect(run.run).toMatchObject({ status: "blocked", reason: { code: "base_needs" } });

  run.command("approve").resume();

  expect(run.run.contract.copy).toEqual([".env"]);
  expect(run.doing).toBe("work");
});

test("a run asks after a verdict that came first, and not again once the Owner has declined", () => {
  const checks = [{ id: "test", outcome: "inconclusive", summary: "", failures: [], needs: copyDotenv }];
  const run = story().reply().checks("inconclusive", { checks });
  expect(run.run.reason?.code).toBe("base_needs");

  run.command("reject", { why: "Do without." }).resume().send({ type: "needs_found", needs: copyDotenv });

  expect(run.run).toMatchObject({
    status: "active",
    owner: { declined: ["copy .env"] },
    contract: { copy: [] },
  });
});

test("a stand-in keeps no key that may itself be a secret", async () => {
  const ignored = {
    ".env": 'SHOP_REGION=north-7\nSIGNING="bWFkZS11cA\nc2Vjb25kTGluZQ=="\n',
    "users.local": JSON.stringify({ apiKeys: { tok_9f8e7d6c5b4a: 1, "ann@shop.example": 1 } }),
  };
  const show =
    'assert.fail([".env", "users.local"].map((f) => fs.existsSync(f) && fs.readFileSync(f)).join())';
  const project = await shop([show], { ...ignored, ".git/info/exclude": "users.local" });

  await project.verify(note);

  const logs = join(project.bench.repository.stateDir, "logs");
  const logged = readdirSync(logs).map((name) => readFileSync(join(logs, name), "utf8"));
  expect(logged.join()).toMatch(/SHOP_REGION=stand-in[\s\S]*apiKeys/);
  expect(logged.join()).not.toMatch(/c2Vjb25k|9f8e7d|ann@/);
});
