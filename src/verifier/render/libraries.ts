import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of a package that is not bundled. The build copies it beside its chunks. */
export function libraryFolder(name: string): string {
  const vendor = fileURLToPath(new URL("../vendor", import.meta.url));
  return existsSync(vendor)
    ? realpathSync(join(vendor, name))
    : dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
}

/** Assay's own playwright-core folder and axe-core script. */
export function findLibraries(): { playwright: string; axe: string } {
  return { playwright: libraryFolder("playwright-core"), axe: join(libraryFolder("axe-core"), "axe.min.js") };
}
