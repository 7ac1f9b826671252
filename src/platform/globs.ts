/** Tells whether a path is one of `inputs`: a file by its exact name, a folder's contents, or a glob's match. */
export async function inputMatcher(inputs: string[]): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(inputs, { dot: true });
  return (path) => matches(path) || inputs.some((input) => path === input || path.startsWith(`${input}/`));
}
