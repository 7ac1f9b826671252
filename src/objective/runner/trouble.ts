import { tmpdir } from "node:os";
import { findFullFolder, fullDiskMessage, isDiskFull } from "../../platform/disk.ts";
import { errnoOf } from "../../platform/files.ts";
import { type Repository, repositoryGone } from "../../platform/repository.ts";
import type { StopCode } from "../../protocol/codes.ts";
import { AssayError, errorWords } from "../../protocol/errors.ts";
import { worded } from "../../protocol/next-steps.ts";
import type { StopReason } from "../../protocol/run.ts";
import type { Result } from "../machine/transition.ts";

export function diskFull(folder: string): StopReason {
  return {
    code: "disk_full",
    message: `${fullDiskMessage(folder)} Free some space there, then resume.`,
  };
}

/** The run's state is no longer this process's to write. */
export function isCutOff({ code }: { code: StopCode }): boolean {
  return code === "repository_gone" || code === "lease_lost";
}

/** Why the run stops, for anything that was thrown. */
export function troubleOf(thrown: unknown, repository: Repository): StopReason {
  // Without the repository, anything fails, and in its own words.
  const error = repositoryGone(repository.root) ?? repositoryGone(repository.commonDir) ?? thrown;
  const why = worded(errorWords(error));
  const { message } = why;
  // Looking for a full disk writes to it, perhaps in a repository that is being deleted.
  if (error instanceof AssayError && isCutOff(error)) return { code: error.code, ...why };
  const folder = findFullFolder(foldersOf(repository), message);
  if (folder || isDiskFull(error)) return diskFull(folder ?? repository.stateDir);
  if (error instanceof AssayError) return { code: error.code, ...why };
  if (errnoOf(error)) return { code: "system_error", message: `${message}. Put that right, then resume.` };
  return {
    code: "internal_error",
    message: `Assay hit a bug: ${message}. The work is kept; resume to try again.`,
  };
}

/** git, setup and checks fail in many ways on a full disk, and none of those is the fault of the work. */
export function blameFullDisk(result: Result, repository: Repository): Result {
  const complaint = complaintIn(result);
  const folder = complaint !== null && findFullFolder(foldersOf(repository), complaint);
  return folder ? { kind: "trouble", reason: diskFull(folder) } : result;
}

function complaintIn(result: Result): string | null {
  if (result.kind === "trouble") return result.reason.message;
  if (result.kind !== "verdict" || result.verdict.outcome !== "inconclusive") return null;
  return result.verdict.checks.map(({ summary, output }) => `${summary}\n${output}`).join("\n");
}

function foldersOf({ stateDir, worktreesDir, cacheDir }: Repository): string[] {
  return [stateDir, worktreesDir, cacheDir, tmpdir()];
}
