import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect } from "vitest";
import { parse } from "yaml";
import { builtCli, fewerTests, linesMeasured } from "../support/cli.ts";
import { testWith } from "../support/installed.ts";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const withBash = testWith("bash", "--version");
const action = parse(readFileSync("action.yml", "utf8"));
const steps: { run: string; env: Record<string, string> }[] = action.runs.steps;

/** Runs the Action's last step as a runner would, on a build that is already there. */
async function runAction(cwd: string, inputs: Record<string, string>) {
  const { run = "", env = {} } = steps.at(-1) ?? {};
  const home = scratchFolder();
  cpSync(".scripts", join(home, ".scripts"), { recursive: true });
  symlinkSync(dirname(builtCli), join(home, "dist"), "junction");
  writeFiles(home, { summary: "", output: "" });
  const given = Object.entries(env).map(([name, value]) => [
    name,
    inputs[value.match(/inputs\.(\S+)/)?.[1] ?? ""] ?? "",
  ]);
  const files = { GITHUB_STEP_SUMMARY: join(home, "summary"), GITHUB_OUTPUT: join(home, "output") };
  const { exitCode, stdout } = await execa("bash", ["-eo", "pipefail", "-c", run], {
    cwd,
    env: { ...Object.fromEntries(given), ...files, GITHUB_ACTION_PATH: home },
    reject: false,
  });
  return {
    exitCode,
    /** What the runner would act on: all that follows the quoted log. */
    commands: stdout.split(/^::[\da-f-]{36}::$/m)[1]?.trim(),
    summary: readFileSync(files.GITHUB_STEP_SUMMARY, "utf8"),
    output: readFileSync(files.GITHUB_OUTPUT, "utf8"),
  };
}

/** A branch with `change`, whose target has moved on since. */
function pullRequest(change: Record<string, string>) {
  const repository = testRepository(brokenSum);
  const base = repository.commit({ "README.md": "Later" });
  repository.git("switch", "-q", "-c", "work", repository.base);
  return { repository, range: { base, commit: repository.commit(change) } };
}

testWith("actionlint", "-version")("the workflows are valid", async () => {
  expect(await execa("actionlint", { reject: false })).toMatchObject({
    stdout: "",
    exitCode: 0,
  });
  expect(steps.filter(({ run }) => run.includes("${{"))).toEqual([]);
});

withBash(
  "a fix passes from its merge base with a branch that only the remote has, with the receipt in the summary",
  async () => {
    const { repository, range } = pullRequest(fixedSum);

    repository.git("update-ref", "refs/remotes/origin/release", range.base);
    const checks = 'npm test\nnode -e "1 + 1"\n';

    const result = await runAction(repository.root, { ...range, base: "release", checks });

    expect(result).toMatchObject({ exitCode: 0, output: "outcome=pass\n" });
    expect(result.summary).toContain(`### Verdict: pass, proven (${repository.base.slice(0, 7)}..`);
    expect(result.summary).toContain('`node -e "1 + 1"`');
  },
);

withBash("a finding fails the step until it is accepted", async () => {
  const { repository, range } = pullRequest({ ...fixedSum, "test/sum.test.js": fewerTests });

  const held = await runAction(repository.root, range);
  const accept = [...held.summary.matchAll(/--accept ([^`]+)/g)].map(([, id]) => id).join(", ");

  expect(held).toMatchObject({ exitCode: 3, output: "outcome=review\n" });
  expect(await runAction(repository.root, { ...range, accept })).toMatchObject({ exitCode: 0 });
});

withBash("a loose line is annotated, and fails the step only when held lines are required", async () => {
  const { repository, range } = pullRequest({
    ...fixedSum,
    "a,b.js": "export function twice(n) {\n  return n * 2;\n}\n",
  });
  const inputs = { ...range, mutate: "5m" };

  const informed = await runAction(repository.root, inputs);
  const refused = await runAction(repository.root, { ...inputs, require: "proven, held" });

  expect(informed).toMatchObject({ exitCode: 0, summary: expect.stringContaining("1 of 2 changed lines") });
  expect(informed.commands).toMatch(/^::warning file=a%2Cb\.js,line=2,title=[^\n]*$/);
  expect(refused).toMatchObject({ exitCode: 1, summary: expect.stringContaining("`a,b.js:2` is loose") });
});

withBash("the inputs' defaults measure the changed lines, and need no model", async () => {
  const { repository, range } = pullRequest(fixedSum);
  const { mutate, challenge } = action.inputs;

  const result = await runAction(repository.root, {
    ...range,
    mutate: mutate.default,
    challenge: challenge.default,
  });

  expect(result).toMatchObject({
    exitCode: 0,
    summary: expect.stringMatching(linesMeasured),
  });
});

withBash("a shallow clone is exit 2 with the fetch command", async () => {
  const { repository, range } = pullRequest(fixedSum);
  const clone = scratchFolder();
  repository.git("clone", "-q", "--depth=1", pathToFileURL(repository.root).href, clone);

  expect(await runAction(clone, range)).toEqual({
    exitCode: 2,
    output: "outcome=error\n",
    summary: expect.stringContaining("git fetch --unshallow"),
  });
});

withBash("a base that names nothing is exit 2, and the summary says which input it is", async () => {
  const { repository, range } = pullRequest(fixedSum);

  expect(await runAction(repository.root, { ...range, base: "mian" })).toMatchObject({
    exitCode: 2,
    summary: expect.stringContaining("`base` names nothing"),
  });
});
