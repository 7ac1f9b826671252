import type { Driving } from "../protocol/engine.ts";
import type { Activity } from "../protocol/events.ts";
import { duration } from "../protocol/numbers.ts";
import type { Line } from "../protocol/receipt.ts";
import { activityLine, todoLine, tokenText } from "./run-text.ts";
import { isInteractive, paint, remark } from "./terminal.ts";

/** What a long command shows on stderr while it works. */
export interface Progress {
  /** Lines that stay. */
  print(lines: Line[]): void;
  /** What is happening now. Only a terminal shows it. */
  show(text: string): void;
  /** How far it has got, shown in its place until a line is printed. Absent where nobody would see it. */
  status?(text: string): void;
}

const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const frameMs = 100;

export async function withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T> {
  if (!isInteractive(process.stderr)) return work({ print: remark, show() {} });
  const { createLogUpdate } = await import("log-update");
  const liveLine = createLogUpdate(process.stderr, { showCursor: true });
  const startedAt = performance.now();
  let doing = "Starting";
  let status: string | null = null;

  function draw(): void {
    const elapsedMs = performance.now() - startedAt;
    const frame = spinner[Math.floor(elapsedMs / frameMs) % spinner.length];
    liveLine(
      paint(
        [{ text: `${frame} ${status ?? doing} · ${duration(elapsedMs)}`, tone: "muted" }],
        process.stderr,
      ),
    );
  }

  const timer = setInterval(draw, frameMs);
  try {
    return await work({
      print(lines) {
        if (lines.length > 0) status = null;
        liveLine.clear();
        remark(lines);
      },
      show(text) {
        if (text !== doing) status = null;
        doing = text;
      },
      status(text) {
        status = text;
      },
    });
  } finally {
    clearInterval(timer);
    liveLine.clear();
  }
}

/** For one of several things that go on at once. Each of its lines starts with `[name]`. */
export function labelled({ print, show, status }: Progress, name: string): Progress {
  const label = (text: string, depth = 0) => text.replace(/^/gm, () => `[${name}] ${"  ".repeat(depth)}`);
  return {
    print: (lines) => print(lines.map(({ depth, ...line }) => ({ ...line, text: label(line.text, depth) }))),
    show: (text) => show(label(text)),
    status: status && ((text) => status(label(text))),
  };
}

/** Shows what a run does as it happens. */
export function follow(progress: Progress): Driving {
  const printChanged = changePrinter(progress);
  let answer: Activity | null = null;
  return {
    onActivity(activity) {
      if (activity.kind === "answer") answer = activity;
      else progress.print([activityLine(activity)]);
    },
    onStatus: progress.status,
    onChange(view) {
      // The answer that ends the run is printed with the result.
      if (answer && view.answer === null) progress.print([activityLine(answer)]);
      answer = null;
      printChanged(view.todos.map(todoLine));
      progress.show(`${view.doing ?? view.state} · ${tokenText(view)}`);
    },
  };
}

/** Of a list that it is given again and again, prints only the lines that the last one lacked. */
export function changePrinter(progress: Progress): (lines: Line[]) => void {
  let shown = new Set<string>();
  return (lines) => {
    progress.print(lines.filter(({ text }) => !shown.has(text)));
    shown = new Set(lines.map(({ text }) => text));
  };
}
