import type { PageMessage, Snapshot } from "../src/protocol/webview.ts";

declare function acquireVsCodeApi(): { postMessage(message: PageMessage): void };

const host = acquireVsCodeApi();

export function send(message: PageMessage): void {
  host.postMessage(message);
}

/** Listens first and only then says that the page is ready, so no snapshot is lost. */
export function connect(onSnapshot: (snapshot: Snapshot) => void): void {
  window.addEventListener("message", ({ data, origin }: MessageEvent<Snapshot>) => {
    if (origin === window.origin) onSnapshot(data);
  });
  send({ type: "ready" });
}
