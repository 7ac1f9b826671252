import type { Surroundings } from "../../objective/host.ts";
import { commitFiles, headCommit } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import type { Repository } from "../../platform/repository.ts";
import { type Backlog, loadBacklog, readSources, readWorkingSources, type Sources } from "../backlog.ts";
import { badPins } from "../checkpoint/rules.ts";
import type { Packet } from "../packet/packet.ts";
import { mergeRecord, recordPath } from "../record.ts";
import type { FrozenPlan } from "../state/history.ts";
import { type Ledger, syncBranch } from "../state/ledger.ts";
import { isComplete, ownBacklog, readSituation, type Situation } from "../state/situation.ts";
import { verifiedAt } from "../state/verdict-file.ts";

/** The packets and record as they would stand with the Owner's edits taken. Nothing has changed yet. */
export interface Intake {
  /** The milestone's tip, or HEAD for a new one. */
  commit: string;
  before: Sources;
  sources: Sources;
  seen: Record<string, string>;
  inherited: string[];
  plan: FrozenPlan | null;
  backlog: Backlog;
  /** The tasks that still have to be done. */
  tasks: string[];
  /** The tasks that the milestone has taken before, and that are unchanged. */
  admitted: string[];
  warnings: string[];
}

/**
 * The current milestone's situation. Null when there is none, when it was killed in its first check with neither a plan
 * nor a packet taken, or when it is complete and has been merged into HEAD.
 */
export async function ongoing(surroundings: Surroundings, ledger: Ledger | null): Promise<Situation | null> {
  const situation = ledger && (await readSituation(surroundings, ledger));
  if (!situation || !(situation.history.plan || situation.history.seen)) return null;
  if (!isComplete(situation)) return situation;
  const verified = situation.tasks.filter(({ state }) => state === "verified").map(({ packet }) => packet);
  const { repository } = surroundings;
  const merged = await verifiedAt(repository, await headCommit(repository), verified);
  return merged.length === verified.length ? null : situation;
}

export async function readIntake(
  repository: Repository,
  situation: Situation | null,
  working = readWorkingSources(repository),
): Promise<Intake> {
  const commit = situation?.tip ?? (await headCommit(repository));
  const before = situation?.sources ?? (await readSources(repository, commit));
  const standings = situation?.tasks ?? [];
  const verified = standings.filter(({ state }) => state === "verified").map(({ packet }) => packet);
  const { sources, seen, warnings } = withOwnerEdits({
    branch: before,
    working,
    seen: situation?.history.seen ?? digestsOf(before),
    verified,
    launched: standings.filter(({ history }) => history.attempts > 0).map(({ packet }) => packet.file),
  });
  const inherited =
    situation?.history.inherited ?? (await verifiedAt(repository, commit, loadBacklog(before).packets));
  const backlog = ownBacklog(sources, inherited);
  const accepted = standings.flatMap(({ history }) => history.acceptance?.packet ?? []);
  const parents = backlog.packets.map(({ parent }) => parent);
  return {
    commit,
    before,
    sources,
    seen,
    inherited,
    plan: situation?.history.plan ?? null,
    backlog,
    tasks: backlog.packets
      .filter(({ id, hash }) => !accepted.includes(hash) && !parents.includes(id))
      .map(({ id }) => id),
    admitted: backlog.packets
      .filter(({ file }) => situation?.history.seen && sources[file] === before[file])
      .map(({ id }) => id),
    warnings,
  };
}

/** Puts the Owner's edits on the milestone's branch. They must have passed the second checkpoint. */
export async function take(
  repository: Repository,
  ledger: Ledger,
  { commit, before, sources, seen }: Intake,
): Promise<void> {
  const files = differences(before, sources);
  const changed = Object.keys(files).length > 0;
  const tip = changed
    ? await commitFiles(repository, commit, files, "Update the packets and the record")
    : commit;
  ledger.append({ type: "taken", tip, seen });
  await syncBranch(repository, ledger);
}

export function digestsOf(sources: Sources): Record<string, string> {
  return Object.fromEntries(
    Object.entries(sources).map(([path, text]) => [path, digest(text.replaceAll("\r", ""), 12)]),
  );
}

interface Sides {
  branch: Sources;
  working: Sources;
  /** The working files' digests when they were last taken. */
  seen: Record<string, string>;
  /** No edit changes these, for as long as their pins hold. */
  verified: Packet[];
  /** Files of tasks that have been launched, which cannot be deleted. */
  launched: string[];
}

interface Taken {
  sources: Sources;
  /** An edit that was not taken stays unseen, so that it is offered again. */
  seen: Record<string, string>;
  warnings: string[];
}

/** The branch's files with what the Owner has edited since they were last taken. Pure. */
export function withOwnerEdits({ branch, working, seen, verified, launched }: Sides): Taken {
  const now = digestsOf(working);
  const taken: Taken = { sources: { ...branch }, seen: { ...seen }, warnings: [] };
  const { [recordPath]: editedRecord, ...editedPackets } = Object.fromEntries(
    Object.entries(working).filter(([path, text]) => now[path] !== seen[path] && text !== branch[path]),
  );
  if (editedRecord !== undefined) taken.sources[recordPath] = mergeRecord(branch[recordPath], editedRecord);

  const { record } = loadBacklog(taken.sources);
  const frozen = verified.filter((packet) => badPins(packet, record).length === 0).map(({ file }) => file);
  for (const [path, text] of Object.entries(editedPackets)) {
    if (!frozen.includes(path)) taken.sources[path] = text;
    else {
      delete now[path];
      taken.warnings.push(
        `Your edit to ${path} is not taken, because that task is verified. Reject the task first.`,
      );
    }
  }
  Object.assign(taken.seen, now);

  // With every packet gone, the Owner has stashed them or is on another branch, and has deleted nothing.
  if (Object.keys(working).every((path) => path === recordPath)) return taken;
  for (const path of Object.keys(seen)) {
    if (path in working || path === recordPath || launched.includes(path)) continue;
    delete taken.sources[path];
    delete taken.seen[path];
    taken.warnings.push(`${path} is deleted, so its task is dropped.`);
  }
  return taken;
}

/** What to write, or to delete where null, to turn `before` into `after`. */
export function differences(before: Sources, after: Sources): Record<string, string | null> {
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  return Object.fromEntries(paths.map((path) => [path, after[path] ?? null]));
}
