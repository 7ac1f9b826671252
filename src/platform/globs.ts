export type PathMatcher = (path: string) => boolean;

/** Matches paths as people name them: a file exactly, brackets and all; a folder, for all that it holds; or a glob. */
export async function pathMatcher(globs: string[]): Promise<PathMatcher> {
  if (globs.length === 0) return () => false;
  const { default: picomatch } = await import("picomatch");
  const names = globs.map((glob) => glob.replace(/\/$/, ""));
  const matches = picomatch([...names, ...names.map((name) => `${name}/**`)], { dot: true });
  return (path) => matches(path) || names.some((name) => path === name || path.startsWith(`${name}/`));
}
