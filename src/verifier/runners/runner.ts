import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Reading } from "../reports/reading.ts";

export type Environment = Record<string, string>;

/** Where one check runs. All paths are absolute. */
export interface Site {
  checkout: string;
  cwd: string;
  /** For the runners' own files, outside the checkout. */
  hooks: string;
}

/** Gets per-test results from the test runners of one toolchain. */
export interface Runner {
  /** Returns the extended environment. It must be quick, and harmless to a command that never uses the runner. */
  arm(site: Site, env: Environment): Environment;
  /** Only for a runner that has no hook to write events (see reports/events.ts). */
  read?(site: Site, output: string): Promise<Reading[]>;
}

export function writeHooks(folder: string, files: Record<string, string>): void {
  const folders = new Set(Object.keys(files).map((name) => dirname(join(folder, name))));
  for (const each of folders) mkdirSync(each, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o755 });
}
