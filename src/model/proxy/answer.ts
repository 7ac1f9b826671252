import type { ServerResponse } from "node:http";
import type { Adapter } from "./adapter.ts";

/** The proxy's side of one exchange with the agent. Writing to an agent that has left does nothing. */
export class Answer {
  readonly #response: ServerResponse;
  readonly #adapter: Adapter;

  constructor(response: ServerResponse, adapter: Adapter) {
    this.#response = response;
    this.#adapter = adapter;
  }

  /** Ends the answer, with a JSON document unless it is a stream. */
  end(document?: string): void {
    if (document === undefined) this.#response.end();
    else this.#response.writeHead(200, { "content-type": "application/json" }).end(document);
  }

  event({ event, data }: { event?: string; data: string }): void {
    this.#stream(`${event ? `event: ${event}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`);
  }

  keepAlive(): void {
    this.#stream(":\n\n");
  }

  fail(status: number, message: string): void {
    if (this.#response.headersSent) {
      const { event, data } = this.#adapter.errorEvent(message);
      this.event({ event, data: JSON.stringify(data) });
      this.end();
      return;
    }
    this.#response
      .writeHead(status, { "content-type": "application/json", "x-should-retry": String(status >= 500) })
      .end(JSON.stringify(this.#adapter.errorBody(status, message)));
  }

  /** The status waits for the first event, so that a stream which opens with an error is answered as one. */
  #stream(text: string): void {
    if (!this.#response.headersSent) {
      this.#response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
    }
    this.#response.write(text);
  }
}
