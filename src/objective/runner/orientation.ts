import { repositoryMap } from "../../agent/repository-map.ts";
import { folderInstructions } from "../../contract/instructions.ts";
import { instructionsFor } from "../../contract/profiles.ts";
import { listFiles } from "../../platform/commits.ts";
import type { Repository } from "../../platform/repository.ts";
import { wantedIn } from "../../platform/worktree.ts";
import type { ActivityNote } from "../../protocol/events.ts";
import type { Run } from "../machine/state.ts";
import { worktreeOf } from "./steer.ts";

/** What an Executor is told of the repository. Its text comes from the base, so it is the same in every request of a run. */
export async function orientationOf(repository: Repository, run: Run, show: (note: ActivityNote) => void) {
  const { base } = run;
  const isLaid = await wantedIn(worktreeOf(repository, run), base);
  const [instructions, map] = await Promise.all([
    instructionsFor(repository, base, "executor"),
    repositoryMap(repository, base, isLaid),
  ]);
  const readGuides = folderInstructions(repository, base, (text) => show({ kind: "warning", text }));
  return { instructions, map, readGuides, leftOut: await leftOutOf(repository, run) };
}

async function leftOutOf(repository: Repository, run: Run): Promise<string[]> {
  const isLaid = await wantedIn(worktreeOf(repository, run), run.head);
  return isLaid ? (await listFiles(repository, run.head)).filter((path) => !isLaid(path)) : [];
}
