import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { countText } from "../../src/model/tokens.ts";
import type { Diagnosis, SetupEntry } from "../../src/protocol/doctor.ts";
import { launch, objective, type scenario } from "../support/cli.ts";
import { say } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { quickScenario, quickSum } from "./quick.ts";

async function doctorIn(folder: string, words: string[], env: Record<string, string> = {}) {
  const { exitCode, json } = await launch(folder, ["doctor", "--json", ...words], env).ended;
  const parts: Record<string, Diagnosis> = Object.fromEntries(
    json.diagnoses.map((diagnosis: Diagnosis) => [diagnosis.name, diagnosis]),
  );
  return { exitCode, parts, overhead: json.overhead };
}

async function surgery(options: Parameters<typeof scenario>[0] = {}) {
  const scene = await quickScenario({ agent: [say("OK")], ...options });
  const env = only("git", "sh");
  const doctor = (...words: string[]) =>
    doctorIn(scene.repository.root, [...scene.modelFlags, ...words], env);
  return { ...scene, doctor };
}

/** A PATH with no other programs, so that doctor starts no browser and no gh. */
function only(...programs: string[]) {
  const folder = scratchFolder();
  for (const name of programs)
    symlinkSync(execFileSync("which", [name], { encoding: "utf8" }).trim(), join(folder, name));
  return { PATH: folder };
}

test("a sound set-up exits 0, at the cost of one tiny request, which is recorded, and its overhead is kept until the instructions or the model change", async () => {
  const { doctor, model, assay, repository } = await surgery();

  const { exitCode, parts, overhead } = await doctor();

  expect(exitCode).toBe(0);
  for (const name of ["git", "node", "repository", "config", "check test", "model", "agent"]) {
    expect(parts[name]).toMatchObject({ state: "ok" });
  }
  expect(overhead.tokens).toBeGreaterThan(500);
  expect(model.requests.agent).toMatchObject([{ max_tokens: 16 }]);
  expect((await assay("usage", "--json")).json).toMatchObject({ requests: 1, inputTokens: 100 });
  expect(repository.git("status", "--porcelain")).toBe("");

  expect((await doctor()).overhead).toEqual(overhead);
  expect((await doctor("--model", "openai-compatible/other")).overhead.measuredAt).not.toBe(
    overhead.measuredAt,
  );
  const rules = "Prefer small functions with plain names. ".repeat(100);
  repository.write({ "AGENTS.md": rules });
  const growth = (await doctor()).overhead.tokens - overhead.tokens;
  expect(Math.abs(growth - (await countText(rules)))).toBeLessThan(20);
});

test("each broken part gives its cause, and the rest is still tested", async () => {
  const { assay, modelFlags } = await surgery({
    files: { ...quickSum, ".assay/config.yaml": "cheks:\n  test: npm test\n" },
    agent: [{ status: 401, text: "Bad key" }],
  });

  const { exitCode, stdout } = await assay(...modelFlags, "doctor");

  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/broken +config: .*config\.yaml[\s\S]*broken +model: .*ASSAY_API_KEY/);
  expect(stdout).toMatch(/^ok +git: \d/m);
});

test("a check whose program is missing and an unknown agent are broken", async () => {
  const { doctor } = await surgery({
    files: { ".assay/config.yaml": "checks:\n  unit: no-such-tool run\n" },
  });

  const { exitCode, parts } = await doctor("--executor", "nobody");

  expect(exitCode).toBe(1);
  expect(parts["check unit"]).toMatchObject({ state: "broken", message: expect.stringContaining("PATH") });
  expect(parts.agent).toMatchObject({ state: "broken", message: expect.stringContaining("nobody") });
});

test.runIf(process.platform === "linux")(
  "outside a repository, optional things are notes, and a missing sandbox is broken unless it is off",
  async () => {
    const { exitCode, parts } = await doctorIn(scratchFolder(), ["--sandbox", "off"], only("git"));

    expect(exitCode).toBe(0);
    for (const name of ["repository", "sandbox", "browser", "gh", "model"]) {
      expect(parts[name]).toMatchObject({ state: "note", fix: expect.any(String) });
    }
    expect(await doctorIn(scratchFolder(), [], only("git"))).toMatchObject({
      exitCode: 1,
      parts: { sandbox: { state: "broken" } },
    });
  },
);

test("without git, doctor says so", async () => {
  expect(await doctorIn(scratchFolder(), [], { PATH: scratchFolder() })).toMatchObject({
    exitCode: 1,
    parts: { git: { state: "broken" }, node: { state: "ok" } },
  });
});

test("the set-up log holds tools once, changes of configuration and work-arounds, and no key", async () => {
  const { assay, run, modelFlags, repository } = await quickScenario();
  const key = "made-up-key-for-this-test";
  await run(objective, "--requests", "1");
  await doctorIn(repository.root, modelFlags, { ...only("git", "sh"), ASSAY_API_KEY: key });
  await doctorIn(repository.root, [...modelFlags, "--model", "openai-compatible/other"], only("git", "sh"));

  const entries: SetupEntry[] = (await assay("doctor", "--log", "--json")).json.entries;

  const values = (name: string) => entries.filter((entry) => entry.name === name).map(({ value }) => value);
  expect(values("git")).toEqual([expect.stringMatching(/^\d+\.\d+/)]);
  expect(values("model")).toEqual(["openai-compatible/scripted", "openai-compatible/other"]);
  expect((await assay("doctor", "--log")).stdout).toMatch(/workaround +sandbox: Run \w+ went without/);
  expect(readFileSync(join(repository.root, ".git/assay/setup.jsonl"), "utf8")).not.toContain(key);
});
