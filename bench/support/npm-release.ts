import { join } from "node:path";
import { execa } from "execa";
import { scratchFolder } from "../../test/support/scratch.ts";

/** Fetches a published version, and returns the folder that holds its files. */
export async function fetchNpmRelease(name: string, version: string): Promise<string> {
  const folder = scratchFolder("release");
  const { stdout: tarball } = await execa("npm", ["pack", "--silent", `${name}@${version}`], { cwd: folder });
  await execa("tar", ["-xzf", tarball], { cwd: folder });
  return join(folder, "package");
}
