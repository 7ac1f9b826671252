import { escapeControls } from "../protocol/printable.ts";
import type { Line } from "../protocol/receipt.ts";
import { exitCodes, type Result } from "./result.ts";
import { paint } from "./terminal.ts";

const { stdout, stderr } = process;

// A reader that went away must not end a run. `deliver` sees the write errors that matter.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

const readerGone = ["EPIPE", "EIO", "ECONNRESET"];

export function remark(lines: Line[]): void {
  stderr.write(paint(lines, stderr));
}

/** Prints a result and resolves to the exit code once all of it has left the process. */
export async function deliver(result: Result, json: boolean): Promise<number> {
  await write(stderr, paint(result.remarks ?? [], stderr));
  const error = await write(stdout, json ? jsonText(result) : plainText(result));
  if (!error || readerGone.includes(error.code ?? "")) return result.exitCode;
  await write(stderr, `The output could not be written: ${error.message}\n`);
  return exitCodes.internal;
}

function jsonText({ document }: Result): string {
  if (!document) return "";
  // JSON leaves some control characters bare, and their escapes mean the same to a parser.
  return `${escapeControls(JSON.stringify(document, null, 2))}\n`;
}

function plainText({ lines = [], verbatim }: Result): string {
  if (verbatim === undefined) return paint(lines, stdout);
  return stdout.isTTY ? escapeControls(verbatim) : verbatim;
}

function write(stream: NodeJS.WriteStream, text: string): Promise<NodeJS.ErrnoException | null | undefined> {
  return new Promise((resolve) => stream.write(text, resolve));
}
