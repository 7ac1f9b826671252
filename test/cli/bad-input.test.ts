import { expect, test } from "vitest";
import { type assayIn, expectNoStack, objective } from "../support/cli.ts";
import { scratchFolder } from "../support/scratch.ts";
import { quickScenario } from "./quick.ts";

function expectRefusal(result: Awaited<ReturnType<typeof assayIn>>, causeAndNextStep: RegExp) {
  expect(result).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringMatching(causeAndNextStep) });
  expect(result.stderr.length).toBeLessThan(600);
  expectNoStack(result.stderr);
}

test("outside a repository, it says to make one", async () => {
  const { run } = await quickScenario();

  expectRefusal(await run(objective, "-C", scratchFolder()), /not in a git repository.*\n.*git init/);
});

test("a wrong key pauses the run and names the key", async () => {
  const { run } = await quickScenario({ agent: [{ status: 401, text: "Unauthorized" }] });

  const { exitCode, stdout, stderr } = await run(objective);

  expect(exitCode).toBe(4);
  expect(stdout).toMatch(/^Paused.*\n.*ASSAY_API_KEY/);
  expectNoStack(stdout + stderr);
});

test("a server that cannot be reached pauses the run and names the address", async () => {
  const { run, model } = await quickScenario();
  model.close();

  const { exitCode, json, stderr } = await run(objective, "--json");

  expect(exitCode).toBe(4);
  expect(json.reason.message).toContain(new URL(model.baseUrl).host);
  expectNoStack(stderr);
});
