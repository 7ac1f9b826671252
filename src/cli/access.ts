import { AssayError } from "../protocol/errors.ts";
import { canAsk, confirms } from "./confirm.ts";
import type { Flags } from "./flags.ts";
import { remark } from "./output.ts";

/** Does `work`. If the access that the config asks for holds it back, a person at the terminal may approve that and go on. */
export async function withAccess<T>(
  { allowRequests = false }: Flags,
  signal: AbortSignal,
  work: (allowRequests: boolean) => Promise<T>,
): Promise<T> {
  try {
    return await work(allowRequests);
  } catch (error) {
    const isPending = error instanceof AssayError && error.code === "requests_pending";
    if (!isPending || !(await approvesAccess(error.message, signal))) throw error;
    return work(true);
  }
}

/** False when there is no terminal to ask at. */
export async function approvesAccess(message: string, signal: AbortSignal): Promise<boolean> {
  if (!canAsk()) return false;
  remark([{ text: message, tone: "attention" }]);
  return confirms("Approve that for this repository?", signal);
}
