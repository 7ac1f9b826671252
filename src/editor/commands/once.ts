const inFlight = new Set<string>();

/** Does nothing while work with the same key is under way, as after the first press of a double click. */
export async function once<T>(key: string, work: () => Promise<T>): Promise<T | undefined> {
  if (inFlight.has(key)) return undefined;
  inFlight.add(key);
  try {
    return await work();
  } finally {
    inFlight.delete(key);
  }
}
