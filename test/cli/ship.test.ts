import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { assayIn, fix, launch, objective } from "../support/cli.ts";
import { githubMock } from "../support/github.ts";
import { testWith } from "../support/installed.ts";
import { say, write } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { quickScenario, quickSum } from "./quick.ts";

const withGh = testWith("gh", "--version");
const report = "sum(2, 3) gives -1, where anybody who has been to school would have expected it to give 5";
const proposing = (subject: string) => say(`It adds.\n\n<commit-subject>${subject}</commit-subject>`);
const quickly = ["--mutate", "off", "--challenge", "off"];

type Scene = Awaited<ReturnType<typeof quickScenario>>;

function hook({ repository }: Scene, name: string, script: string) {
  repository.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(repository.root, ".git/hooks", name), 0o755);
}

/** `origin` has the mock's address, and pushes go to a bare repository. */
async function withRemote({ repository: { git, root } }: Scene) {
  const github = await githubMock();
  const bare = scratchFolder();
  git("init", "-q", "--bare", bare);
  git("remote", "add", "origin", `${github.url}.git`);
  git("config", "remote.origin.pushurl", bare);
  git("push", "-q", "origin", "main");
  return {
    github,
    remote: (...args: string[]) => git("--git-dir", bare, ...args),
    publish: async (words: string[] = [], env = {}) =>
      (await launch(root, ["publish", "--json", ...words], { ...github.env, ...env }).ended).json,
  };
}

test("a change is reviewed from a folder, and committed under the Executor's subject or the Owner's", async () => {
  const scene = await quickScenario({
    files: { ...quickSum, "docs/a b.md": "Old\n" },
    agent: [fix, write("docs/a b.md", "New\nLines\n"), say("Finished."), proposing("fix: add in sum")],
  });
  const { repository, run, assay, model } = scene;
  repository.commit({}, "chore: set the style");
  const { stdout, stderr } = await run(report, ...quickly);
  expect(stdout).toContain("It adds.");
  expect(stdout + stderr + (await assay("log")).stdout).not.toContain("add in sum");
  expect(model.requests.agent).toHaveLength(4);
  expect(model.requests.agent[3]?.text).toMatch(/commit-subject.*- chore: set the style/s);

  const inDocs = (...words: string[]) => assayIn(join(repository.root, "docs"), "diff", ...words);
  expect((await inDocs("--stat")).stdout).toBe("+2 -1  docs/a b.md\n+1 -1  sum.js\n+3 -2  in 2 files\n");
  expect((await inDocs("a b.md", "--json")).json.files).toEqual([
    { path: "docs/a b.md", change: "modified" },
  ]);
  expect(await inDocs("sum.js")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("changes nothing in docs/sum.js"),
  });

  hook(scene, "commit-msg", 'cat "$1"; grep -q ^SUM- "$1"');
  expect((await assay("apply", "--commit")).stderr).toMatch(/fix: add in sum.*as they were.*with -m/s);
  expect((await assay("apply", "-m", " ")).stderr).toContain("cannot be empty");
  expect(repository.git("status", "--short")).toBe("");
  expect((await assay("apply", "-m", "SUM-1 Add", "-m", "- Why")).stdout).toContain(": SUM-1 Add");
  expect(repository.git("log", "-1", "--format=%B")).toBe("SUM-1 Add\n\n- Why");
});

withGh(
  "a run is one commit in one pull request, also after a follow-up, and no one else's commit is dropped",
  async () => {
    const scene = await quickScenario({
      agent: [
        ...[fix, say("Finished."), say("It adds.")],
        ...[write("NOTES.md", "It adds.\n"), say("Finished."), proposing("Make sum add, and say so")],
      ],
    });
    const { repository, run, assay } = scene;
    const { github, remote, publish } = await withRemote(scene);
    const { id } = (await run(objective, "--json", ...quickly)).json;
    const branch = `assay/pr/${id}`;
    const commits = () => remote("log", "--format=%an: %s", `main..${branch}`);
    repository.commit({ "later.txt": "" });
    repository.write({ "private.txt": "" });

    expect(await publish()).toEqual({ version: 1, url: `${github.url}/pull/1`, created: true });
    expect(commits()).toBe(`Test: ${objective}`);
    expect(github.pullRequests).toMatchObject([
      {
        title: objective,
        baseRefName: "main",
        isDraft: false,
        body: expect.stringMatching(/Verdict: pass.*C1.*sh check.sh/s),
      },
    ]);

    await assay("apply", "--commit");
    await assay("say", "Say so in the notes");
    expect(await publish()).toMatchObject({ error: { code: "nothing_verified" } });
    const { head } = (await assay("resume", "--json")).json;
    expect(await publish()).toMatchObject({ created: false });
    expect(commits()).toBe("Test: Make sum add, and say so");
    expect(remote("rev-parse", `${branch}^{tree}`)).toBe(repository.git("rev-parse", `${head}^{tree}`));
    expect(github.pullRequests).toMatchObject([
      { title: "Make sum add, and say so", body: expect.stringContaining("Say so in the notes") },
    ]);
    expect((await assay("apply", "--commit", "--json")).json.subject).toBe("Say so in the notes");

    Object.assign(github.pullRequests[0] ?? {}, { title: "A reviewer's title" });
    await publish(["-m", "Mine"]);
    const mine = remote("rev-parse", branch);
    await publish();
    expect([commits(), remote("rev-parse", branch)]).toEqual(["Test: Mine", mine]);
    expect(github.pullRequests).toMatchObject([{ title: "A reviewer's title" }]);

    const theirs = repository.git("commit-tree", "-p", mine, "-m", "Theirs", `${mine}^{tree}`);
    repository.git("push", "-q", "origin", `${theirs}:refs/heads/${branch}`);
    expect(await publish()).toMatchObject({ error: { code: "push_rejected" } });
    expect(remote("rev-parse", branch)).toBe(theirs);
  },
);

withGh("whatever keeps a run from being published is named, and nothing is pushed or opened", async () => {
  const scene = await quickScenario();
  const { repository, run, assay } = scene;
  repository.write({ "notes.txt": "Private\n" });
  const { id } = (await run(objective, "--json", ...quickly)).json;
  expect((await assay("publish")).stderr).toContain("has no remote");
  const { github, remote, publish } = await withRemote(scene);
  const refusal = (code: string, words: string) => ({
    error: { code, message: expect.stringContaining(words) },
  });
  const onlyGit = scratchFolder();
  symlinkSync(execaSync("which", ["git"]).stdout, join(onlyGit, "git"));

  expect(await publish([], { PATH: onlyGit })).toMatchObject(refusal("no_gh", "GitHub CLI"));
  expect(await publish(["--base", "next"])).toMatchObject(refusal("no_base_branch", "next"));
  expect(await publish()).toMatchObject(refusal("unpublished_base", "notes.txt"));
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  expect(await publish(["--alone", "-m", `Use ${token}`])).toMatchObject(
    refusal("secret_in_history", "message"),
  );
  hook(scene, "commit-msg", "echo No ticket; exit 1");
  expect(await publish(["--alone"])).toMatchObject(refusal("commit_refused", "No ticket"));
  hook(scene, "commit-msg", 'printf "\\nTicket: 1\\n" >> "$1"');
  hook(scene, "pre-commit", "git diff --cached --name-only; exit 1");
  expect(await publish(["--alone"])).toMatchObject(refusal("hook_refused", "failed:\nsum.js"));
  expect([remote("branch", "--format=%(refname:short)"), github.pullRequests]).toEqual(["main", []]);

  hook(scene, "pre-commit", "echo Tidied > sum.js; git add sum.js");
  expect(await publish(["--alone"])).toMatchObject({ created: true });
  expect(remote("log", "--name-only", "--format=%b", `main..assay/pr/${id}`)).toMatch(/^Ticket: 1\s+sum.js$/);
  expect(github.pullRequests).toMatchObject([
    { isDraft: true, body: expect.stringContaining("not checked") },
  ]);
});
