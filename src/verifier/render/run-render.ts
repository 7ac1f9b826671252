import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Check, Render } from "../../contract/contract.ts";
import { browserAdvice, findBrowser } from "../../platform/browser.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { withLease } from "../../platform/lease.ts";
import { userFolders } from "../../platform/paths.ts";
import type { Running } from "../../platform/shell.ts";
import { withTempFolder } from "../../platform/temp-folder.ts";
import type { Slot } from "../checkout/slot.ts";
import { assembleReport, type RawTest } from "../reports/report.ts";
import { writeHooks } from "../runners/runner.ts";
import type { Attempt, Trouble } from "../running/check-run.ts";
import { troubleOf } from "../running/check-run.ts";
import { projectEnvironment, type Workbench } from "../workbench.ts";
import app from "./driver/app.cjs?raw";
import main from "./driver/main.cjs?raw";
import probes from "./driver/probes.js?raw";
import visit from "./driver/visit.cjs?raw";
import { findLibraries } from "./libraries.ts";
import { type Answer, answerSchema, measuredTests, notStarted, viewsOf } from "./measurements.ts";

type Result = Omit<Attempt, "stage" | "command" | "unobserved">;

/** Runs a rendered check in a prepared slot. Its measurements come back as the tests of an ordinary report. */
export async function runRender(
  bench: Workbench,
  slot: Slot,
  check: Check,
  render: Render,
): Promise<Attempt> {
  const facts = { stage: "check", command: check.run, unobserved: false } as const;
  const browser = findBrowser();
  if (typeof browser !== "string")
    return { ...facts, ...hindered("no_browser", `${browser.message} ${browser.nextStep}`) };
  const driven = await withPort(bench, render, () =>
    drive(bench, { check, render, checkout: slot.root, browser }),
  );
  return { ...facts, ...resultOf(driven, { slot, check, render, browser }) };
}

/** Only in the sandbox on Linux has an app a loopback of its own. Elsewhere, all of the user's checks take turns. */
function withPort<T>({ shell, signal }: Workbench, { url }: Render, work: () => Promise<T>): Promise<T> {
  if (shell.sandboxed && process.platform === "linux") return work();
  return withLease(join(userFolders().cache, "ports", `${new URL(url).port || 80}.lease`), work, signal);
}

function resultOf(
  { answer, output }: Driven,
  { slot, check, render, browser }: { slot: Slot; check: Check; render: Render; browser: string },
): Result {
  const reported = (tests: RawTest[]): Result => ({
    exitCode: tests.some(({ status }) => status === "failed") ? 1 : 0,
    trouble: null,
    report: assembleReport([{ runner: "the browser", tests }], { roots: [slot.root], cwd: check.cwd }),
    output,
  });
  if (answer === "timed_out") return hindered("timed_out", output);
  if (answer === null) {
    const problem = "The measuring process ended before it had finished.";
    return {
      exitCode: 1,
      trouble: null,
      report: { state: "broken", runners: [], tests: [], problem },
      output,
    };
  }
  switch (answer.state) {
    case "no_browser":
      return hindered("no_browser", `${answer.message}\n${browser} did not start. ${browserAdvice}`);
    case "port_taken":
      return hindered(
        "port_taken",
        `Something else already answers at ${new URL(render.url).host}. Stop it, or give the check another port; if \`reach\` names it, take it out.`,
      );
    case "not_started": {
      const { exitCode, message } = answer;
      const context = { reported: false, installs: false, folder: slot.privateDir };
      const trouble = troubleOf({ ended: "exited", exitCode, output, durationMs: 0 }, context);
      return trouble ? hindered(trouble, output) : reported(notStarted(message));
    }
    case "measured": {
      const tests = measuredTests(render, answer.views);
      const pictures = viewsOf(render).flatMap(({ page, viewport }, index) => {
        const png = answer.views[index]?.screenshot;
        return png ? { page, viewport, png: Buffer.from(png, "base64") } : [];
      });
      // A verdict clips its messages, so the log has them whole.
      const failures = tests.flatMap(({ path, message }) =>
        message ? `${path.join(": ")}\n${message}\n` : [],
      );
      return { ...reported(tests), pictures, details: failures.join("\n") };
    }
  }
}

/** The last line of `output` tells the Owner what to do. */
function hindered(trouble: Trouble, output: string): Result {
  return { exitCode: null, trouble, report: { state: "none" }, output };
}

/** A dev server's stack traces would push the error itself out of what a verdict quotes. */
const libraryFrame = /^\s+at .*(node_modules|node:).*\n/gm;

interface Job {
  check: Check;
  render: Render;
  checkout: string;
  browser: string;
}

interface Driven {
  /** Null when the driver ended without one. */
  answer: Answer | "timed_out" | null;
  /** The end of what the app printed. */
  output: string;
}

/** Runs the app and the browser as one confined program, and leaves none of its processes. */
function drive({ contract, shell, signal }: Workbench, job: Job): Promise<Driven> {
  const { check, render, checkout, browser } = job;
  const libraries = findLibraries();
  // A short path, since the browser puts a socket in it.
  return withTempFolder(async (temp) => {
    const folder = join(temp, "driver");
    writeHooks(folder, { "main.cjs": main, "app.cjs": app, "visit.cjs": visit, "probes.js": probes });
    const running = await shell.start({
      file: process.execPath,
      args: [join(folder, "main.cjs")],
      cwd: checkout,
      env: {
        ...projectEnvironment(contract, checkout, check.cwd),
        TMPDIR: temp,
        TEMP: temp,
        // In the editor, Assay's Node is Electron.
        ELECTRON_RUN_AS_NODE: "1",
        // A dev server opens no browser of its own.
        BROWSER: "none",
      },
      writable: [checkout, temp],
      readable: Object.values(libraries),
      ownerLines: [check.run, `"${browser}"`],
    });
    const orders = {
      ...render,
      views: viewOrders(render),
      start: check.run,
      shell: shell.name,
      cwd: join(checkout, check.cwd),
      browser,
      browserSearchPath: process.env.PATH,
      libraries,
    };
    running.stdin.write(`${JSON.stringify(orders)}\n`);
    const answer = await answerOf(running, check.timeoutMs, signal).finally(() => running.end());
    signal.throwIfAborted();
    return { answer, output: running.stderrTail().replace(libraryFrame, "") };
  });
}

function viewOrders(render: Render) {
  const sizeOf = (written: string) => {
    const [width, height] = written.split("x").map(Number);
    return { width, height };
  };
  return viewsOf(render).map(({ page, viewport, required }) => ({
    address: new URL(page, render.url).href,
    size: sizeOf(viewport),
    required: required.map(({ selector, text, minSize }) => ({
      selector,
      text,
      minSize: minSize && sizeOf(minSize),
    })),
  }));
}

function answerOf(running: Running, timeoutMs: number, signal: AbortSignal): Promise<Driven["answer"]> {
  const settled = new AbortController();
  return new Promise<Driven["answer"]>((resolve) => {
    const deadline = setTimeout(resolve, Math.min(timeoutMs, 2 ** 31 - 1), "timed_out");
    settled.signal.addEventListener("abort", () => clearTimeout(deadline));
    if (signal.aborted) resolve(null);
    signal.addEventListener("abort", () => resolve(null), { signal: settled.signal });
    createInterface({ input: running.stdout }).once("line", (line) =>
      resolve(answerSchema.safeParse(parseJson(line)).data ?? null),
    );
    const gone = () => resolve(null);
    running.exited.then(gone, gone);
  }).finally(() => settled.abort());
}
