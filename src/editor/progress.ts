import * as vscode from "vscode";
import { withoutLinks } from "./text.ts";

interface Progress {
  signal: AbortSignal;
  onProgress(text: string): void;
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
    const working = work({ signal, onProgress });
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
