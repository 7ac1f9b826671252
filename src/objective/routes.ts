import { join } from "node:path";
import { readUserConfig } from "../contract/user-config.ts";
import { userFolders } from "../platform/folders.ts";
import { withLease } from "../platform/lease.ts";

/** A machine has room for one local model at work, so its Executor and its Planner take turns. */
export function withRoute<T>(model: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  if (readUserConfig().routes.local?.model !== model) return work();
  return withLease(join(userFolders().data, "local-model.json"), work, signal);
}
