import * as vscode from "vscode";
import type { StopCode } from "../protocol/codes.ts";
import { AssayError, describeError, errorWords } from "../protocol/errors.ts";
import type { MilestoneView } from "../protocol/milestone.ts";
import { isProven } from "../protocol/overview.ts";
import type { RunView } from "../protocol/run.ts";
import {
  commandButtons,
  inEditorWords,
  messageOf,
  type Remedy,
  remedyFor,
  stopRemedies,
} from "./remedies.ts";
import { selectedModel } from "./settings.ts";
import { forInputBox, withoutLinks } from "./text.ts";
import { typingIn } from "./typing.ts";

export const log = vscode.window.createOutputChannel("Assay", { log: true });

const { showStatus, showChanges, applyChanges, resume, showBundle } = commandButtons;

/** The remedies for an error that act on a run. */
const onRuns: Remedy[] = [showStatus, applyChanges, resume];

/** Stops that the user asked for, and so already knows about. */
const ownStops: StopCode[] = [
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

/** The buttons, each for that run alone. Null is the milestone. */
export function about(runId: string | null, ...buttons: Remedy[]): Button[] {
  return buttons.map((button) => ({ ...button, args: [{ runId }] }));
}

/** The buttons, each refused once another milestone has taken that one's place. */
export function aboutMilestone(milestoneId: string, ...buttons: Remedy[]): Button[] {
  return buttons.map((button) => ({ ...button, args: [{ runId: null, milestoneId }] }));
}

/** The edge of everything that the user sets off: a failure becomes a notification. `runId` is what it was for. */
export async function reportingErrors(action: () => unknown, runId?: string | null): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (error instanceof AssayError) {
      const remedy = remedyFor(error, selectedModel());
      const offered = remedy ? [remedy] : [];
      const isForRun = runId !== undefined && offered.every((each) => onRuns.includes(each));
      return notify(
        // A stop that the user asked for is no failure.
        error.code === "cancelled" ? "Information" : "Error",
        inEditorWords(errorWords(error)),
        ...(isForRun ? about(runId, ...offered) : offered),
      );
    }
    log.error(error instanceof Error ? error : describeError(error));
    log.show(true);
    notify("Error", `Assay hit a bug: ${describeError(error)}`);
  }
}

export function announceStop(run: RunView): void {
  const { id, name, state, reason } = run;
  if (run.status === "complete") {
    const proof = isProven(run) ? "and proven" : "but not proven";
    notify("Information", `"${name}" is complete ${proof}.`, ...about(id, showChanges, applyChanges));
  } else if (run.question) {
    notify("Warning", `"${name}" needs you: ${run.question.message}`, ...about(id, showStatus));
  } else if (reason && !ownStops.includes(reason.code)) {
    notify("Warning", `"${name}" is ${state}. ${messageOf(reason)}`, ...about(id, ...waysOn(run)));
  }
}

export function announceMilestoneStop(milestone: MilestoneView): void {
  const { id, name, status, reason } = milestone;
  if (status === "complete") {
    notify(
      "Information",
      `The milestone "${name}" is complete.`,
      ...aboutMilestone(id, showBundle, applyChanges),
    );
  } else if (reason && !ownStops.includes(reason.code)) {
    const text = `The milestone "${name}" stopped. ${messageOf(reason)}`;
    notify("Warning", text, ...aboutMilestone(id, ...waysOn(milestone)));
  }
}

function waysOn(stopped: RunView | MilestoneView): Remedy[] {
  return [...stopRemedies(stopped), stopped.status === "budget_limited" ? resume : showStatus];
}

export async function confirm(message: string, detail: string, yes: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, yes)) === yes;
}

interface Asking extends vscode.InputBoxOptions {
  whenEmpty: string;
  /** Throws why the text will not do. The box then stays open, and says so. */
  check?(text: string): void;
}

function problemWith(text: string, { whenEmpty, check }: Asking): string | null {
  if (!text) return whenEmpty;
  try {
    check?.(text);
    return null;
  } catch (error) {
    return forInputBox(error instanceof AssayError ? inEditorWords(errorWords(error)) : describeError(error));
  }
}

/** Undefined when the user backs out. */
export async function askText(options: Asking) {
  typingIn.add(options);
  try {
    const text = await vscode.window.showInputBox({
      ignoreFocusOut: true,
      validateInput: (typed) => problemWith(typed.trim(), options),
      ...options,
      prompt: options.prompt && forInputBox(options.prompt),
    });
    return text?.trim();
  } finally {
    typingIn.delete(options);
  }
}

/** As with the CLI's `--message`, it is the commit's whole message. Empty asks for Assay's own. */
export function askForMessage(title: string, name: string): Promise<string | undefined> {
  return askText({
    title,
    prompt: `The commit's message for "${name}"`,
    placeHolder: "Leave it empty for the message that Assay writes",
    whenEmpty: "",
  });
}

interface Progress {
  signal: AbortSignal;
  onProgress(text: string): void;
  onStatus(text: string): void;
}

const inFlight = new Map<AbortController, Promise<unknown>>();

/** Does `work` under a notification. Undefined when the user or `token` cancelled it, or the window closed. */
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
