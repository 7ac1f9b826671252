import { cpSync } from "node:fs";
import { scratchFolder } from "../../test/support/scratch.ts";
import { publishedFiles } from "./published.ts";

/** A private copy of a published version's files. */
export async function fetchNpmRelease(name: string, version: string): Promise<string> {
  const folder = scratchFolder("release");
  cpSync(await publishedFiles("npm", name, version), folder, { recursive: true });
  return folder;
}
