import { Worker } from "node:worker_threads";

type Counter = (text: string) => Promise<number>;

let counter: Promise<Counter> | null = null;

/** In a thread of its own: loading the tokenizer, or counting a long text, would hold up the whole host. */
export async function countText(text: string): Promise<number> {
  counter ??= startCounter();
  return (await counter)(text);
}

async function startCounter(): Promise<Counter> {
  const { address } = await import("./tokenizer-thread.mjs");
  // The host's own flags, such as a debugger's port, are not for the thread.
  const worker = new Worker(new URL(address), { workerData: address, execArgv: [] });
  /** The thread answers in the order in which it was asked. */
  const waiting: { resolve(tokens: number): void; reject(error: unknown): void }[] = [];
  worker.on("message", (tokens: number) => {
    waiting.shift()?.resolve(tokens);
    if (waiting.length === 0) worker.unref();
  });
  worker.on("error", (error) => {
    counter = null;
    for (const { reject } of waiting.splice(0)) reject(error);
  });
  return (text) =>
    new Promise((resolve, reject) => {
      waiting.push({ resolve, reject });
      worker.ref();
      worker.postMessage(text);
    });
}
