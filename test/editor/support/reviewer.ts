import { on, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { AssayApi, PlanReview, RunEvent } from "../../../src/protocol/extension-api.ts";

interface Methods extends Pick<AssayApi, "status" | "verify" | "pendingReviews" | "decide"> {
  heardReviews(): Promise<PlanReview[]>;
  heardEvents(): Promise<RunEvent[]>;
  invokeTool(input: object): Promise<string>;
}
type Call = [name: keyof Methods, ...values: unknown[]];
type Outcome = { value?: unknown; refused?: string };

/** Wakes the reviewer extension in a repository's next window, and has it call Assay. One call at a time. */
export async function outsideReviewer(repository: { write(files: Record<string, string>): void }) {
  // A call may last longer than an idle connection is kept.
  const server = createServer((_, response) => response.setHeader("connection", "close"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  repository.write({ ".reviewer": address, ".git/info/exclude": ".reviewer\n" });
  const requests = on(server, "request");
  const next = async (): Promise<[IncomingMessage, ServerResponse]> => (await requests.next()).value;
  let waiting: ServerResponse | undefined;

  async function together(...calls: Call[]): Promise<Outcome[]> {
    (waiting ?? (await next())[1]).end(JSON.stringify(calls));
    const [request, response] = await next();
    waiting = response;
    return (await json(request)) as Outcome[];
  }

  /** Rejects with the refusal's code, or with its message when it has none. */
  async function call<Name extends keyof Methods>(name: Name, ...values: unknown[]) {
    const [outcome] = await together([name, ...values]);
    if (outcome?.refused) throw new Error(outcome.refused);
    return outcome?.value as Awaited<ReturnType<Methods[Name]>>;
  }

  return { call, together };
}
