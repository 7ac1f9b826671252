import { type FinalResults, Parser, type Result } from "tap-parser";
import type { Chunks, RawTest, Reading } from "./report.ts";

export async function readTap(chunks: Chunks): Promise<Reading> {
  const parser = new Parser();
  const problems: string[] = [];
  const tests = follow(parser, problems);
  for await (const chunk of chunks) {
    // The parser takes time that grows with the square of a piece's length, so it gets single lines.
    for (const line of chunk.replaceAll("\r", "").split(/(?<=\n)/)) parser.write(line);
  }
  parser.end();
  return { runner: "tap", tests, problem: problems[0] };
}

/** The tests of one level, which fill in as the parser goes. Subtests precede the line that names them. */
function follow(parser: Parser, problems: string[]): RawTest[] {
  const tests: RawTest[] = [];
  let subtests: RawTest[] = [];
  parser.on("child", (child: Parser) => {
    subtests = follow(child, problems);
  });
  parser.on("assert", (result: Result) => {
    const test = testOf(result);
    for (const subtest of subtests) {
      const status = test.status === "skipped" ? "skipped" : subtest.status;
      tests.push({ ...subtest, status, path: [...test.path, ...subtest.path] });
    }
    const failsAlone = test.status === "failed" && !subtests.some(({ status }) => status === "failed");
    if (result.diag?.type !== "suite" || failsAlone) tests.push(test);
    subtests = [];
  });
  parser.on("complete", (results: FinalResults) => {
    const problem = problemOf(results, parser);
    if (problem) problems.push(problem);
  });
  return tests;
}

function testOf({ name, ok, skip, todo, diag }: Result): RawTest {
  const path = [name.trim() || "(unnamed)"];
  if (skip || todo) return { path, status: "skipped" };
  if (ok) return { path, status: "passed" };
  const message = [diag?.message, diag?.error].find((text) => typeof text === "string");
  return { path, status: "failed", message };
}

function problemOf({ bailout, plan, count, failures }: FinalResults, parser: Parser): string | undefined {
  if (bailout) return `The TAP report bails out${bailout === true ? "" : `: ${bailout}`}.`;
  if (plan.start === null || plan.end === null || (parser.syntheticPlan && parser.level === 0)) {
    return "The TAP report has no plan (a line like 1..5), so it may be cut short.";
  }
  const planned = plan.end - plan.start + 1;
  if (planned !== count) return `The TAP report plans ${planned} tests but holds ${count}.`;
  const fault = failures.find(({ tapError }) => tapError)?.tapError;
  return fault ? `The TAP report is malformed: ${fault}.` : undefined;
}
