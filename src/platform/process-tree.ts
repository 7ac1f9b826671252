import type { ChildProcess } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";

const processesAtOnce = 200;

/** Marks a command's descendants, so that one which left the process group can still be found. */
export const treeVariable = "ASSAY_PROCESS_TREE";

/** Ends the processes with the mark `$1`, and then its own group. `command -p` runs no grep from a worktree. */
const endTreeScript = [
  `[ -z "$1" ] || for file in $(command -p grep -lsF "${treeVariable}=$1" /proc/[0-9]*/environ)`,
  'do kill -s KILL "$(IFS=/; set -- $file; echo "$3")"',
  "done",
  "kill -s KILL 0",
].join("; ");

/**
 * Runs `"$@"` beside a watcher of file descriptor 3. When Assay dies, however suddenly, the descriptor
 * closes and the watcher ends the whole tree. It sheds the mark first, so as to be the last to go.
 */
export const lifelineScript = `{ read -r _ <&3; mark=$${treeVariable}; unset ${treeVariable}; exec /bin/sh -c '${endTreeScript}' sh "$mark"; } >/dev/null 2>&1 </dev/null & exec "$@" 3<&-`;

/** Ends the process group that the child leads and, on Linux, every process whose mark starts with `mark`. */
export async function endProcessTree(
  { pid, exitCode, signalCode }: Pick<ChildProcess, "pid" | "exitCode" | "signalCode">,
  mark: string,
): Promise<void> {
  if (pid === undefined) return;
  if (process.platform === "win32") {
    // Windows soon gives the id of a process that has ended to another.
    if (exitCode !== null || signalCode !== null) return;
    const { execa } = await import("execa");
    await execa("taskkill", ["/pid", String(pid), "/T", "/F"], { reject: false });
    return;
  }
  kill(-pid);
  await endMarkedProcesses(mark);
}

/** The mark of a command starts with the id of the Assay process that ran it. */
export function markPrefix(pid: number): string {
  return `${pid}:`;
}

export async function endMarkedProcesses(mark: string): Promise<void> {
  if (process.platform !== "linux") return;
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  for (const [index, pid] of pids.entries()) {
    if (`\0${environmentOf(pid)}`.includes(`\0${treeVariable}=${mark}`)) kill(Number(pid));
    if ((index + 1) % processesAtOnce === 0) await setImmediate();
  }
}

/** Synchronous, because it follows every command, and the thread pool takes several times as long. */
function environmentOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/environ`, "utf8");
  } catch {
    // It has ended, or is another user's.
    return "";
  }
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}
