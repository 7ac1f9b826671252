import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { nodeBundle } from "../../esbuild.mjs";
import { builtCli } from "../support/cli.ts";
import { type CrashSite, crashSite, pursueAndKill } from "../support/crashes.ts";
import { testWith } from "../support/installed.ts";

async function newSite() {
  const site = await crashSite();
  onTestFinished(site.model.close);
  return site;
}

describe.runIf(process.platform === "linux")("a killed run", () => {
  test.for([
    { group: false, phases: ["worktree", "turn", "checks"] },
    { group: true, phases: ["setup", "commit", "evaluation"] },
  ])("loses nothing to kills in $phases (whole group: $group)", async ({ group, phases }) => {
    const site = await newSite();

    for (const phase of phases) {
      expect(await pursueAndKill(site, { phase, afterMs: 0, group })).not.toBeNull();
      expect(site.faults()).toEqual([]);
    }

    expect((await site.pursue()).exitCode).toBe(0);
    expect(site.faultsAtEnd(phases.length)).toEqual([]);
  });

  test("leaves no lock in the Owner's repository once it is cleared", async () => {
    const site = await newSite();
    await pursueAndKill(site, { phase: "setup", afterMs: 0, group: true });
    const lock = join(site.repository.root, `.git/refs/heads/assay/run/${site.read().id}.lock`);
    writeFileSync(lock, "");

    expect((await site.assay("clear")).exitCode).toBe(0);

    expect(existsSync(lock)).toBe(false);
  });
});

describe.runIf(process.platform === "linux")("processes that start at once", () => {
  const count = 5;

  /** The model answers nobody until all the others have given up. */
  async function race(site: CrashSite, verb: string) {
    let ended = 0;
    site.hooks.onRequest = async () => {
      await vi.waitUntil(() => ended >= count - 1, { timeout: 100_000 });
    };
    const rivals = Array.from({ length: count }, () => site.pursue(verb).finally(() => ended++));
    const outcomes = (await Promise.all(rivals)).map(({ exitCode, stdout }) => {
      const { error, status } = JSON.parse(stdout);
      return `${exitCode} ${error?.code ?? status}`;
    });
    return outcomes.sort();
  }

  test("of several runs in a lane, one drives and the rest are refused", async () => {
    const site = await newSite();

    const outcomes = await race(site, "run");

    expect(outcomes).toEqual(["0 complete", ...Array(count - 1).fill("2 unfinished_run")]);
    expect(site.faultsAtEnd(0)).toEqual([]);
  });

  test("of several resumes after a crash, one drives and the rest are refused", async () => {
    const site = await newSite();
    await pursueAndKill(site, { phase: "setup", afterMs: 0, group: false });

    const outcomes = await race(site, "resume");

    expect(outcomes).toEqual(["0 complete", ...Array(count - 1).fill("2 already_running")]);
    expect(site.faultsAtEnd(1)).toEqual([]);
  });
});

describe("a full disk", () => {
  const privately = ["--user", "--map-root-user", "--mount"];
  const testWithMounts = testWith(
    "unshare",
    ...privately,
    "mount",
    "-t",
    "tmpfs",
    "tmpfs",
    dirname(builtCli),
  );

  const outdir = join(dirname(builtCli), "full-disk");
  beforeAll(async () => {
    await build({ ...nodeBundle, entryPoints: ["test/support/full-disk.ts"], outdir });
  });

  async function fillAt(place: string, request: number) {
    const script = [process.execPath, join(outdir, "full-disk.js"), place, String(request)];
    return JSON.parse((await execa("unshare", [...privately, ...script])).stdout);
  }

  for (const [when, place, request] of [
    ["the repository's disk fills during a request", "repository", 3],
    ["ASSAY_HOME fills before a tool replaces a file", "home", 4],
    ["ASSAY_HOME fills before the checks", "home", 6],
  ] as const) {
    testWithMounts(`pauses the run when ${when}, and nothing is lost`, async () => {
      const { disk, stopped, whileFull, status, resumedWhileFull, resumed, faults } = await fillAt(
        place,
        request,
      );

      const paused = {
        status: "paused",
        reason: { code: "disk_full", message: expect.stringContaining(disk) },
      };
      expect(stopped).toMatchObject({ exitCode: 4, json: paused });
      expect(whileFull).toEqual({ processes: [], faults: [] });
      expect(status.json).toMatchObject({ ...paused, driven: false });
      expect((resumedWhileFull.json.error ?? resumedWhileFull.json.reason).code).toBe("disk_full");
      expect(resumed.exitCode).toBe(0);
      expect(faults).toEqual([]);
    });
  }
});

describe("a journal that cannot be read", () => {
  async function siteWithJournal(text: string) {
    const site = await newSite();
    mkdirSync(dirname(site.journalFile), { recursive: true });
    writeFileSync(site.journalFile, text);
    return { ...site, journal: () => readFileSync(site.journalFile, "utf8") };
  }

  test("is refused untouched when a newer version began it, whatever follows", async () => {
    const readable = readFileSync("test/fixtures/formats/version-1/lanes/main/journal.jsonl", "utf8");
    const text = `{"version":3,"type":"header"}\n${readable}`;
    const site = await siteWithJournal(text);

    for (const { exitCode, stdout } of await Promise.all([site.pursue("run"), site.assay("clear")])) {
      expect([exitCode, JSON.parse(stdout).error.code]).toEqual([2, "newer_journal"]);
    }
    expect(site.journal()).toBe(text);
  });

  test("is reported when it holds no entry at all, and a new run only adds to it", async () => {
    const text = 'not a journal\n\0\0{"version":1,"ty';
    const site = await siteWithJournal(text);

    const { exitCode, stderr } = await site.pursue("run");

    expect(stderr).toMatch(/2 damaged lines in .*journal\.jsonl\. It holds no run that can be read/);
    expect(exitCode).toBe(0);
    expect(site.journal().startsWith(`${text}\n`)).toBe(true);
  });
});
