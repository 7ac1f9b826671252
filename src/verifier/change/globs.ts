export type Matcher = (path: string) => boolean;

/** Matches the Owner's globs. A folder's name stands for all that it holds. */
export async function matcher(globs: string[]): Promise<Matcher> {
  if (globs.length === 0) return () => false;
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(
    globs.flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]),
    { dot: true },
  );
  return (path) => matches(path);
}
