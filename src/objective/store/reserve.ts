import { randomBytes } from "node:crypto";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { explainWriteError } from "../../platform/disk.ts";

/** Room for the few snapshots that it takes to pause, even with a long plan in each. */
const reserveBytes = 1024 * 1024;

/** Disk space that a driver sets aside, so that it can still record a pause when the disk is full. */
export interface Reserve {
  readonly file: string;
  hold(): void;
  /** False when none was held. */
  release(): boolean;
}

export function openReserve(file: string): Reserve {
  return {
    file,
    hold() {
      try {
        // Random, because some file systems compress.
        writeFileSync(file, randomBytes(reserveBytes), { mode: 0o600 });
      } catch (error) {
        explainWriteError(error, dirname(file));
      }
    },
    release() {
      const held = existsSync(file);
      rmSync(file, { force: true });
      return held;
    },
  };
}
