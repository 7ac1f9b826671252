import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { listFiles, objectCache, readBlob } from "../../src/platform/commits.ts";
import { remoteUrls } from "../../src/platform/git.ts";
import { testRepository } from "../support/repository.ts";

test("remotes are read as the config spells them, with the settings in the Owner's environment", async () => {
  const owner = testRepository({ "a.txt": "a" });
  owner.git("remote", "add", "är.ger", "/a folder/shop.git");
  owner.git("config", "url./elsewhere/.insteadOf", "/a folder/");
  owner.git("config", "remote.bare.fetch", "refs/heads/main");
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("GIT_CONFIG_PARAMETERS", "'remote.given.url=/given' 'core.sshCommand=ssh -v'");
  for (const name of ["EDITOR", "PAGER", "GIT_ASKPASS", "GIT_SSH_COMMAND", "GIT_DIR"])
    vi.stubEnv(name, "none");
  expect(Object.fromEntries(await remoteUrls(owner))).toEqual({
    "är.ger": "/a folder/shop.git",
    bare: "",
    given: "/given",
  });
});

test("the object cache keeps the latest objects, and neither a name nor a failure", async () => {
  const cache = objectCache<number>(2);
  let reads = 0;
  const read = (revision: string) => cache({ root: "/" }, revision, async () => ++reads);
  const [a, b, c] = ["a", "b", "c"].map((digit) => digit.repeat(40));
  await expect(cache({ root: "/" }, a, () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
  expect(await Promise.all([a, b, a, c, a, b, "HEAD", "HEAD"].map(read))).toEqual([1, 2, 1, 3, 1, 4, 5, 6]);
});

test("what a commit's id names is read once, and a name that can move is read again", async () => {
  const owner = testRepository({ "once.txt": "one\n", "folder/empty": "" });
  const paths = ["once.txt", "folder/empty", "folder", "no\nsuch", "../outside"];
  const read = async (revision: string) => [
    await listFiles(owner, revision),
    ...(await Promise.all(
      paths.map(async (path) => (await readBlob(owner, revision, path))?.toString() ?? null),
    )),
  ];
  const first = [["folder/empty", "once.txt"], "one\n", "", null, null, null];
  const [there, away] = [join(owner.root, ".git"), join(owner.root, "away")];

  renameSync(there, away);
  await expect(read(owner.base)).rejects.toMatchObject({ code: "git_failed" });
  renameSync(away, there);
  expect([await read(owner.base), await read("HEAD")]).toEqual([first, first]);

  owner.commit({ "once.txt": "two\n", "folder/empty": null });
  expect(await read("HEAD")).toEqual([["once.txt"], "two\n", null, null, null, null]);
  (await readBlob(owner, owner.base, "once.txt"))?.fill(0);
  renameSync(there, away);
  expect(await read(owner.base)).toEqual(first);
});
