import * as z from "zod";
import { parseBody, rootCause, Trouble, troubleInResponse, troubleInStream } from "./trouble.ts";

export const errorBodySchema = z.object({ error: z.union([z.string(), z.looseObject({})]) });
const checkUrl = "Check that the base URL is that of an API which can stream; it usually ends in /v1.";

/** One request over HTTP. It passes on only the kind of reply that is expected, and gives up on a silent server. */
export class Exchange {
  /** Null until the server answers. */
  status: number | null = null;
  /** Set when the server's silence ended the exchange. */
  silence: Trouble | null = null;
  readonly #abort = new AbortController();
  readonly #idleTimer: NodeJS.Timeout;
  readonly #cancel: AbortSignal;
  readonly #expected: "stream" | "document";

  constructor(cancel: AbortSignal, idleTimeoutMs: number, expected: "stream" | "document" = "stream") {
    this.#cancel = cancel;
    this.#expected = expected;
    this.#idleTimer = setTimeout(() => {
      const code = this.status === null ? "unreachable" : "stream_cut";
      this.silence = new Trouble(code, `The server sent nothing for ${idleTimeoutMs / 1000} s`);
      this.close();
    }, idleTimeoutMs);
    cancel.addEventListener("abort", this.close);
  }

  readonly fetch: typeof fetch = async (url, init) => {
    // Following a redirect would carry the key to an address that the Owner never chose.
    const response = await fetch(url, { ...init, signal: this.#abort.signal, redirect: "manual" }).catch(
      (error: unknown) => {
        throw new Trouble("unreachable", rootCause(error));
      },
    );
    this.status = response.status;
    this.#idleTimer.refresh();
    const unexpected = this.#expected === "stream" ? /json|html/ : /html/;
    const isUnexpected = unexpected.test(response.headers.get("content-type") ?? "");
    if (!response.ok || isUnexpected || !response.body) throw await troubleWith(response);
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, output) => {
        this.#idleTimer.refresh();
        output.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(watch), response);
  };

  readonly close = (): void => {
    clearTimeout(this.#idleTimer);
    this.#cancel.removeEventListener("abort", this.close);
    this.#abort.abort();
  };
}

async function troubleWith(response: Response): Promise<Trouble> {
  const { status, headers } = response;
  const body = await response.text().catch(() => "");
  if (status >= 400) return troubleInResponse(status, headers, body, Date.now());
  if (!response.ok) {
    return new Trouble("bad_request", `It redirects to ${headers.get("location")}`, { nextStep: checkUrl });
  }
  const error = errorBodySchema.safeParse(parseBody(body)).data;
  if (error) return troubleInStream(error);
  const detail = `It answered with ${headers.get("content-type") ?? "nothing"} instead of a stream`;
  return new Trouble("bad_request", detail, { nextStep: checkUrl });
}
