import { leftOut, quote } from "./quote.ts";

/** Room for a file's name and a few lines. */
const minFileChars = 400;

/** The patch in about `maxChars`. Small files stay whole and large ones share the rest, so none hides another. */
export function quoteDiff(diff: string, maxChars: number): string[] {
  const files = diff.split(/(?<=\n)(?=diff --git )/);
  const sizes = files.map((file) => quote(file.slice(0, maxChars + 1), Infinity).length);
  const share = Math.min(fairShare(sizes, maxChars), maxChars);
  if (share >= Math.min(minFileChars, maxChars)) return files.map((file) => quote(file, share));

  const shownCount = Math.floor((maxChars * 0.7) / minFileChars);
  const names = files.slice(shownCount).map((file) => file.split("\n", 1)[0]);
  return [
    ...files.slice(0, shownCount).map((file) => quote(file, minFileChars)),
    ...leftOut(names.length, "more changed file"),
    quote(names.join("\n"), maxChars * 0.3),
  ];
}

/** The largest cap on each size that keeps their sum within `total`. */
function fairShare(sizes: number[], total: number): number {
  let remaining = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(remaining / (sizes.length - index));
    if (size > share) return share;
    remaining -= size;
  }
  return Infinity;
}
