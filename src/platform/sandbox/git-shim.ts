import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Repository } from "../repository.ts";
import type { Launch, Shell } from "../shell.ts";
import shim from "./git-shim.sh?raw";

/**
 * Writes a `git` below `parent`, and gives the variables that put it first on PATH. It refuses to change the stash.
 * Given a writable folder, it has `restore`, `mv` and `rm` work on a copy of the index there. GIT_INDEX_FILE
 * cannot simply be set, since it would also hold for every repository that a project's tests make.
 */
export function gitShim(
  { commonDir }: Repository,
  env: Launch["env"],
  parent: string,
  writable?: string,
): Launch["env"] {
  const folder = join(parent, "git-shim");
  mkdirSync(folder, { recursive: true });
  const draft = join(folder, `git-${process.pid}`);
  writeFileSync(draft, shim, { mode: 0o755 });
  renameSync(draft, join(folder, "git"));
  return {
    PATH: [folder, env.PATH].join(delimiter),
    ASSAY_GIT_FOLDER: commonDir,
    ...(writable && { ASSAY_GIT_INDEX: join(writable, ".git-index") }),
  };
}

/**
 * Worktrees share one stash, so without a sandbox an agent's `git stash pop` would take the Owner's.
 * The shim stops a habit, and is no barrier.
 */
export function guardStash(shell: Shell, repository: Repository): Shell {
  if (process.platform === "win32") return shell;
  const guard = <T extends Launch>(launch: T): T => ({
    ...launch,
    env: { ...launch.env, ...gitShim(repository, launch.env, repository.cacheDir) },
  });
  return {
    ...shell,
    run: (command) => shell.run(guard(command)),
    start: (program) => shell.start(guard(program)),
  };
}
