import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isLeased, tryLease } from "../../src/platform/lease.ts";
import { scratchFolder } from "../support/scratch.ts";

test("of many who try at once, one gets the lease", async () => {
  const file = join(scratchFolder(), "lease");
  const leases = (await Promise.all(Array.from({ length: 8 }, () => tryLease(file)))).filter(Boolean);
  expect(leases).toHaveLength(1);
  leases[0].release();
  expect(isLeased(file)).toBe(false);
});

test("a dead holder's lease is free", async () => {
  const file = join(scratchFolder(), "lease");
  writeFileSync(
    file,
    JSON.stringify({ version: 1, pid: spawnSync(process.execPath, ["-e", "0"]).pid, started: null }),
  );
  expect(await tryLease(file)).not.toBeNull();
});
