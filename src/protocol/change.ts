// A change as the Owner sees and takes it, whether a run or a milestone made it.

export interface ChangedFile {
  path: string;
  change: "added" | "modified" | "deleted";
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
