import { randomBytes, randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { explainWriteError } from "../../platform/disk.ts";
import { unlessMissing } from "../../platform/files.ts";
import { appendTo, parseJson } from "../../platform/jsonl.ts";
import { assertNotLost, hasMoved, isLeased, type Lease, tryLease } from "../../platform/lease.ts";
import { makeFolder, type Repository } from "../../platform/repository.ts";
import { counted } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import { type Activity, activitySchema, type RunEvent, runEventSchema } from "../../protocol/events.ts";
import type { Warn } from "../../protocol/next-steps.ts";
import type { Run } from "../machine/state.ts";
import { type Command, commandSchema } from "../machine/transition.ts";
import { type Journal, journalIn, openJournal } from "./journal.ts";
import { archiveOf, keepMoment, type Log, openLog, runFolder } from "./run-store.ts";

/** Everything that a lane keeps on disk. */
export interface LaneStore {
  readonly name: string;
  readonly journalFile: string;
  readonly leaseFile: string;
  /** Only the holder of the lease writes it. */
  readonly journal: Journal;
  /** It is released with the lease. */
  readonly reserve: Reserve;
  readonly inbox: Inbox;
  readonly events: Log<RunEvent>;
  activity(runId: string): Log<Activity>;
  keepMoment(run: Run): void;
  /** Keeps the last state of a run that leaves the lane. */
  archive(run: Run): void;
  /** The current run. Warns once about damage that it met. */
  read(): Run | null;
  warn: Warn;
  isDriven(): boolean;
  tryLease(): Promise<Lease | null>;
  /** Throws if this process has lost the lease that it took. */
  assertInCharge(): void;
  /** Keeps the journal open until the lease is released, for `putIfMoved`. */
  followJournal(): void;
  /** Stores a last snapshot in a journal that has moved away, lease and all. */
  putIfMoved(run: Run): void;
}

export function laneNames({ stateDir }: Repository): string[] {
  return (unlessMissing(() => readdirSync(join(stateDir, "lanes"))) ?? []).filter(isLaneName).sort();
}

function isLaneName(name: string): boolean {
  return /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u.test(name);
}

export function openLaneStore(repository: Repository, name: string, warn: Warn): LaneStore {
  if (!isLaneName(name)) {
    throw new AssayError(
      "bad_lane",
      `${JSON.stringify(name)} cannot name a lane.`,
      "Use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit.",
    );
  }
  const folder = join(repository.stateDir, "lanes", name);
  const journalFile = join(folder, "journal.jsonl");
  const leaseFile = join(folder, "driver.json");
  const journal = openJournal(journalFile);
  const reserve = openReserve(join(folder, "reserve"));
  const warnings = new Set<string>();
  const warnOnce = (message: string) => {
    if (!warnings.has(message)) warn(message);
    warnings.add(message);
  };
  let followed: number | null = null;
  return {
    name,
    journalFile,
    leaseFile,
    journal,
    reserve,
    inbox: openInbox(join(folder, "inbox")),
    events: openLog(join(folder, "events.jsonl"), runEventSchema, { warn: warnOnce }),
    activity: (runId) =>
      openLog(join(runFolder(repository, runId), "activity.jsonl"), activitySchema, { warn: warnOnce }),
    keepMoment: (run) => keepMoment(repository, run),
    archive: (run) => archiveOf(repository).append({ lane: name, run }),
    read() {
      const first = journal.replay();
      // A reader can catch a driver in mid-write; real damage is still there on a second look.
      const { run, damaged } = first.damaged > 0 ? journal.replay() : first;
      if (damaged > 0) {
        const result = run
          ? "The run goes on from its last good entry."
          : "It holds no run that can be read. The file is kept, and a new run is added to its end.";
        warnOnce(`Found ${counted(damaged, "damaged line")} in ${journalFile}. ${result}`);
      }
      return run;
    },
    warn,
    isDriven: () => isLeased(leaseFile),
    assertInCharge: () => assertNotLost(leaseFile),
    followJournal() {
      followed ??= openSync(journalFile, "a+", 0o600);
    },
    putIfMoved(run) {
      const descriptor = followed;
      if (descriptor === null || !hasMoved(leaseFile)) return;
      journalIn({
        path: journalFile,
        append: (entry) => appendTo(descriptor, entry),
        linesFromEnd: () => [],
      }).put(run);
    },
    async tryLease() {
      const lease = await tryLease(leaseFile);
      if (!lease) return null;
      return {
        isHeld: lease.isHeld,
        release() {
          if (followed !== null) closeSync(followed);
          followed = null;
          if (lease.isHeld()) reserve.release();
          lease.release();
        },
      };
    },
  };
}

/** Room for the few snapshots that it takes to pause, even with a long plan in each. */
const reserveBytes = 1024 * 1024;

/** Disk space that a driver sets aside, so that it can still record a pause when the disk is full. */
interface Reserve {
  readonly file: string;
  hold(): void;
  /** False when none was held. */
  release(): boolean;
}

function openReserve(file: string): Reserve {
  return {
    file,
    hold() {
      try {
        // Random, because some file systems compress.
        writeFileSync(file, randomBytes(reserveBytes), { mode: 0o600 });
      } catch (error) {
        explainWriteError(error, dirname(file));
      }
    },
    release() {
      const held = existsSync(file);
      rmSync(file, { force: true });
      return held;
    },
  };
}

const letterSchema = z.object({ version: z.literal(1), runId: z.string(), command: commandSchema });

export type Letter = Omit<z.infer<typeof letterSchema>, "version"> & { id: string };

/** How other processes reach a lane's driver: one file for each command, until it is in the journal. */
interface Inbox {
  post(runId: string, command: Command): string;
  /** Oldest first. A file that this version cannot read is left where it is. */
  pending(): Letter[];
  holds(id: string): boolean;
  remove(id: string): void;
}

function openInbox(folder: string): Inbox {
  const fileOf = (id: string): string => join(folder, `${id}.json`);
  return {
    post(runId, command) {
      const microseconds = Math.round((performance.timeOrigin + performance.now()) * 1000);
      const id = `${microseconds}-${randomUUID().slice(0, 8)}`;
      const draft = join(folder, `${id}.draft`);
      try {
        makeFolder(folder);
        writeFileSync(draft, JSON.stringify({ version: 1, runId, command }), { flush: true });
        renameSync(draft, fileOf(id));
      } catch (error) {
        rmSync(draft, { force: true });
        explainWriteError(error, folder);
      }
      return id;
    },
    pending() {
      const names = unlessMissing(() => readdirSync(folder)) ?? [];
      const ids = names.flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []).sort();
      return ids.flatMap((id) => {
        const text = unlessMissing(() => readFileSync(fileOf(id), "utf8"));
        const letter = letterSchema.safeParse(parseJson(text ?? "")).data;
        return letter ? [{ id, runId: letter.runId, command: letter.command }] : [];
      });
    },
    holds: (id) => existsSync(fileOf(id)),
    remove: (id) => rmSync(fileOf(id), { force: true }),
  };
}
