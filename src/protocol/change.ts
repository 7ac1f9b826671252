// A change as the Owner sees and takes it, whether a run or a milestone made it.

export interface ChangedFile {
  path: string;
  change: "added" | "modified" | "deleted";
}

/** `unread`: it is too large to show, or could not be opened. */
export type LiveContent = Uint8Array | "absent" | "unread";

/** A run's change at one moment, also in the middle of a turn. */
export interface LiveChange {
  base: string;
  head: string;
  /** All that differs from `base`. */
  files: ChangedFile[];
  /** By path, the files that differ from `head`. */
  uncommitted: Map<string, LiveContent>;
  /** How many more may differ, past the limit of one reading. */
  unlisted: number;
}

export function hasUncommitted({ uncommitted, unlisted }: LiveChange): boolean {
  return uncommitted.size + unlisted > 0;
}

/** A file's share of a change. The counts are of lines, and null for a binary file. */
export interface FileStat {
  path: string;
  renamedFrom: string | null;
  added: number | null;
  removed: number | null;
}

export interface Diff {
  files: ChangedFile[];
  patch: string;
  stat: FileStat[];
}

export interface ApplyOptions {
  commit?: boolean;
  /** The commit's whole message, in place of Assay's. */
  message?: string;
  /** Takes unfinished work. */
  force?: boolean;
  /** Applies also where HEAD lacks the commit that the work began on. By default, as `force`. */
  anyBranch?: boolean;
  /** Also brings back what was applied before and taken out since. */
  again?: boolean;
}

export interface Applied {
  /** Empty when everything had been applied before. */
  files: string[];
  commit: string | null;
  /** That commit's subject. */
  subject?: string;
}
