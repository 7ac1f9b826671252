import * as vscode from "vscode";
import type { StopCode } from "../protocol/codes.ts";
import { AssayError, describeError, errorWords } from "../protocol/errors.ts";
import type { MilestoneView } from "../protocol/milestone.ts";
import type { RunView } from "../protocol/run.ts";
import { commandButtons, inEditorWords, messageOf, type Remedy, remedyFor } from "./remedies.ts";
import { selectedModel } from "./settings.ts";
import { withoutLinks } from "./text.ts";

export const log = vscode.window.createOutputChannel("Assay", { log: true });

const { showStatus, showChanges, applyChanges, resume, showBundle, switchLane } = commandButtons;

/** Stops that the Owner asked for, and so already knows about. */
const ownersStops: StopCode[] = [
  "paused",
  "stopped",
  "interrupted",
  "cleared",
  "replaced",
  "edited",
  "follow_up",
];

const logLevels = { Information: "info", Warning: "warn", Error: "error" } as const;

/** A button, with the arguments of its command. */
export interface Button extends Remedy {
  args?: unknown[];
}

/** Returns at once: a notification may stay unanswered for ever. */
export function notify(level: "Information" | "Warning" | "Error", text: string, ...buttons: Button[]): void {
  const items = buttons.map(({ label, command, args = [] }) => ({ title: label, command, args }));
  log[logLevels[level]](text);
  void vscode.window[`show${level}Message`](withoutLinks(text), ...items).then(
    (chosen) => chosen && vscode.commands.executeCommand(chosen.command, ...chosen.args),
  );
}

/** The edge of everything that the Owner sets off: a failure becomes a notification. */
export async function reportingErrors(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (error instanceof AssayError) {
      const remedy = remedyFor(error, selectedModel());
      return notify("Error", inEditorWords(errorWords(error)), ...(remedy ? [remedy] : []));
    }
    log.error(error instanceof Error ? error : describeError(error));
    log.show(true);
    notify("Error", `Assay hit a bug: ${describeError(error)}`);
  }
}

/** Buttons act on the lane that is shown, so a run in another lane gets only the way there. */
export function announceStop(run: RunView, isShown: boolean): void {
  const buttons = (...offered: Remedy[]) => (isShown ? offered : [switchLane]);
  if (run.status === "complete") {
    const proof = run.verdict?.proven ? "and proven" : "but not proven";
    notify("Information", `"${run.name}" is complete ${proof}.`, ...buttons(showChanges, applyChanges));
  } else if (run.question) {
    notify("Warning", `"${run.name}" needs you: ${run.question.message}`, ...buttons(showStatus));
  } else if (run.status === "budget_limited") {
    notify(
      "Warning",
      `"${run.name}" is ${run.state}. ${run.reason ? messageOf(run.reason) : ""}`,
      ...buttons(resume),
    );
  } else if (run.reason && !ownersStops.includes(run.reason.code)) {
    notify("Warning", `"${run.name}" is ${run.state}. ${messageOf(run.reason)}`, ...buttons(showStatus));
  }
}

export function announceMilestoneStop({ name, status, reason }: MilestoneView, isShown: boolean): void {
  if (status === "complete") {
    notify("Information", `The milestone "${name}" is complete.`, showBundle);
  } else if (reason && !ownersStops.includes(reason.code)) {
    notify(
      "Warning",
      `The milestone "${name}" stopped. ${messageOf(reason)}`,
      isShown ? showStatus : switchLane,
    );
  }
}

export async function confirm(message: string, detail: string, yes: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, yes)) === yes;
}

/** Undefined when the Owner backs out. */
export async function askText(options: vscode.InputBoxOptions & { whenEmpty: string }) {
  const text = await vscode.window.showInputBox({
    ignoreFocusOut: true,
    validateInput: (typed) => (typed.trim() ? null : options.whenEmpty),
    ...options,
    prompt: options.prompt && withoutLinks(options.prompt),
  });
  return text?.trim();
}

interface Progress {
  signal: AbortSignal;
  onProgress(text: string): void;
  onStatus(text: string): void;
}

const inFlight = new Map<AbortController, Promise<unknown>>();

/** Does `work` under a notification. Undefined when the Owner or `token` cancelled it, or the window closed. */
export async function cancellable<T>(
  title: string,
  work: (progress: Progress) => Promise<T>,
  token?: vscode.CancellationToken,
): Promise<T | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    const controller = new AbortController();
    const { signal } = controller;
    for (const source of [cancellation, token]) source?.onCancellationRequested(() => controller.abort());
    const onProgress = (text: string) => progress.report({ message: withoutLinks(text) });
    const working = work({ signal, onProgress, onStatus: onProgress });
    inFlight.set(controller, working);
    try {
      return await working;
    } catch (error) {
      if (!signal.aborted) throw error;
      return undefined;
    } finally {
      inFlight.delete(controller);
    }
  });
}

/** Resolves when all such work has ended, with its processes. */
export async function cancelAll(): Promise<void> {
  for (const controller of inFlight.keys()) controller.abort();
  await Promise.allSettled(inFlight.values());
}
