import { createRequire } from "node:module";

/**
 * Gives a function that sets V8's `flags` until every caller has released them. The `defaults` are put back because V8
 * refuses cached code, the launcher's and Node's own, that was made under other flags.
 */
export function flagHolder(flags: string, defaults: string): () => () => void {
  let holds = 0;
  return () => {
    // An embedder may have frozen the flags, and setting one would then abort the process.
    if (process.versions.electron) return () => {};
    const { setFlagsFromString }: typeof import("node:v8") = createRequire(import.meta.url)("node:v8");
    if (holds++ === 0) setFlagsFromString(flags);
    return () => {
      if (--holds === 0) setFlagsFromString(defaults);
    };
  };
}
