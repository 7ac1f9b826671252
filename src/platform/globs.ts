export type PathMatcher = (path: string) => boolean;

const plainName = /^\w[\w./-]*$/;

/** Matches paths as people name them: a file exactly, brackets and all; a folder, for all that it holds; or a glob. */
export async function pathMatcher(globs: string[]): Promise<PathMatcher> {
  const names = globs.map((glob) => glob.replace(/\/$/, ""));
  const isNamed: PathMatcher = (path) => names.some((name) => path === name || path.startsWith(`${name}/`));
  // Compiling is what takes time, and a milestone has thousands of plain names.
  const patterns = names.filter((name) => !plainName.test(name));
  if (patterns.length === 0) return isNamed;
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch([...patterns, ...patterns.map((name) => `${name}/**`)], { dot: true });
  return (path) => matches(path) || isNamed(path);
}
