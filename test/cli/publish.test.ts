import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { locate } from "../../src/publishing/remote.ts";
import { finish, milestoneScene, packet } from "../milestone/scene.ts";
import { launch } from "../support/cli.ts";
import { githubMock } from "../support/github.ts";
import { testWith } from "../support/installed.ts";
import { call, type Step, say } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";

const withGh = testWith("gh", "--version");

/** The milestone has run, and `origin` fetches from the mock's address but pushes to a bare repository. */
async function published(steps: Record<string, Step[]>, judge?: Step[]) {
  const scene = await milestoneScene(
    Object.keys(steps).map((id) => packet(id)),
    steps,
    judge,
  );
  const github = await githubMock();
  const { git, root } = scene.owner;
  const bare = scratchFolder();
  git("init", "-q", "--bare", bare);
  git("remote", "add", "origin", `${github.url}.git`);
  git("config", "remote.origin.pushurl", bare);
  git("push", "-q", "origin", "main");
  const { branch } = await scene.run();
  const publish = async (env = {}, ...words: string[]) =>
    (await launch(root, ["milestone", "publish", "--json", ...words], { ...github.env, ...env }).ended).json;
  const remoteRefs = () => git("--git-dir", bare, "for-each-ref", "--format=%(refname:short) %(objectname)");
  return { ...scene, repository: scene.owner, github, branch, publish, remoteRefs };
}

withGh(
  "one pull request is a draft while work is left or rejected, and only the milestone's branch is pushed",
  async () => {
    const ask = call("ask_owner", { question: "Round the result?", choices: ["yes", "no"] });
    const { repository, github, branch, publish, remoteRefs, milestones, choices, run } = await published({
      a: finish("a"),
      b: [ask, ...finish("b"), say("Check a negative number.")],
    });
    repository.git("tag", "-am", "Private", "private");
    repository.git("config", "push.followTags", "true");
    const hook = join(repository.root, ".git/hooks/pre-commit");
    repository.write({ ".git/hooks/pre-commit": "#!/bin/sh\ngit diff --cached --name-only; exit 1\n" });
    chmodSync(hook, 0o755);
    expect(await publish()).toMatchObject({
      error: { code: "hook_refused", message: expect.stringContaining(".assay/verdicts/a.json") },
    });

    expect(await publish({}, "--no-verify")).toEqual({
      version: 1,
      url: `${github.url}/pull/1`,
      created: true,
    });
    expect(github.pullRequests).toMatchObject([
      {
        isDraft: true,
        headRefName: branch,
        baseRefName: "main",
        body: expect.stringContaining("Not finished"),
      },
    ]);

    rmSync(hook);
    await milestones.answer({ type: "say", text: "no" });
    const { tip } = await run();

    expect(await publish()).toEqual({ version: 1, url: `${github.url}/pull/1`, created: false });
    const link = `](${github.url}/blob/${tip}/.assay/verdicts/b.json)`;
    expect(github.pullRequests).toMatchObject([
      { state: "OPEN", isDraft: false, body: expect.stringContaining(link) },
    ]);
    expect(remoteRefs()).toBe(`${branch} ${tip}\nmain ${repository.base}`);

    // A draft that a person made stays one.
    Object.assign(github.pullRequests[0], { isDraft: true, body: "Hold on." });
    await publish();
    expect(github.pullRequests).toMatchObject([{ isDraft: true, body: expect.stringContaining(link) }]);

    // This GitHub refuses `gh pr edit`.
    const retired = await githubMock({ retiredProjects: true });
    await publish(retired.env, "--base", "release");
    await milestones.reject("b", "It is wrong below zero", choices);

    expect(await publish(retired.env)).toMatchObject({ created: false });
    expect(retired.pullRequests).toMatchObject([
      { isDraft: true, baseRefName: "release", body: expect.stringContaining("Not finished") },
    ]);
  },
);

withGh("whatever is in the way is named with its fix, and nothing is pushed or opened", async () => {
  const { repository, github, branch, publish, remoteRefs } = await published({ a: finish("a") });
  const refusal = (code: string, fix: string) => ({
    error: { code, nextStep: expect.stringContaining(fix) },
  });
  const onlyGit = scratchFolder();
  symlinkSync(execaSync("which", ["git"]).stdout, join(onlyGit, "git"));

  expect(await publish({ ASSAY_EXECUTOR: "1" })).toMatchObject(refusal("nested_run", "ask the user"));
  expect(await publish({}, "--remote", "fork")).toMatchObject(refusal("no_remote", "origin"));
  expect(await publish({ PATH: onlyGit })).toMatchObject(refusal("no_gh", "Install"));
  expect(await publish({ GH_ENTERPRISE_TOKEN: "", GH_HOST: "" })).toMatchObject(
    refusal("gh_logged_out", "gh auth login"),
  );
  expect(await publish({ GH_ENTERPRISE_TOKEN: "old" })).toMatchObject(refusal("gh_failed", "gh auth status"));
  expect(remoteRefs()).toBe(`main ${repository.base}`);

  const theirs = repository.commit({ "theirs.txt": "" });
  repository.git("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
  expect(await publish()).toMatchObject(refusal("push_rejected", "git fetch"));
  expect(remoteRefs()).toContain(`${branch} ${theirs}`);

  repository.git("config", "remote.origin.pushurl", join(onlyGit, "missing"));
  expect(await publish()).toMatchObject(refusal("push_failed", "access"));
  repository.git("remote", "remove", "origin");
  expect(await publish()).toMatchObject(refusal("no_remote", "git remote add"));
  expect(github.pullRequests).toEqual([]);
});

test("a milestone with no verified task is not published", async () => {
  const doubt = say(JSON.stringify({ verdict: "impossible", reason: "It cannot be done.", checks: [] }));
  const { publish } = await published({ a: [] }, [doubt]);

  expect(await publish()).toMatchObject({ error: { code: "nothing_verified" } });
});

test.each([
  [
    "https://me:secret@github.com/acme/sum.js.git",
    "github.com/acme/sum.js",
    "https://github.com/acme/sum.js",
  ],
  ["git@github.com:acme/sum.git", "github.com/acme/sum", ".."],
  ["ssh://git@github.com:22/acme/sum/", "github.com/acme/sum", ".."],
  ["repos/acme/sum.git", null, ".."],
  ["C:/acme/sum", null, ".."],
])("among several remotes, %s is the repository %s", (url, repo, site) => {
  expect(locate(url, false)).toEqual({ repo, site });
});
