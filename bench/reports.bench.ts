// Reads a report of 100,000 tests, beside JSON.parse of as many. Usage: npm run bench -- reports FORMAT
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { observe } from "../src/verifier/runners/observe.ts";
import { testCheck } from "../test/support/contract.ts";

const count = 100_000;
const format = (["junit", "tap"] as const).find((name) => name === process.argv[2]);
const lines = (line: (index: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i + 1)).join("\n");
const event = (i: number) =>
  JSON.stringify({ event: "test", path: [`case ${i}`], status: "passed", file: "a.js" });
const texts = {
  junit: () => `<testsuite>${lines((i) => `<testcase classname="a" name="case ${i}"/>`)}</testsuite>`,
  tap: () => `${lines((i) => `ok ${i} - case ${i}`)}\n1..${count}\n`,
  events: () => `{"event":"start","runner":"bench"}\n${lines(event)}\n{"event":"end"}\n`,
};

async function timed<T>(label: string, work: () => T | Promise<T>): Promise<T> {
  const startedAt = performance.now();
  const result = await work();
  console.log(`${label}: ${Math.round(performance.now() - startedAt)} ms`);
  return result;
}

const scratch = mkdtempSync(join(tmpdir(), "assay-bench-"));
const check = testCheck({ report: format ? { format, path: null } : null });
const input = { check, checkout: scratch, scratch, env: { PATH: process.env.PATH ?? "" } };
const { env, collect } = await timed("arming", () => observe(input));
writeFileSync(env.ASSAY_REPORT ?? join(scratch, "events", "1.jsonl"), texts[format ?? "events"]());
const report = await timed(`reading ${format ?? "events"}`, () => collect(""));
console.log(`peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
const json = JSON.stringify(report);
await timed("JSON.parse of the result", () => JSON.parse(json));
rmSync(scratch, { recursive: true });
if (report.state !== "whole" || report.tests.length !== count) throw new Error("The report was misread.");
