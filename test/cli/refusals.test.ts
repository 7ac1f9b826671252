import { execa } from "execa";
import { afterEach, expect, test } from "vitest";
import { runProgram } from "../../src/cli/program.ts";
import { failureResult } from "../../src/cli/result.ts";
import { paint } from "../../src/cli/terminal.ts";
import { expectNoStack, objective } from "../support/cli.ts";
import { scratchFolder } from "../support/scratch.ts";
import { quickScenario, quickSum } from "./quick.ts";

// The commands run in this process, and expect it to end with them.
afterEach(() => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(signal);
});

async function expectRefusal(folder: string, words: readonly string[], causeAndNextStep: RegExp) {
  const { exitCode, lines, remarks = [] } = await runProgram(["-C", folder, ...words]).catch(failureResult);
  const text = paint(remarks, {});
  expect({ exitCode, lines, text }).toEqual({ exitCode: 2, text: expect.stringMatching(causeAndNextStep) });
  expect(text.length).toBeLessThan(600);
  expectNoStack(text);
}

async function expectNoRun(words: readonly string[], message: RegExp, files = {}) {
  const { repository, model, modelFlags } = await quickScenario({ files: { ...quickSum, ...files } });

  await expectRefusal(repository.root, [...modelFlags, "run", ...words], message);

  expect((await runProgram(["-C", repository.root, "status"])).document).toMatchObject({
    id: null,
    status: null,
  });
  expect(repository.git("branch", "--list", "assay/*")).toBe("");
  expect(Object.values(model.requests).flat()).toEqual([]);
}

test.for([
  ["a blank objective", ["  "], /objective/i],
  ["no objective", [], /objective/i],
  ["an objective beside a plan", [objective, "--plan", "plan.md"], /not both/],
  ["a plan that is missing", ["--plan", "plan.md"], /plan\.md/],
] as const)("%s is refused, and nothing starts", ([, words, message]) => expectNoRun(words, message));

test.each([
  ["--tokens=plenty", /plenty/],
  ["--tokens=0", /0/],
  ["--tokens=-5", /-5/],
  ["--tokens=", /token/],
  ["--requests=1.5", /1\.5/],
  ["--cost 5", /no price for openai-compatible\/scripted/],
  [
    "--cost 5 --model openai-compatible/gpt-4o --judge-model openai-compatible/mine",
    /no price for openai-compatible\/mine/,
  ],
  ["--cost 1,50", /"1,50" is not a cost/],
  ["--cost 0", /"0" is not a cost/],
  ["--effort hard", /Choose low, medium, high/],
  ["--approve-commands --executor opencode", /runs its commands itself.*--executor builtin/s],
  ["--executor claude", /claude cannot speak to openai-compatible\/scripted.*anthropic/s],
])("%s is refused, and nothing starts", (flags, message) =>
  expectNoRun([objective, ...flags.split(" ")], message),
);

test("a broken config is refused by name", () =>
  expectNoRun([objective], /config\.yaml/, { ".assay/config.yaml": "checks: [unclosed\n" }));

test("instructions past the limit are refused", () =>
  expectNoRun([objective], /256 KB/, { "AGENTS.md": "x".repeat(300_000) }));

test("in a repository with no commit, it says to make one", async () => {
  const { modelFlags } = await quickScenario();
  const folder = scratchFolder();
  await execa("git", ["init"], { cwd: folder });

  await expectRefusal(folder, [...modelFlags, "run", objective], /no commit.*\n.*git commit/);
});

test("with no model, it names the flag", async () => {
  const { repository } = await quickScenario();

  await expectRefusal(repository.root, ["run", objective, "--sandbox", "off"], /model[\s\S]*--model/);
});

test.for(["resume", "pause", "diff", "apply", "approve"])(
  "%s with no run says how to start one",
  async (command) => {
    const { repository } = await quickScenario();

    await expectRefusal(repository.root, [command], /no run/i);
  },
);
