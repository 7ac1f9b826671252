import { createReadStream, statSync } from "node:fs";

/** A report's text, piece by piece. */
export type Chunks = AsyncIterable<string> | Iterable<string>;

const limitMegabytes = 64;

/** A problem when the reports of one check are too large together. It reads none of them. */
export function sizeProblem(files: string[]): string | undefined {
  const bytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
  if (bytes <= limitMegabytes * 2 ** 20) return undefined;
  return `The report is larger than the limit of ${limitMegabytes} MB. Leave captured output out of it, or split the check.`;
}

export async function* chunksOf(file: string): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const bytes of createReadStream(file)) yield decoder.decode(bytes, { stream: true });
}
