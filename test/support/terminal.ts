import { PassThrough, type Readable } from "node:stream";
import { execa } from "execa";
import { builtCli } from "./cli.ts";
import { testWith } from "./installed.ts";

export const withTerminal = testWith("python3", "-c", "import pty");

/** The CLI on a real terminal, at which `typed` is typed. */
export function onTerminal(cwd: string, words: string[], typed: string | Readable) {
  const script = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  return execa("python3", ["-c", script, process.execPath, builtCli, ...words], {
    cwd,
    input: typed,
    reject: false,
  });
}

/** The same, where `ahead` is typed at once, and each of `lines` only when a prompt has appeared. */
export function answering(cwd: string, words: string[], lines: string[], ahead = "") {
  const keys = new PassThrough();
  keys.write(ahead);
  const child = onTerminal(cwd, words, keys);
  child.on("exit", () => keys.end());
  const left = [...lines];
  child.stdout.on("data", (chunk) => {
    if (/(^>|\n>|is told:) $/.test(String(chunk))) keys.write(`${left.shift() ?? ""}\n`);
  });
  return child;
}
