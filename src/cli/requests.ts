import { AssayError } from "../protocol/errors.ts";
import type { Flags } from "./flags.ts";
import { remark } from "./output.ts";

/** Does `work`. If the config's requests hold it back, a person at the terminal may approve them and go on. */
export async function withRequests<T>(
  { allowRequests = false }: Flags,
  signal: AbortSignal,
  work: (allowRequests: boolean) => Promise<T>,
): Promise<T> {
  try {
    return await work(allowRequests);
  } catch (error) {
    const isPending = error instanceof AssayError && error.code === "requests_pending";
    if (!isPending || !(await approvesRequests(error.message, signal))) throw error;
    return work(true);
  }
}

/** False when there is no terminal to ask at. */
export async function approvesRequests(message: string, signal: AbortSignal): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  remark([{ text: message, tone: "attention" }]);
  const { createInterface } = await import("node:readline");
  process.stderr.write("Approve that for this repository? [y/N] ");
  const answers = createInterface({ input: process.stdin, signal });
  const { value = "" } = await answers[Symbol.asyncIterator]().next();
  answers.close();
  return /^y(es)?$/i.test(value.trim());
}
