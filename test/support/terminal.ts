import { execa } from "execa";
import { builtCli } from "./cli.ts";
import { testWith } from "./installed.ts";

export const withTerminal = testWith("python3", "-c", "import pty");

/** The CLI on a real terminal, at which `typed` is typed. */
export function onTerminal(cwd: string, words: string[], typed: string) {
  const script = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  return execa("python3", ["-c", script, process.execPath, builtCli, ...words], {
    cwd,
    input: typed,
    reject: false,
  });
}
