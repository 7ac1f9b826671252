import type { GitPlace } from "./git.ts";

/** What an object's id stands for never changes, whereas a name such as HEAD can move. */
const objectId = /^[0-9a-f]{40,}$/;

/** Remembers what was read from the `size` git objects that were asked for last. A failure is not remembered. */
export function objectCache<T>(size: number) {
  const results = new Map<string, Promise<T>>();
  return (place: GitPlace, revision: string, read: () => Promise<T>): Promise<T> => {
    if (!objectId.test(revision)) return read();
    const key = `${revision} ${place.root}`;
    const result =
      results.get(key) ??
      read().catch((error) => {
        results.delete(key);
        throw error;
      });
    results.delete(key);
    results.set(key, result);
    for (const old of [...results.keys()].slice(0, -size)) results.delete(old);
    return result;
  };
}
