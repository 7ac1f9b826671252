import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Repository } from "../repository.ts";
import type { Launch, Shell } from "../shell.ts";
import shim from "./stash-guard.sh?raw";

/**
 * Worktrees share one stash, so without a sandbox an agent's `git stash pop` would take the Owner's.
 * This puts a `git` first on PATH that refuses. It stops a habit, and is no barrier.
 */
export function guardStash(shell: Shell, { cacheDir, commonDir }: Repository): Shell {
  if (process.platform === "win32") return shell;
  const folder = join(cacheDir, "stash-guard");
  const guard = <T extends Launch>(launch: T): T => {
    mkdirSync(folder, { recursive: true });
    const draft = join(folder, `git-${process.pid}`);
    writeFileSync(draft, shim, { mode: 0o755 });
    renameSync(draft, join(folder, "git"));
    const PATH = [folder, launch.env.PATH].join(delimiter);
    return { ...launch, env: { ...launch.env, PATH, ASSAY_GIT_FOLDER: commonDir } };
  };
  return {
    ...shell,
    run: (command) => shell.run(guard(command)),
    start: (program) => shell.start(guard(program)),
  };
}
