import { createHash } from "node:crypto";

/** A short, stable name for any JSON value. */
export function digest(value: unknown, length = 32): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);
}
