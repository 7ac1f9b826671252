// Usage: npm run bench -- NAME [ARGUMENTS]. Bundles bench/NAME.bench.ts beside a fresh CLI and runs it.
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { execaNode } from "execa";
import { buildCli, nodeBundle } from "../esbuild.mjs";

const [name, ...rest] = process.argv.slice(2);
const names = (await readdir("bench")).flatMap((file) => file.match(/^(.+)\.bench\.ts$/)?.[1] ?? []);
if (!names.includes(name)) {
  console.error(`Usage: npm run bench -- NAME\nBenchmarks: ${names.join(", ")}`);
  process.exit(2);
}

await mkdir(".cache", { recursive: true });
const outdir = await mkdtemp(resolve(".cache", "bench-"));
try {
  await buildCli(outdir);
  await build({
    ...nodeBundle,
    entryPoints: { bench: `bench/${name}.bench.ts` },
    packages: "external",
    outdir,
  });
  const { exitCode } = await execaNode(join(outdir, "bench.js"), rest, {
    stdio: "inherit",
    env: { ASSAY_TEST_CLI: join(outdir, "cli.js") },
    reject: false,
  });
  process.exitCode = exitCode ?? 1;
} finally {
  await rm(outdir, { recursive: true, force: true });
}
