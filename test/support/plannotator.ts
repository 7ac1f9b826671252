import { chmodSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "./scratch.ts";

/** A stand-in for Plannotator, which insists on its arguments and then runs `script`. Returns its folder. */
export function installPlannotator(root: string, script: string): string {
  const insists = '[ "$1 $3 $4" = "annotate --gate --json" ] && [ -f "$2" ] || exit 9';
  const folder = join(root, ".git/bin");
  writeFiles(folder, { plannotator: `#!/bin/sh\n${insists}\necho Open the page >&2\n${script}\n` });
  chmodSync(join(folder, "plannotator"), 0o755);
  return folder;
}

export const prints = (decision: string, feedback?: string) =>
  `echo '${JSON.stringify({ decision, feedback })}'`;
