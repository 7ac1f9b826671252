import type { PageMessage, ReviewMessage } from "../src/protocol/webview.ts";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): unknown;
  setState(draft: unknown): void;
};

const host = acquireVsCodeApi();

export function send(message: PageMessage | ReviewMessage): void {
  host.postMessage(message);
}

/** A page has one draft. The editor keeps it while the page is hidden, and over a reload. */
export function draftStore<Draft>() {
  return { read: () => host.getState() as Draft | undefined, write: (next: Draft) => host.setState(next) };
}

/** Listens first and only then says that the page is ready, so no snapshot is lost. */
export function connect<Snapshot>(onSnapshot: (snapshot: Snapshot) => void): void {
  window.addEventListener("message", ({ data, origin }: MessageEvent<Snapshot>) => {
    if (origin === window.origin) onSnapshot(data);
  });
  send({ type: "ready" });
}
