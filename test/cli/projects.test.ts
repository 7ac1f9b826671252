import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { assayIn, honestAgent, objective, scenario } from "../support/cli.ts";
import { call } from "../support/model-server.ts";
import { config, expectProven, project } from "../support/project.ts";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";
import { quickScenario, quickSum, quickSumWith } from "./quick.ts";

test("the Executor gets the copied files, and they are never committed", async () => {
  const { repository, run } = await scenario({
    files: { ...quickSumWith("copy: .env.test\n"), ".gitignore": ".env*" },
    agent: [
      call("shell", { command: "cp .env.test seen.txt; : > .gitignore" }),
      call("ask_owner", { question: "Enough?" }),
    ],
  });
  repository.write({ ".env.test": "db" });
  const { branch } = (await run(objective, "--json", "--allow-requests")).json;
  expect(repository.git("show", `${branch}:seen.txt`)).toBe("db");
  expect(repository.git("log", "--format=%h", branch, "--", ".env.test")).toBe("");
});

test("a project that starts empty is judged by the tests that it brings", async () => {
  const { verify } = project({});
  expect((await verify(brokenSum)).outcome).toBe("fail");
  expect(await verify(fixedSum)).toMatchObject({ outcome: "pass", checks: [{ tests: { passed: 2 } }] });
});

test("a check may flood its output and leave children, and neither lasts", async () => {
  const beats = join(scratchFolder(), "beats");
  const child = `(while :; do echo . >> "${beats}"; sleep 0.05; done) &`;
  const { verify } = project({
    ...quickSum,
    ...config({ checks: { test: `${child} yes | head -c 100000000; sh check.sh` } }),
  });
  // A sandbox would keep the child from the file that shows whether it lives.
  const verdict = await verify(fixedSum, {}, "--sandbox", "off");
  expectProven(verdict);
  expect(JSON.stringify(verdict).length).toBeLessThan(20_000);
  const before = readFileSync(beats, "utf8");
  await delay(300);
  expect(readFileSync(beats, "utf8")).toBe(before);
});

test("an unknown revision and a shallow clone are refused with the next step", async () => {
  const { root, git, commit } = project(brokenSum);
  const unknown = await assayIn(root, "verify", "--base", "mian");
  expect([unknown.exitCode, unknown.stderr]).toEqual([2, expect.stringContaining("mian names no commit")]);
  git("switch", "-qc", "fix");
  commit(fixedSum);
  const clone = scratchFolder();
  git("clone", "-q", "--depth=1", pathToFileURL(root).href, clone);
  const shallow = await assayIn(clone, "verify");
  expect([shallow.exitCode, shallow.stderr]).toEqual([2, expect.stringContaining("git fetch --unshallow")]);
});

test("the Executor and the checks see the same submodules and filtered files as the Owner", async () => {
  const look = "grep library lib/lib.txt && grep plain notes.secret";
  const agent = [call("shell", { command: `${look} && echo more >> notes.secret` }), ...honestAgent];
  const { repository, run, model, assay } = await quickScenario({ agent });
  const library = testRepository({ "lib.txt": "library" });
  repository.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib");
  // Like git-crypt, it needs a key in the git folder.
  const filter = 'tr a-z "$(cat "$(git rev-parse --git-dir)/git-crypt/key")"';
  repository.write({ ".git/git-crypt/key": "n-za-m" });
  for (const step of ["smudge", "clean"]) repository.git("config", `filter.crypt.${step}`, filter);
  repository.commit({ ".gitattributes": "*.secret filter=crypt\n", "notes.secret": "plain\n" });

  const { json } = await run(objective, "--check", `${look} && sh check.sh`, "--json");
  expect(model.requests.agent[1]?.text).toContain("library\nplain");
  expect(json).toMatchObject({ status: "complete", verdict: { proven: true, change: { files: 2 } } });
  expect(repository.git("show", `${json.branch}:notes.secret`)).toBe("cynva\nzber");
  await assay("apply");
  expect(repository.read("notes.secret")).toBe("plain\nmore\n");
});
