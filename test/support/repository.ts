import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder, writeFiles } from "./scratch.ts";

type Files = Parameters<typeof writeFiles>[1];

const settings = `[user]
\tname = Test
\temail = test@example.com
[commit]
\tgpgsign = false
[maintenance]
\tauto = false
`;

/** A real git repository with `files` as its first commit. */
export function testRepository(files: Files, root = scratchFolder()) {
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: root, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 }).trimEnd();
  const write = (changes: Files) => writeFiles(root, changes);
  const commit = (changes: Files, message = "Change") => {
    write(changes);
    git("add", "-A");
    git("commit", "-q", "--allow-empty", "-m", message);
    return git("rev-parse", "HEAD");
  };
  git("init", "-q", "-b", "main");
  appendFileSync(join(root, ".git/config"), settings);
  const base = commit(files, "Start");
  return { root, base, git, write, commit, read: (path: string) => readFileSync(join(root, path), "utf8") };
}

/** A project with no dependencies, whose `sum` subtracts: one test is red and one is green. */
export const brokenSum = {
  "package.json": JSON.stringify({ name: "sum", type: "module", scripts: { test: "node --test" } }),
  "sum.js": "export const sum = (a, b) => a - b;\n",
  "test/sum.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { sum } from "../sum.js";

test("adds two numbers", () => assert.equal(sum(2, 3), 5));
test("leaves a number alone when adding zero", () => assert.equal(sum(4, 0), 4));
`,
};

export const fixedSum = { "sum.js": "export const sum = (a, b) => a + b;\n" };
