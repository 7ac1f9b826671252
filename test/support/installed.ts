import { spawnSync } from "node:child_process";
import { test } from "vitest";

/** `test` for a tool that `probe` shows to work. Without it tests skip, or fail if ASSAY_TEST_NO_SKIP=1. */
export function testWith(program: string, ...probe: string[]) {
  const installed = spawnSync(program, probe, { stdio: "ignore" }).status === 0;
  const missing = `\`${[program, ...probe].join(" ")}\` does not work on this machine`;
  if (!installed) console.warn(`${missing}, so its tests cannot run.`);
  return (name: string, body: () => Promise<void>, timeout?: number) =>
    test(name, { ...(timeout && { timeout }) }, async ({ skip }) => {
      if (installed) return body();
      if (process.env.ASSAY_TEST_NO_SKIP === "1") throw new Error(missing);
      skip(missing);
    });
}
