import * as z from "zod";
import { defineTool, orQuoted } from "../tool.ts";
import { shorten } from "./long-output.ts";
import type { Workspace } from "./workspace.ts";

const defaultSeconds = 120;
const maxSeconds = 1800;

export const shell = defineTool({
  name: "shell",
  description: `Run a command. Whatever it starts ends with it. Keep scratch files in $TMPDIR. timeout_s defaults to ${defaultSeconds}.`,
  input: z.object({
    command: z
      .string()
      .min(1)
      .refine((line) => !line.includes("\0"), "holds a NUL character"),
    timeout_s: orQuoted(z.number()).optional(),
  }),
  async run({ command, timeout_s = 0 }, { shell, worktree, env, sessionDir, signal }: Workspace) {
    const seconds = timeout_s > 0 ? Math.min(timeout_s, maxSeconds) : defaultSeconds;
    const { ended, exitCode, output } = await shell.run({
      line: command,
      cwd: worktree,
      env,
      timeoutMs: seconds * 1000,
      writable: [worktree],
      signal,
    });
    const status = {
      exited: exitCode === null ? "ended by a signal" : `exit code ${exitCode}`,
      timed_out: `timed out after ${seconds} s; timeout_s may be up to ${maxSeconds}`,
      aborted: "stopped before it finished",
    }[ended];
    const shown = await shorten(output.trimEnd(), sessionDir);
    return {
      ok: ended === "exited" && exitCode === 0,
      text: shown ? `${shown}\n[${status}]` : `[${status}]`,
    };
  },
});
