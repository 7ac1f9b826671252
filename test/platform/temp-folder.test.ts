import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { withTempFolder } from "../../src/platform/temp-folder.ts";

test("a dead process's folder is removed by the next user, and a live one's is not", async () => {
  const deadPid = spawnSync(process.execPath, ["-e", "0"]).pid;
  const lent = await withTempFolder(async (live) => {
    const orphan = join(dirname(live), basename(live).replace(`-${process.pid}-`, `-${deadPid}-`));
    mkdirSync(orphan);

    await withTempFolder(async () => {});

    expect([existsSync(live), existsSync(orphan)]).toEqual([true, false]);
    return live;
  });
  expect(existsSync(lent)).toBe(false);
});
