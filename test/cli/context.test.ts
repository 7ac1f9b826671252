import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRepository } from "../../src/platform/repository.ts";
import { fix, objective } from "../support/cli.ts";
import { call, say, write } from "../support/model-server.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { quickScenario, quickSum } from "./quick.ts";

test("in a sparse worktree the Executor gets CLAUDE.md, a map and a folder's file, and the verdict reuses run_checks", async () => {
  const tally = join(scratchFolder(), "tally");
  const runChecks = call("run_checks", {});
  const { run, model, repository } = await quickScenario({
    files: {
      ...quickSum,
      "check.sh": `echo "$1 $(cat sum.js)" >> "${tally}"; grep -F 'a + b' sum.js || { echo Subtracts; exit 1; }`,
      ".assay/config.yaml":
        "checks:\n  test: sh check.sh open\n  private: { run: sh check.sh shut, hidden: accept }\n",
      "CLAUDE.md": "@docs/style.md\n@~/own.md\n",
      "docs/style.md": "Use tabs.",
      "notes/CLAUDE.md": "Date each note.",
    },
    agent: [runChecks, write("notes/a.txt", "Adds"), fix, runChecks, say("Finished."), say("sum now adds.")],
  });
  writeFiles(join((await openRepository(repository.root)).stateDir, "hidden", "accept"), { a: "" });

  const { exitCode, stderr } = await run(objective, "--input", "sum.js");

  expect(exitCode, stderr).toBe(0);
  expect(stderr).toContain("CLAUDE.md imports ~/own.md, which is outside the repository");
  const requests = model.requests.agent;
  const [, failing, noted, , passing] = requests.map(({ messages }) => messages.at(-1)?.content);
  expect(requests[0]?.text).toMatch(/Use tabs.*is sparse.*\n\.\/: sum.js\nThe latest commits:\n- Start/s);
  expect(requests[0]?.text).not.toContain("Date each note");
  expect(failing).toMatch(/^Check test .* failed.*Subtracts/s);
  expect(noted).toContain("Date each note.");
  expect(passing).toMatch(/^test \(pass\)/);
  expect(requests[4]?.text).not.toMatch(/private|shut/);
  const onFix = readFileSync(tally, "utf8").match(/^\w+(?=.*a \+ b)/gm);
  expect(onFix).toEqual(["open", "shut"]);
  for (const [index, { messages }] of requests.slice(0, 4).entries())
    expect(requests[index + 1]?.messages.slice(0, messages.length)).toEqual(messages);
});
