import * as z from "zod";
import type { Command, Shell } from "../../platform/shell.ts";
import { unmistakable } from "../../platform/text.ts";
import { endingOf } from "../background.ts";
import { commandNotes } from "../left-out.ts";
import { shorten } from "../outputs.ts";
import { failed, orQuoted, type ToolResult } from "../tool.ts";
import { ToolError, type Workspace, workspaceTool } from "../workspace.ts";

/** How the `shell` tool runs commands. */
export interface Commands {
  shell: Shell;
  /** The whole environment of a command. */
  env: Record<string, string>;
  /** Whether the Owner lets this very command run. By default, every one may. */
  isApproved?(command: string): boolean;
}

export interface ApprovalNeeded {
  kind: "needs_approval";
  command: string;
}

const defaultSeconds = 120;
const maxSeconds = 1800;
/** A question must show the whole command. */
const maxApprovalLength = 3000;

function awaitApproval(command: string): ToolResult<ApprovalNeeded> {
  if (unmistakable(command).length > maxApprovalLength) {
    return failed(
      `Not run: each command needs approval, and this one is too long to review. Keep it under ${maxApprovalLength} characters.`,
    );
  }
  return {
    ...failed("Not run: this command needs the user's approval first."),
    end: { kind: "needs_approval", command },
  };
}

export const shell = workspaceTool({
  name: "shell",
  description: `Run a command. Whatever it starts ends with it; with background, as for a server, it runs on until your turn ends. Keep scratch files in $TMPDIR. timeout_s defaults to ${defaultSeconds}.`,
  input: z.object({
    command: z
      .string()
      .min(1)
      .refine((line) => !line.includes("\0"), "holds a NUL character"),
    timeout_s: orQuoted(z.number()).optional(),
    background: orQuoted(z.boolean()).optional(),
  }),
  async run({ command: line, timeout_s = 0, background }, workspace: Workspace & Commands) {
    const { worktree, env, signal, isApproved } = workspace;
    if (isApproved?.(line) === false) return awaitApproval(line);
    const usual = background ? Number.POSITIVE_INFINITY : defaultSeconds;
    const seconds = timeout_s > 0 ? Math.min(timeout_s, maxSeconds) : usual;
    const command = { line, cwd: worktree, env, timeoutMs: seconds * 1000, writable: [worktree], signal };
    return background ? runInBackground(command, workspace) : runToEnd(command, workspace);
  },
});

async function runToEnd(command: Command, workspace: Workspace & Commands): Promise<ToolResult> {
  const { shell, background, sessionDir } = workspace;
  // A server answers with the code that it was started on.
  const since = background.running()[0]?.startedAt;
  const result = await shell.run(command);
  const ok = result.ended === "exited" && result.exitCode === 0;
  const notes = (ok ? [] : background.newlyEnded()).map(
    (job) => `[The background command of ${job.path} is over: ${job.status()}]`,
  );
  if (/[^&\\]&\s*$/.test(command.line)) notes.push("[What it started has ended with it. Use background.]");
  const advice = result.ended === "timed_out" ? `; timeout_s may be up to ${maxSeconds}` : "";
  const text = await withStatus(result.output, endingOf(command, result) + advice, sessionDir);
  notes.push(...commandNotes(workspace, `${command.line}\n${text}`));
  return { ok, text: [...notes, text].join("\n"), record: { since } };
}

async function withStatus(output: string, status: string, sessionDir: string): Promise<string> {
  const shown = await shorten(output.trimEnd(), sessionDir);
  return shown ? `${shown}\n[${status}]` : `[${status}]`;
}

const maxJobs = 8;
const isPosix = process.platform !== "win32";
const stopLine = (pids: unknown[]) =>
  isPosix ? `kill ${pids.join(" ")}` : `taskkill /T /F /PID ${pids.join(" /PID ")}`;

async function runInBackground(command: Command, workspace: Workspace & Commands): Promise<ToolResult> {
  const { shell, background, sessionDir } = workspace;
  const others = background.running();
  if (others.length >= maxJobs) {
    const stop = stopLine(others.map(({ pid }) => pid));
    throw new ToolError(`Not run: ${maxJobs} commands are in the background already. End some: ${stop}`);
  }
  // Out of habit a model adds `&`, and the shell would then end at once and take the server along.
  const forks = isPosix && /(?<![&<>|\\])&(?![&>])/.test(command.line);
  const line = forks ? `${command.line}\nassay_status=$?; wait; exit $assay_status` : command.line;
  const job = await background.start(shell, { ...command, line });
  const next = job.isRunning()
    ? `. For its output, read the path ${job.path}. To end it: ${stopLine([job.pid])}`
    : "";
  const text = await withStatus(job.output(), job.status() + next, sessionDir);
  return {
    ok: job.isRunning() || job.hasSucceeded(),
    text: [...commandNotes(workspace, `${command.line}\n${text}`), text].join("\n"),
    // A command that has only begun must not pass for one that has succeeded.
    record: { name: job.isRunning() ? "background" : undefined, since: others[0]?.startedAt },
  };
}
