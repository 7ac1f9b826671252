import { execa } from "execa";
import { expect, test } from "vitest";
import { type assayIn, expectNoStack, objective, scenario } from "../support/cli.ts";
import { say, write } from "../support/model-server.ts";
import { brokenSum } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";

function expectRefusal(result: Awaited<ReturnType<typeof assayIn>>, causeAndNextStep: RegExp) {
  expect(result).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringMatching(causeAndNextStep) });
  expect(result.stderr.length).toBeLessThan(600);
  expectNoStack(result.stderr);
}

test("outside a repository, it says to make one", async () => {
  const { run } = await scenario();

  expectRefusal(await run(objective, "-C", scratchFolder()), /not in a git repository.*\n.*git init/);
});

test("in a repository with no commit, it says to make one", async () => {
  const { run } = await scenario();
  const folder = scratchFolder();
  await execa("git", ["init"], { cwd: folder });

  expectRefusal(await run(objective, "-C", folder), /no commit.*\n.*git commit/);
});

test("with no model, it names the flag", async () => {
  const { assay } = await scenario();

  expectRefusal(await assay("run", objective, "--sandbox", "off"), /model[\s\S]*--model/);
});

test.for([
  ["a blank objective", ["  "], /objective/i],
  ["no objective", [], /objective/i],
  ["an objective beside a plan", [objective, "--plan", "plan.md"], /not both/],
  ["a plan that is missing", ["--plan", "plan.md"], /plan\.md/],
  ["a budget that is no number", [objective, "--tokens", "plenty"], /plenty/],
] as const)("%s is refused, and nothing starts", async ([, words, message]) => {
  const { run, status, model } = await scenario();

  expectRefusal(await run(...words), message);
  expect(await status()).toMatchObject({ id: null });
  expect(model.requests.agent).toEqual([]);
});

test("a broken config is refused by name", async () => {
  const { run } = await scenario({ files: { ...brokenSum, ".assay/config.yaml": "checks: [unclosed\n" } });

  expectRefusal(await run(objective), /config\.yaml/);
});

test("a wrong key pauses the run and names the key", async () => {
  const { run } = await scenario({ agent: [{ status: 401, text: "Unauthorized" }] });

  const { exitCode, stdout, stderr } = await run(objective);

  expect(exitCode).toBe(4);
  expect(stdout).toMatch(/^Paused.*\n.*ASSAY_API_KEY/);
  expectNoStack(stdout + stderr);
});

test("a server that cannot be reached pauses the run and names the address", async () => {
  const { run, model } = await scenario();
  model.close();

  const { exitCode, json, stderr } = await run(objective, "--json");

  expect(exitCode).toBe(4);
  expect(json.reason.message).toContain(new URL(model.baseUrl).host);
  expectNoStack(stderr);
});

test("a check that the change makes hang is ended, and fails", async () => {
  const { run } = await scenario({
    files: {
      ".assay/config.yaml": "checks:\n  starts: { run: node main.js, timeout: 3s }\n",
      "main.js": "",
    },
    agent: [write("main.js", "setInterval(() => {}, 1000);\n"), say("Done.")],
  });

  const { exitCode, stdout, stderr } = await run(objective);

  expect(exitCode).toBe(4);
  expect(stdout).toContain("`node main.js`: fail. `node main.js` timed out after 3 s");
  expectNoStack(stdout + stderr);
});

test.for(["resume", "pause", "diff", "apply", "approve"])(
  "%s with no run says how to start one",
  async (command) => {
    const { assay } = await scenario();

    expectRefusal(await assay(command), /no run/i);
  },
);
