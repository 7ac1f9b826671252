import { setTimeout as delay } from "node:timers/promises";
import picocolors from "picocolors";
import { AssayError } from "../protocol/errors.ts";
import { escapeControls, printable } from "../protocol/printable.ts";
import type { Line, Tone } from "../protocol/receipt.ts";
import type { Flags } from "./flags.ts";
import { exitCodes, type Result } from "./result.ts";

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

interface Screen {
  isTTY?: boolean;
}

const toneColours = {
  good: "green",
  bad: "red",
  attention: "yellow",
  muted: "dim",
  strong: "bold",
} as const satisfies Record<Tone, string>;

export function isInteractive({ isTTY }: Screen): boolean {
  return isTTY === true && process.env.TERM !== "dumb";
}

/** Lines as text for a screen. The only escape sequences in it are the colours of their tones. */
export function paint(lines: Line[], screen: Screen): string {
  const colours = picocolors.createColors(isInteractive(screen) && !process.env.NO_COLOR);
  const rows = lines.flatMap(({ text, tone, depth = 0 }) =>
    printable(text)
      .split("\n")
      .map((row) => row && "  ".repeat(depth) + (tone ? colours[toneColours[tone]](row) : row)),
  );
  return rows.map((row) => `${row}\n`).join("");
}

export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Asks at the terminal. Anything but a yes is a no. */
export async function confirms(question: string, signal?: AbortSignal): Promise<boolean> {
  return isYes(await typedLine(`${question} [y/N] `, signal));
}

export function isYes(typed: string): boolean {
  return /^y(es)?$/i.test(typed);
}

/** The next line from the terminal, trimmed. Empty at the end of input, and after an abort. */
export async function typedLine(prompt: string, signal?: AbortSignal): Promise<string> {
  const { createInterface } = await import("node:readline");
  stderr.write(prompt);
  if (process.stdin.readableEnded) return "";
  const answers = createInterface({ input: process.stdin, signal });
  const { value = "" } = await answers[Symbol.asyncIterator]().next();
  answers.close();
  return value.trim();
}

/** A job in the background is stopped when it reads its terminal. Where `ps` cannot tell, it counts as in front. */
export async function isInBackground(): Promise<boolean> {
  const { spawnSync } = await import("node:child_process");
  const { status, stdout: state } = spawnSync("ps", ["-o", "stat=", "-p", `${process.pid}`], {
    encoding: "utf8",
  });
  return status === 0 && !state.includes("+");
}

const typeAheadMs = 100;

/** What was typed while Assay worked was not meant for a question that nobody had seen. */
export async function dropTypeAhead(): Promise<void> {
  const { stdin } = process;
  // Only raw mode hands over a line that has not been ended.
  stdin.setRawMode(true).resume();
  await delay(typeAheadMs);
  stdin.pause().setRawMode(false);
}

/** Does `work`. If the access that the config asks for holds it back, a person at the terminal may approve that and go on. */
export async function withAccess<T>(
  { allowRequests = false }: Flags,
  signal: AbortSignal,
  work: (allowRequests: boolean) => Promise<T>,
): Promise<T> {
  try {
    return await work(allowRequests);
  } catch (error) {
    const isPending = error instanceof AssayError && error.code === "requests_pending";
    if (!isPending || !(await approvesAccess(error.message, signal))) throw error;
    return work(true);
  }
}

/** False when there is no terminal to ask at. */
export async function approvesAccess(message: string, signal: AbortSignal): Promise<boolean> {
  if (!canAsk()) return false;
  remark([{ text: message, tone: "attention" }]);
  return confirms("Approve that for this repository?", signal);
}
