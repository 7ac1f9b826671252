import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { buildWebviews } from "../../../esbuild.mjs";

/** Each test run gets its own bundles, so a rebuild of `dist` cannot change them midway. */
export default async function setup() {
  await mkdir(".cache", { recursive: true });
  const outdir = await mkdtemp(resolve(".cache", "webview-"));
  await buildWebviews(outdir);
  process.env.ASSAY_TEST_WEBVIEWS = outdir;
  return () => rm(outdir, { recursive: true, force: true });
}
