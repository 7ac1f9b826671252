// What a Python install makes of a project's sources, and which trees can share it.
import { lutimesSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { digest } from "../../platform/digest.ts";
import { unlessMissing } from "../../platform/files.ts";
import { gitList } from "../../platform/git.ts";
import { parseJson } from "../../platform/jsonl.ts";
import type { Repository } from "../../platform/repository.ts";
import { isTestPath, nameOf } from "../change/paths.ts";
import { pythonManifests } from "../workbench.ts";
import type { Layout } from "./tree.ts";

const isManifest = (path: string) => pythonManifests.includes(nameOf(path));
/** The same for trees that differ only in `manifests` and Python tests. Null without a Python project. */
export async function sourcesKey(
  repository: Repository,
  tree: string,
  manifests: string[],
): Promise<string | null> {
  if (!manifests.some(isManifest)) return null;
  const keyed = new Set(manifests);
  const isTest = (path: string) =>
    /^tests?\/|(^|\/)conftest\.py$/.test(path) || (path.endsWith(".py") && isTestPath(path));
  const entries = await gitList(repository, ["ls-tree", "-r", "-z", "--full-tree", tree]);
  return digest(
    entries.filter((entry) => {
      const path = entry.slice(entry.indexOf("\t") + 1);
      return !keyed.has(path) && !isTest(path);
    }),
  );
}

/**
 * uv builds a folder again only when a manifest's time has changed. Otherwise it takes the wheel that it made of
 * another tree at this path, which is stale, and lacks whatever that build wrote beside the sources.
 */
export function forgetBuilds(root: string, { paths, submodules }: Layout): void {
  const now = new Date();
  for (const path of paths.filter(isManifest)) lutimesSync(join(root, path), now, now);
  for (const submodule of submodules) forgetBuilds(root, submodule);
}

const installRecordSchema = z.object({ dir_info: z.object({ editable: z.boolean().optional() }) });
const bookkeeping =
  /\.(egg|dist)-info(\/|$)|(^|\/)(__pycache__(\/|$)|uv\.lock$|poetry\.lock$|__editable__)|\.pth$/;
const launcher = /(\.\.|venv)[\\/](bin|Scripts)[\\/][^\\/]+$/;

/**
 * What an install's `outputs` hold of a project: nothing but `links` to its sources, what was `built` of those
 * sources, or `copies` that may include its tests.
 */
export function pythonOutput(checkout: string, outputs: string[]): "links" | "built" | "copies" {
  const packages = outputs.flatMap((path) => folderPackages(join(checkout, path)));
  if (packages.some(({ editable }) => !editable)) return "copies";
  const made = [
    ...outputs.filter((path) => !isVirtualenv(join(checkout, path))),
    ...packages.flatMap(({ files }) => files),
  ].filter((path) => !bookkeeping.test(path) && !launcher.test(path));
  if (packages.length === 0 || made.length === 0) return "links";
  return made.some((path) => /(^|[/_])(conf)?tests?([/_.]|$)/.test(path)) ? "copies" : "built";
}

/** How many of the checkout's own packages the virtualenvs among `outputs` hold. */
export function countOwnPackages(checkout: string, outputs: string[]): number {
  const virtualenvs = outputs.filter((path) => nameOf(path) === ".venv");
  return virtualenvs.flatMap((path) => folderPackages(join(checkout, path))).length;
}

/** Whether `setup` carries on when the project itself cannot be installed. */
export function mayFallBack(setup: string[]): boolean {
  return setup.some((line) => /\bpip install .*-e .* \|\| /.test(line));
}

const children = (folder: string) =>
  (unlessMissing(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
const isVirtualenv = (folder: string) => children(folder).includes(join(folder, "pyvenv.cfg"));

/** The packages of a virtualenv that were installed from a folder. */
function folderPackages(virtualenv: string): { editable: boolean; files: string[] }[] {
  if (!isVirtualenv(virtualenv)) return [];
  const libraries = children(join(virtualenv, "lib")).map((library) => join(library, "site-packages"));
  return [join(virtualenv, "Lib", "site-packages"), ...libraries]
    .flatMap(children)
    .filter((folder) => folder.endsWith(".dist-info"))
    .flatMap((folder) => {
      const read = (name: string) => unlessMissing(() => readFileSync(join(folder, name), "utf8")) ?? "";
      const record = installRecordSchema.safeParse(parseJson(read("direct_url.json"))).data;
      if (!record) return [];
      const files = read("RECORD").match(/^[^,\r\n]+/gm) ?? [];
      return { editable: record.dir_info.editable ?? false, files };
    });
}
