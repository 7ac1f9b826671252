import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { buildCli } from "../../esbuild.mjs";

/** Each test run gets its own build, so a rebuild of `dist` cannot change it midway. */
export default async function setup() {
  await mkdir(".cache", { recursive: true });
  const outdir = await mkdtemp(resolve(".cache", "cli-"));
  await buildCli(outdir);
  process.env.ASSAY_TEST_CLI = join(outdir, "cli.js");
  return () => rm(outdir, { recursive: true, force: true });
}
