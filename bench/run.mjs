// Usage: npm run bench [-- NAME [ARGUMENTS]]. Bundles bench/NAME.bench.ts beside a fresh CLI and runs it.
// With no name, it runs those that measure speed.
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { execaNode } from "execa";
import { buildCli, nodeBundle } from "../esbuild.mjs";

const speedBenches = [
  "speed",
  "scale",
  "verify",
  "checkout",
  "dependencies",
  "reports events",
  "reports junit",
  "reports tap",
  "lane",
  "proxy",
  "sandbox",
  "packets",
].map((line) => line.split(" "));

const words = process.argv.slice(2);
const names = (await readdir("bench")).flatMap((file) => file.match(/^(.+)\.bench\.ts$/)?.[1] ?? []);
if (words.length > 0 && !names.includes(words[0])) {
  console.error(`Usage: npm run bench [-- NAME]\nBenchmarks: ${names.join(", ")}`);
  process.exit(2);
}

async function runBench(outdir, [name, ...rest]) {
  await build({
    ...nodeBundle,
    entryPoints: { bench: `bench/${name}.bench.ts` },
    packages: "external",
    minify: false,
    outdir,
  });
  const { exitCode } = await execaNode(join(outdir, "bench.js"), rest, {
    stdio: "inherit",
    env: { ASSAY_TEST_CLI: join(outdir, "cli.js") },
    reject: false,
  });
  return exitCode ?? 1;
}

async function runSpeedBenches(outdir) {
  const failed = [];
  for (const bench of speedBenches) {
    console.log(`\n## ${bench.join(" ")}`);
    if ((await runBench(outdir, bench)) !== 0) failed.push(bench.join(" "));
  }
  console.log(failed.length > 0 ? `\nMissed a goal or failed: ${failed.join(", ")}` : "\nEvery goal holds.");
  const others = names.filter((name) => !speedBenches.some(([ran]) => ran === name));
  console.log(`Other benchmarks, for \`npm run bench -- NAME\`: ${others.join(", ")}`);
  return failed.length > 0 ? 1 : 0;
}

await mkdir(".cache", { recursive: true });
const outdir = await mkdtemp(resolve(".cache", "bench-"));
try {
  await buildCli(outdir);
  process.exitCode = await (words.length > 0 ? runBench(outdir, words) : runSpeedBenches(outdir));
} finally {
  await rm(outdir, { recursive: true, force: true });
}
