import { join } from "node:path";
import { expect, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { brokenSum, testRepository } from "../support/repository.ts";

const checked = (command: string, tie = "check: c", more = "") =>
  `---\nchecks:\n  c: ${JSON.stringify(command)}\n${more}---\n# Sum\n## Acceptance criteria\n- It adds (${tie})\n`;

async function review(text: string, files: Record<string, string> = brokenSum) {
  const { root, write } = testRepository(files);
  write({ "plan.md": text });
  return (await openProject(root)).plans.review(join(root, "plan.md"), { sandbox: "off" });
}

test.each([
  ["a red test", checked("node --test"), "red", []],
  ["a test file that the work will create", checked("node --test test/new.test.js"), "red", []],
  ["a script that the work will create", checked("./scripts/new.sh"), "red", []],
  ["a script for a shell that the work will create", checked("bash new.sh"), "red", []],
  [
    "a module that the work will create",
    `${checked("python3 -m report")}\n## How\nAdd report.py.\n`,
    "red",
    [],
  ],
  [
    "a folder that the work will create",
    checked("x").replace('"x"', "{ run: node -v, cwd: new }"),
    "red",
    [],
  ],
  ["CRLF and a byte-order mark", `\ufeff${checked("node --test").replaceAll("\n", "\r\n")}`, "red", []],
  ["a check that is already green", checked("node -v"), "green", ["already_green:7"]],
  ["a preserved check that is green", checked("node -v", "preserves: c"), "green", []],
  ["a preserved check that is red", checked("node --test", "preserves: c"), "red", ["already_red:7"]],
  ["requests that wait", checked("node -v", "check: c", "env: [HOME]\n"), "not_run", ["requests:null"]],
  [
    "what only the Owner can decide",
    `${checked("node --test")}- It is tidy\n## Human checks\n- It reads well\n## Open questions\n- Floats?\n- None.\n`,
    "red",
    ["no_check:8", "human_check:10", "open_question:12"],
  ],
])("a plan is accepted with %s", async (_, text, state, remarks) => {
  const { findings, baseline } = await review(text);
  expect(findings.filter(({ layer }) => layer !== "human")).toEqual([]);
  expect(findings.map(({ kind, line }) => `${kind}:${line}`)).toEqual(remarks);
  expect(baseline).toMatchObject([{ check: "test" }, { check: "c", state }]);
});

test.each([
  ["no text", "\n", "empty_objective", 1],
  ["no criteria", "# Sum\n\nMake it better.\n\n## Acceptance criteria\n", "no_criteria", 1],
  ["a check that does not exist", checked("node -v", "check: nope"), "bad_plan", 7],
  ["a misspelt key", "---\nchekcs:\n  c: node -v\n---\n- [ ] It adds\n", "bad_plan", 2],
  ["front matter that never closes", "---\nchecks:\n  c: node -v\n- [ ] It adds\n", "bad_plan", 1],
  ["a program that is missing", checked("no-such-program test/new.js"), "cannot_run", 3],
  ["a module that is not installed", checked("python3 -m no_such_runner"), "cannot_run", 3],
  ["a file that cannot be executed", checked("./plain.sh"), "cannot_run", 3],
  ["a command that no shell can parse", checked("node -e 'x"), "cannot_run", 3],
  ["a setup that fails", checked("npm test", "check: c", "setup: [exit 3]\n"), "cannot_run", 3],
])("a plan is rejected for %s", async (_, text, kind, line) => {
  const { findings } = await review(text, { "plain.sh": "exit 0\n" });
  expect(findings.filter(({ layer }) => layer === "code")).toMatchObject([{ kind, file: "plan.md", line }]);
});
