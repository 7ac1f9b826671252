export interface PublishOptions {
  /** Default: `origin`, or the only remote. */
  remote?: string;
  /** The branch to merge into. Default: that of the open pull request, else the remote's default branch. */
  base?: string;
  /** The commit's whole message, in place of Assay's. */
  message?: string;
  /** Leaves out the Owner's unpublished work that the run began on, where otherwise nothing is published. */
  alone?: boolean;
  /** Runs none of the Owner's git hooks. */
  skipHooks?: boolean;
}

/** A milestone's commits are pushed as they are. */
export type BranchPublishOptions = Omit<PublishOptions, "message" | "alone">;

export interface Published {
  url: string;
  /** False when an open pull request was updated. */
  created: boolean;
}
