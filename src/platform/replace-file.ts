import { accessSync, chmodSync, constants, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** One name for each folder, so that drafts left by crashes cannot pile up. It is never committed. */
export const draftName = ".assay-draft";

/** After a crash or on a full disk, the file is either whole or as it was. One writer to a folder. */
export function replaceFile(file: string, content: string): void {
  const draft = join(dirname(file), draftName);
  const old = statSync(file, { throwIfNoEntry: false });
  if (old) accessSync(file, constants.W_OK);
  rmSync(draft, { force: true });
  try {
    writeFileSync(draft, content, { flag: "wx" });
    if (old) chmodSync(draft, old.mode);
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}
