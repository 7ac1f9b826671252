// Assay's own time in `verify` with a large node_modules, beside one `cp -R` of that folder.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { openRepository } from "../src/platform/repository.ts";
import { hostShell } from "../src/platform/shell.ts";
import { verify } from "../src/verifier/verify.ts";
import { testCheck, testContract } from "../test/support/contract.ts";

const fileCount = Number(process.argv[2] ?? 20_000);
const rounds = 4;
const folder = mkdtempSync(join(tmpdir(), "assay-bench-"));
const root = join(folder, "project");
const packages = join(folder, "packages");
const git = (...args: string[]) => execFileSync("git", args, { cwd: root, encoding: "utf8" }).trim();

function commit(text: string): string {
  writeFileSync(join(root, "index.js"), `// ${text}`);
  git("add", "index.js");
  git("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-qm", text);
  return git("rev-parse", "HEAD");
}

function writePackages(): void {
  for (let index = 0; index < fileCount; index++) {
    const parent = join(packages, `package${Math.floor(index / 40)}`, `part${index % 4}`);
    mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `file${index}.js`), "x".repeat(4000));
  }
}

async function main(): Promise<void> {
  process.env.ASSAY_HOME = join(folder, "home");
  mkdirSync(root);
  git("init", "-q", "-b", "main");
  writePackages();
  const base = commit("Base");
  const bench = {
    repository: await openRepository(root),
    contract: testContract({
      checks: [testCheck({ run: "exit 0" })],
      setup: [`cp -R "${packages}" node_modules`],
    }),
    shell: hostShell,
    signal: new AbortController().signal,
    onProgress() {},
  };
  for (let round = 0; round <= rounds; round++) {
    const candidate = commit(`Change ${round}`);
    const { outcome, timing } = await verify({
      ...bench,
      base,
      commit: candidate,
      accepted: [],
      inRun: false,
    });
    if (outcome !== "pass") throw new Error(`The verdict was ${outcome}.`);
    const label = round === 0 ? `${fileCount} files, first verify` : "a new tree, warm";
    console.log(`${label}: ${timing.totalMs - timing.commandMs} ms`);
  }
  const startedAt = performance.now();
  execFileSync("cp", ["-R", packages, join(folder, "copy")]);
  console.log(`cp -R: ${Math.round(performance.now() - startedAt)} ms (load ${loadavg()[0]})`);
}

main().finally(() => rmSync(folder, { recursive: true, force: true }));
