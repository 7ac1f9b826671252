import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { tryLease } from "../../src/platform/lease.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { assayIn, fix, honestAgent, objective } from "../support/cli.ts";
import { call, say, write } from "../support/model-server.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { quickScenario } from "./quick.ts";

test("a complete run's worktree goes once it is applied, its verdict's log stays, and a follow-up works", async () => {
  const { run, assay, repository } = await quickScenario({
    agent: [...honestAgent, write("NOTES.md", "sum adds\n"), say("Finished."), say("Noted.")],
  });
  const { worktree, verdict } = (await run(objective, "--json")).json;

  const { json } = await assay("gc", "--json");
  expect(json.left).toEqual([{ path: worktree, why: expect.stringContaining("not applied") }]);
  for (const part of ["checkouts", "results", "logs"]) expect(json.freed[part], part).toBeGreaterThan(0);
  const { log } = verdict.checks[0];
  expect(readdirSync(dirname(log)).map((name) => join(dirname(log), name))).toEqual([log]);

  await assay("apply");
  await assay("gc");
  expect(repository.git("worktree", "list")).not.toContain("assay/run");
  expect(existsSync(worktree)).toBe(false);
  expect((await assay("gc")).stdout).toBe("Nothing to free.\n");

  await assay("say", "Write it down");
  expect((await assay("resume")).exitCode).toBe(0);
});

test("a cleared run's leftovers join the Owner's commits on its branch, and what is another's or behind a link stays", async () => {
  const { run, assay, repository } = await quickScenario({
    agent: [fix, call("ask_owner", { question: "Enough?" })],
  });
  const { worktree, branch } = (await run(objective, "--json")).json;
  const stranger = join(dirname(worktree), "stranger");
  const owners = join(scratchFolder(), "unplugged");
  mkdirSync(stranger);
  repository.git("worktree", "add", "-q", "--detach", owners);
  rmSync(owners, { recursive: true });
  expect((await assay("gc")).stdout).toContain(`Left ${worktree}. The run in lane main is unfinished.`);

  await assay("clear");
  const copy = scratchFolder();
  cpSync(repository.root, copy, { recursive: true });
  expect((await assayIn(copy, "gc")).stdout).toContain("belongs to another repository");

  const elsewhere = join(scratchFolder(), "work");
  renameSync(worktree, elsewhere);
  symlinkSync(elsewhere, worktree, "junction");
  expect((await assay("gc")).stdout).toContain("symbolic link");
  expect(existsSync(join(elsewhere, "sum.js"))).toBe(true);
  unlinkSync(worktree);
  renameSync(elsewhere, worktree);

  repository.git("-C", worktree, "commit", "--allow-empty", "-m", "By the Owner");
  writeFiles(worktree, { "draft.txt": "kept\n" });
  const { json } = await assay("gc", "--json");

  expect(json).toMatchObject({ removed: [{ path: worktree, branch }], left: [{ path: stranger }] });
  expect([existsSync(worktree), existsSync(stranger)]).toEqual([false, true]);
  expect(repository.git("show", `${branch}:draft.txt`)).toBe("kept");
  expect(repository.git("log", branch)).toContain("By the Owner");
  expect(repository.git("worktree", "list")).toContain("unplugged");
});

test("caches stay while they are leased, and links in them are not followed", async () => {
  const { assay, repository } = await quickScenario();
  const { cacheDir } = await openRepository(repository.root);
  const files = ["slots/0/checkout/a", "setups/ab/files/a", "setups/ab-cd/files/a", "results/a.json"];
  const outside = scratchFolder();
  writeFiles(outside, { "checkout/precious": "x" });
  writeFiles(cacheDir, Object.fromEntries(files.map((file) => [file, "12345"])));
  symlinkSync(outside, join(cacheDir, "slots/1"), "junction");
  const leases = await Promise.all(
    ["slots/0/lease", "setups/ab.lease", "results/tree.lease"].map((file) => tryLease(join(cacheDir, file))),
  );

  expect((await assay("gc", "--json")).json.freedBytes).toBe(0);
  for (const lease of leases) lease?.release();

  expect((await assay("gc")).stdout).toBe("Freed 20 B: checkouts 5 B, setups 10 B, results 5 B.\n");
  expect(existsSync(join(outside, "checkout/precious"))).toBe(true);
});
