import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Assay's own playwright-core folder and axe-core script. The build copies them beside its chunks. */
export function findLibraries(): { playwright: string; axe: string } {
  const vendor = fileURLToPath(new URL("../vendor", import.meta.url));
  const folderOf = (name: string) =>
    existsSync(vendor)
      ? realpathSync(join(vendor, name))
      : dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
  return { playwright: folderOf("playwright-core"), axe: join(folderOf("axe-core"), "axe.min.js") };
}
