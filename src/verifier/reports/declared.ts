import { appendFileSync, readFileSync, realpathSync, statSync } from "node:fs";
import { relative, sep } from "node:path";
import type { Check } from "../../contract/contract.ts";
import { unlessMissing } from "../../platform/files.ts";
import type { Reading } from "./report.ts";
import { type Chunks, chunksOf, sizeProblem } from "./report.ts";

type Declaration = NonNullable<Check["report"]>;

const readers = {
  junit: async (chunks: Chunks) => (await import("./junit.ts")).readJunit(chunks),
  tap: async (chunks: Chunks) => (await import("./tap.ts")).readTap(chunks),
};

/** White space, so it means nothing in either format. */
const oldMark = "\n \t\t \t   \t \t\t\t  \t \n";

/** Call it before the check runs: a file that is there already counts only if the check writes it again. */
export async function watchDeclaredReport(
  { format, path }: Declaration,
  { checkout, cwd }: { checkout: string; cwd: string },
  reportFile: string,
): Promise<(output: string) => Promise<Reading[]>> {
  const matches = async () => (path ? await findFiles(path, cwd) : []);
  const old = await matches();
  for (const file of old) markAsOld(file, checkout);
  const before = new Map(old.map((file) => [file, versionOf(file)]));
  const hasChanged = (file: string) => versionOf(file) !== before.get(file);
  const broken = (problem: string): Reading[] => [{ runner: format, tests: [], problem }];

  async function read(output: string): Promise<Reading[]> {
    const changed = (path ? await matches() : [reportFile]).filter(hasChanged);
    const tooLarge = sizeProblem(changed);
    if (tooLarge) return broken(tooLarge);
    const files = changed.filter((file) => old.length === 0 || !readFileSync(file).includes(oldMark));
    if (files.length === 0 && format === "tap" && !path) return [await readers.tap([output])];
    if (files.length === 0) {
      const stale = before.size > 0 ? " A file that was there before it ran does not count." : "";
      return broken(`The check wrote no report to ${path ?? "$ASSAY_REPORT"}.${stale}`);
    }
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

/** Times cannot tell a touch from a rewrite, nor can content when a report comes out the same. A rewrite drops the mark. */
function markAsOld(file: string, checkout: string): void {
  if (realpathSync(file).startsWith(realpathSync(checkout) + sep)) appendFileSync(file, oldMark);
}

/** Changes when the file is written. Undefined when there is no regular file. */
function versionOf(file: string): string | undefined {
  const stats = unlessMissing(() => statSync(file, { bigint: true }));
  return stats?.isFile() ? `${stats.mtimeNs} ${stats.size}` : undefined;
}
