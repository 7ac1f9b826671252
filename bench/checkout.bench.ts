// Assay's own time in `verify`, and for a sparse worktree, on a large repository, beside a fresh `git worktree add`.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { openRepository } from "../src/platform/repository.ts";
import { hostShell } from "../src/platform/shell.ts";
import { ensureWorktree } from "../src/platform/worktree.ts";
import { verify } from "../src/verifier/verify.ts";
import { testCheck, testContract } from "../test/support/contract.ts";

const fileCount = Number(process.argv[2] ?? 50_000);
const rounds = 5;
const folder = mkdtempSync(join(tmpdir(), "assay-bench-"));
const root = join(folder, "project");
const git = (args: string[], input = "") =>
  execFileSync("git", args, { cwd: root, input, encoding: "utf8" }).trim();

/** Commits without a working tree, which the Verifier does not need. */
function commit(paths: string[], parent: string | null): string {
  const data = (text: string) => `data ${text.length}\n${text}\n`;
  const head = `commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\n${data("Change")}`;
  const files = paths.map((path) => `M 644 inline ${path}\n${data(`// ${path} after ${parent}`)}`);
  git(["fast-import", "--quiet"], head + (parent ? `from ${parent}\n` : "") + files.join(""));
  return git(["rev-parse", "main"]);
}

async function main(): Promise<void> {
  process.env.ASSAY_HOME = join(folder, "home");
  mkdirSync(root);
  git(["init", "-q", "-b", "main"]);
  const paths = Array.from({ length: fileCount }, (_, index) => `src/part${index % 1000}/file${index}.js`);
  const base = commit(paths, null);
  const bench = {
    repository: await openRepository(root),
    contract: testContract({ checks: [testCheck({ run: "exit 0" })] }),
    shell: hostShell,
    signal: new AbortController().signal,
    onProgress() {},
  };
  const ownMs = async (candidate: string) => {
    const { outcome, timing } = await verify({
      ...bench,
      base,
      commit: candidate,
      accepted: [],
      inRun: false,
    });
    if (outcome !== "pass") throw new Error(`The verdict was ${outcome}.`);
    return timing.totalMs - timing.commandMs;
  };

  let head = commit(paths.slice(0, 3), base);
  console.log(`${fileCount} files, first verify: ${await ownMs(head)} ms`);
  const warm: number[] = [];
  for (let round = 0; round < rounds; round++) {
    head = commit(paths.slice(0, 3), head);
    warm.push(await ownMs(head));
  }
  console.log(`a new tree, warm: ${warm.join(", ")} ms`);
  console.log(`the same tree again: ${await ownMs(head)} ms`);
  const sparseMs: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const sparse = { inputs: ["src/part7/**"], base: head };
    const worktree = {
      repository: bench.repository,
      root: join(folder, `task${round}`),
      branch: `wt/bench/${round}`,
      sparse,
    };
    const laidFrom = performance.now();
    await ensureWorktree(worktree, head, { populated: false });
    sparseMs.push(Math.round(performance.now() - laidFrom));
  }
  console.log(`a task's sparse worktree: ${sparseMs.join(", ")} ms`);
  const startedAt = performance.now();
  git(["worktree", "add", "-q", "--detach", join(folder, "fresh"), head]);
  console.log(`git worktree add: ${Math.round(performance.now() - startedAt)} ms (load ${loadavg()[0]})`);
}

main().finally(() => rmSync(folder, { recursive: true, force: true }));
