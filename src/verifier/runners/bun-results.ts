import { resolve } from "node:path";
import * as z from "zod";
import { readJunit } from "../reports/junit.ts";
import type { RawTest, Reading } from "../reports/report.ts";
import type { Recording } from "./relay.ts";

const fileHeading = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/;

/** The report gives the tests. Only the output tells why one failed, or that a file did not load. */
export async function readBun(recording: Recording): Promise<Omit<Reading, "runner">> {
  const cwd = recording.stream(z.object({ cwd: z.string() }))[0]?.cwd ?? ".";
  const lines = recording.stream(z.object({ line: z.string() })).map(({ line }) => line);
  const { errors, brokenFiles } = readOutput(lines);
  const xml = recording.text("junit.xml");
  const report = xml ? await readJunit([xml]) : { tests: [], problem: undefined };
  const tests = report.tests.map((test): RawTest => {
    const path = namesOf(test);
    if (path.join() === "(unhandled error)") return { ...test, path: [], loadFailure: true };
    return { ...test, path, message: errors.get(`${test.file}\n${path.join(" > ")}`) ?? test.message };
  });
  // Older versions leave these out of the report.
  const unreported = brokenFiles.filter(
    ({ file }) => !tests.some((test) => test.loadFailure && test.file === file),
  );
  const ranToItsEnd = lines.some((line) =>
    /^Ran \d+ tests? across|^(error: )?(No|0) test.* (found|matching)/.test(line),
  );
  return {
    tests: [...tests, ...unreported].map((test) => ({
      ...test,
      file: test.file && resolve(cwd, test.file),
    })),
    problem: ranToItsEnd ? report.problem : "bun test stopped before its tests had finished.",
  };
}

/** The suites start with the file, and the class name says them again, joined and inside out. */
function namesOf({ path, file }: RawTest): string[] {
  const names = path[0] === file ? path.slice(1) : path;
  const suites = names.slice(0, -2);
  const joined = names.at(-2)?.replaceAll("&gt;", ">");
  const repeats =
    suites.length > 0 && [suites.toReversed(), suites].some((each) => each.join(" > ") === joined);
  return repeats ? [...suites, ...names.slice(-1)] : names;
}

function readOutput(lines: string[]): { errors: Map<string, string>; brokenFiles: RawTest[] } {
  const errors = new Map<string, string>();
  const brokenFiles: RawTest[] = [];
  let file: string | undefined;
  let said: string[] = [];
  let rulesToCome = 0;
  const error = () => {
    const start = said.findIndex((line) => /^\w*error\b/i.test(line));
    return said.slice(Math.max(start, 0)).join("\n").trim();
  };
  for (const line of lines) {
    const heading = fileHeading.exec(line)?.[1];
    const failed = /^\(fail\) (.*?)(?: \[[\d.]+m?s\])?$/.exec(line)?.[1];
    if (heading) file = heading;
    else if (failed) {
      if (error() && !errors.has(`${file}\n${failed}`)) errors.set(`${file}\n${failed}`, error());
    } else if (line === "# Unhandled error between tests") rulesToCome = 2;
    else if (rulesToCome > 0 && /^-{10,}$/.test(line)) {
      if (--rulesToCome === 0)
        brokenFiles.push({ path: [], file, status: "failed", loadFailure: true, message: error() });
    } else if (!/^\((pass|skip|todo)\) /.test(line)) {
      said.push(line);
      continue;
    }
    said = [];
  }
  return { errors, brokenFiles };
}
