import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "./digest.ts";
import { ownRealm, processExists } from "./lease.ts";

/** An empty folder. It is named after its process, so the next user removes what a crash left. */
export async function makeTempFolder(): Promise<string> {
  const prefix = `assay-${digest(ownRealm(), 8)}-`;
  await removeOrphans(prefix);
  return mkdtemp(join(tmpdir(), `${prefix}${process.pid}-`));
}

/** Lends `work` an empty folder. */
export async function withTempFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await makeTempFolder();
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** What cannot be listed or removed belongs to another user. */
async function removeOrphans(prefix: string): Promise<void> {
  const names = await readdir(tmpdir()).catch(() => []);
  const orphans = names.filter(
    (name) => name.startsWith(prefix) && !processExists(Number.parseInt(name.slice(prefix.length), 10)),
  );
  await Promise.allSettled(orphans.map((name) => rm(join(tmpdir(), name), { recursive: true })));
}
