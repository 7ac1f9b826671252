import { ranOutOfSpace } from "../../platform/disk.ts";
import type { CommandResult } from "../../platform/shell.ts";
import type { Trouble } from "./check-run.ts";

/** "Command not found" from a POSIX shell and from cmd.exe. */
const notFoundExitCodes = [127, 9009];
const toolMissing =
  /^\S*python[\d.]*(\.exe)?: No module named |is not recognized as an internal or external command|^make.*Error 127$/m;
const networkDown =
  /\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENETUNREACH|E50[234])\b|Could not resolve host|Temporary failure in name resolution|Failed to establish a new connection|Network is unreachable|dial tcp|error sending request|tcp connect error/;
/** Maven, Gradle, Cargo and Go fetch while they test, and say so in words that no test would use. */
const fetchFailed =
  /^\[ERROR\] .*Could not transfer (artifact|metadata)|^\s*> Could not (GET|HEAD) 'http|^warning: spurious network error|^(go: |\S+\.go:\d+:\d+: ).*: Get "http.*dial tcp/m;

interface Context {
  /** A runner reported tests, so the tool was there. */
  reported: boolean;
  /** The command fetches packages. A test's own connection errors are failures like any other. */
  installs: boolean;
  folder: string;
}

/** Why a command failed, if that may have nothing to do with the code. */
export function troubleOf({ ended, exitCode, output }: CommandResult, context: Context): Trouble | null {
  if (ended === "timed_out") return "timed_out";
  if (exitCode === 0) return null;
  if (ranOutOfSpace(output, context.folder)) return "disk_full";
  if (context.reported) return null;
  if (notFoundExitCodes.includes(exitCode ?? 0) || toolMissing.test(output)) return "tool_missing";
  return fetchFailed.test(output) || (context.installs && networkDown.test(output)) ? "network" : null;
}
