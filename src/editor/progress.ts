import * as vscode from "vscode";
import { withoutLinks } from "./text.ts";

interface Progress {
  signal: AbortSignal;
  onProgress(text: string): void;
}

/** Does `work` under a notification. Undefined when the Owner cancelled it, or the window closed. */
export async function cancellable<T>(
  { subscriptions }: vscode.ExtensionContext,
  title: string,
  work: (progress: Progress) => Promise<T>,
): Promise<T | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    const controller = new AbortController();
    const { signal } = controller;
    cancellation.onCancellationRequested(() => controller.abort());
    subscriptions.push({ dispose: () => controller.abort() });
    const onProgress = (text: string) => progress.report({ message: withoutLinks(text) });
    return work({ signal, onProgress }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      return undefined;
    });
  });
}
