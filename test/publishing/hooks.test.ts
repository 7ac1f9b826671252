import { chmodSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRepository } from "../../src/platform/repository.ts";
import { openSandbox } from "../../src/platform/sandbox/open.ts";
import { refuseAlteredHooks, runPreCommit } from "../../src/publishing/hooks.ts";
import { pushBranch } from "../../src/publishing/remote.ts";
import { testContract } from "../support/contract.ts";
import { testWith } from "../support/installed.ts";
import { testRepository } from "../support/repository.ts";
import { sandboxTestWith } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";

async function project(files: Record<string, string>) {
  const owner = testRepository({ "a.txt": "a\n", ...files });
  return {
    ...owner,
    repository: await openRepository(owner.root),
    script(path: string, text: string) {
      owner.write({ [path]: `#!/bin/sh\n${text}\n` });
      chmodSync(join(owner.root, path), 0o755);
    },
    /** A commit beside the checkout, as a run's is. */
    change(changes: Record<string, string>) {
      owner.git("switch", "-q", "--detach");
      const head = owner.commit(changes);
      owner.git("switch", "-q", "main");
      return head;
    },
  };
}

const refusal = (words: string) => ({ code: "hook_refused", message: expect.stringContaining(words) });

testWith(
  "git",
  "lfs",
  "version",
)("LFS files go before the branch, and only once pre-push agrees", async () => {
  const { repository, git, script, change, commit } = await project({});
  const bare = scratchFolder();
  git("init", "-q", "--bare", bare);
  git("remote", "add", "origin", bare);
  git("push", "-q", "origin", "main");
  git("lfs", "install", "--local");
  commit({ ".gitattributes": "*.bin filter=lfs -text\n" });
  const push = { branch: "work", commit: change({ "data.bin": "large" }), ifDiverged: "" };
  const oid = /sha256:(\w+)/.exec(git("show", `${push.commit}:data.bin`))?.[1] ?? "";
  const sent = () => [
    git("--git-dir", bare, "branch", "--list", "work").trim(),
    readdirSync(bare, { recursive: true }).some((path) => path.includes(oid)),
  ];

  script(".git/hooks/pre-push", 'read from commit rest; echo "Found a key in $commit"; exit 1');
  await expect(pushBranch(repository, "origin", push)).rejects.toMatchObject(
    refusal(`key in ${push.commit}`),
  );
  expect(sent()).toEqual(["", false]);

  await pushBranch(repository, "origin", { ...push, skipHooks: true });
  expect(sent()).toEqual(["work", true]);
});

sandboxTestWith("git lfs version")(
  "pre-commit sees the change as staged, and the code that it runs is confined",
  async () => {
    const { repository, root, base, git, script, change } = await project({
      "lint.sh": "",
      ".gitattributes": "*.bin filter=lfs\n",
    });
    git("lfs", "install", "--local");
    const trace = join(root, "trace");
    const head = change({
      "a.txt": "password\n",
      "data.bin": "large",
      "lint.sh": `touch '${trace}' 2>/dev/null; echo Linted\n`,
    });
    git("config", "core.hooksPath", ".husky/_");
    script(".husky/_/pre-commit", 'sh "$(dirname "$(dirname "$0")")/pre-commit"');
    script(
      ".husky/pre-commit",
      'git symbolic-ref --short HEAD && git diff --exit-code && sh lint.sh && ! git diff --cached | grep "^+$(git config scan.word)"',
    );
    const openShell = () => openSandbox(repository, { reach: [], user: "verifier" });
    const run = () =>
      runPreCommit(
        repository,
        { branch: "assay/pr/1", parent: base, commit: head },
        { contract: testContract(), openShell },
      );

    git("config", "scan.word", "password");
    await expect(run()).rejects.toMatchObject(refusal("assay/pr/1\nLinted\n+password"));
    git("config", "scan.word", "token");
    await run();
    expect([existsSync(trace), git("status", "--porcelain")]).toEqual([false, "?? .husky/"]);
  },
);

test.each([
  ["hooks/pre-push", true],
  ["scripts/linked.sh", true],
  ["scripts/scan.sh", true],
  ["lefthook.yml", true],
  ["a.txt", false],
])("with the agent's %s applied, the hooks are refused: %s", async (path, isRefused) => {
  const { repository, root, git, script, change, commit, write } = await project({});
  script("hooks/pre-push", 'sh "$PWD/scripts/scan.sh"');
  script("scripts/linked.sh", "true");
  symlinkSync("../scripts/linked.sh", join(root, "hooks/commit-msg"));
  const range = { base: commit({}), head: change({ [path]: "#!/bin/sh\necho agent\n" }) };
  git("config", "core.hooksPath", "hooks");
  const outcome = () =>
    refuseAlteredHooks(repository, range, ["commit-msg", "pre-push"]).catch((error) => error);

  expect(await outcome()).toBeUndefined();
  write({ [path]: "#!/bin/sh\necho agent\n" });
  expect(await outcome()).toEqual(isRefused ? expect.objectContaining(refusal(path)) : undefined);
});
