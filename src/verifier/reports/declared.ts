import { statSync } from "node:fs";
import { relative } from "node:path";
import type { Check } from "../../contract/contract.ts";
import { unlessMissing } from "../../platform/errno.ts";
import { type Chunks, chunksOf, sizeProblem } from "./files.ts";
import type { Reading } from "./reading.ts";

type Declaration = NonNullable<Check["report"]>;

const readers = {
  junit: async (chunks: Chunks) => (await import("./junit.ts")).readJunit(chunks),
  tap: async (chunks: Chunks) => (await import("./tap.ts")).readTap(chunks),
};

/** Call it before the check runs: a file that is there already counts only if the check writes it again. */
export async function watchDeclaredReport(
  { format, path }: Declaration,
  cwd: string,
  reportFile: string,
): Promise<(output: string) => Promise<Reading[]>> {
  const matches = async () => (path ? await findFiles(path, cwd) : []);
  const before = new Map((await matches()).map((file) => [file, versionOf(file)]));
  const isFresh = (file: string) => versionOf(file) !== before.get(file);
  const broken = (problem: string): Reading[] => [{ runner: format, tests: [], problem }];

  async function read(output: string): Promise<Reading[]> {
    const files = (path ? await matches() : [reportFile]).filter(isFresh);
    if (files.length === 0 && format === "tap" && !path) return [await readers.tap([output])];
    if (files.length === 0) {
      const stale = before.size > 0 ? " A file that was there before it ran does not count." : "";
      return broken(`The check wrote no report to ${path ?? "$ASSAY_REPORT"}.${stale}`);
    }
    const tooLarge = sizeProblem(files);
    if (tooLarge) return broken(tooLarge);
    const readings: Reading[] = [];
    for (const file of files) {
      const reading = await readers[format](chunksOf(file));
      if (reading.problem && path) reading.problem = `${relative(cwd, file)}: ${reading.problem}`;
      readings.push(reading);
    }
    return readings;
  }

  return async (output) => {
    const readings = await read(output);
    const empty = readings.every(({ tests, problem }) => tests.length === 0 && !problem);
    return empty ? broken("The report holds no tests.") : readings;
  };
}

async function findFiles(pattern: string, cwd: string): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const ignore = ["**/node_modules/**", "**/.git/**"];
  return (await glob(pattern, { cwd, ignore, absolute: true, dot: true, followSymbolicLinks: false })).sort();
}

/** Changes when the file is written. Undefined when there is no regular file. */
function versionOf(file: string): string | undefined {
  const stats = unlessMissing(() => statSync(file, { bigint: true }));
  return stats?.isFile() ? `${stats.mtimeNs} ${stats.size}` : undefined;
}
