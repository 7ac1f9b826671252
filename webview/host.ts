import type { PageMessage, ReviewDraft, ReviewMessage } from "../src/protocol/webview.ts";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): ReviewDraft | undefined;
  setState(draft: ReviewDraft): void;
};

const host = acquireVsCodeApi();

export function send(message: PageMessage | ReviewMessage): void {
  host.postMessage(message);
}

/** The editor keeps it while the page is hidden, and over a reload. */
export const draft = { read: () => host.getState(), write: (next: ReviewDraft) => host.setState(next) };

/** Listens first and only then says that the page is ready, so no snapshot is lost. */
export function connect<Snapshot>(onSnapshot: (snapshot: Snapshot) => void): void {
  window.addEventListener("message", ({ data, origin }: MessageEvent<Snapshot>) => {
    if (origin === window.origin) onSnapshot(data);
  });
  send({ type: "ready" });
}
