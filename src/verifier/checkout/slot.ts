import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { tryLease } from "../../platform/lease.ts";
import type { Repository } from "../../platform/repository.ts";

/** A folder that is reused for checkouts, so that only what differs between two trees is written. */
export interface Slot {
  /** The checkout. */
  root: string;
  /** Assay's own records of it, which no command may write. */
  privateDir: string;
  /** For what one command writes outside the checkout. */
  scratchDir: string;
}

/** Takes the first free slot, in whatever state its last user left it. */
export async function takeSlot(repository: Repository): Promise<Slot & { release(): void }> {
  for (let number = 0; ; number++) {
    const folder = join(repository.cacheDir, "slots", String(number));
    const lease = await tryLease(join(folder, "lease"));
    if (!lease) continue;
    try {
      // Runners report real paths.
      const real = realpathSync(folder);
      const privateDir = join(real, "private");
      mkdirSync(privateDir, { recursive: true });
      const release = () => lease.release();
      return { root: join(real, "checkout"), privateDir, scratchDir: join(real, "scratch"), release };
    } catch (error) {
      lease.release();
      throw error;
    }
  }
}
