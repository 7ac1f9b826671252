import type { Surroundings } from "../../objective/host.ts";
import { changedFiles, headCommit } from "../../platform/commits.ts";
import { dirtySubmodules, snapshot } from "../../platform/snapshot.ts";
import { someOf, unmistakable } from "../../platform/text.ts";

/** A milestone reads the packets and the record from the working tree, and a plan is frozen as text. */
const readAnyway = /^\.assay\/(tasks\/|plans\/|verdicts\/|record\.yaml$)/;

/** Names the Owner's uncommitted files that the tasks, which start from `commit`, do not get. */
export async function warnOfUncommitted(
  { repository, host }: Surroundings,
  commit: string,
  planPath: string | undefined,
): Promise<void> {
  const [head, working, submodules] = await Promise.all([
    headCommit(repository),
    snapshot(repository),
    dirtySubmodules(repository),
  ]);
  const differingFrom = async (other: string) =>
    (await changedFiles(repository, other, working.commit)).map(({ path }) => path);
  // What was applied from the milestone's branch is uncommitted too, but the tasks have it.
  const lacking = new Set(working.uncommitted ? await differingFrom(commit) : []);
  const edited = lacking.size > 0 ? (await differingFrom(head)).filter((path) => lacking.has(path)) : [];
  const paths = [...new Set([...edited, ...working.withheld.map(({ path }) => path), ...submodules])].filter(
    (path) => path !== planPath && !readAnyway.test(path),
  );
  if (paths.length === 0) return;
  host.onWarning?.(
    `The milestone leaves out your uncommitted work in ${someOf(paths.map(unmistakable), 20)}. ` +
      "If the tasks need it, commit it on the milestone's branch, or commit it here and start a new milestone.",
  );
}
