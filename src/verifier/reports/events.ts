import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import * as z from "zod";
import { parseJson } from "../../platform/jsonl.ts";
import type { Reading } from "./report.ts";
import { sizeProblem } from "./report.ts";

/** What hooks write: one JSON line each, every process to a fresh file whose name starts with the time. */
const eventSchema = z.discriminatedUnion("event", [
  z.object({ event: z.literal("start"), runner: z.string(), isolated: z.boolean().optional() }),
  /** If this is a process's last word, the file ended it while loading. Null takes that back. */
  z.object({ event: z.literal("loading"), file: z.string().nullable() }),
  z.object({
    event: z.literal("test"),
    path: z.array(z.string()),
    status: z.enum(["passed", "failed", "skipped"]),
    file: z.string().optional(),
    line: z.number().optional(),
    message: z.string().optional(),
    loadFailure: z.boolean().optional(),
    /** Its failed subtests. */
    faults: z.array(z.object({ kind: z.string(), text: z.string() })).optional(),
    skippedParts: z.number().optional(),
  }),
  /** The canary found that this assertion function, such as `assert.equal`, no longer fails. */
  z.object({ event: z.literal("disarmed"), what: z.string() }),
  /** Every test has been reported. */
  z.object({ event: z.literal("end") }),
]);

const unknownRunner = "test runner";

export async function readEvents(folder: string): Promise<Reading[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const files = entries.flatMap((entry) => (entry.isFile() ? join(folder, entry.name) : [])).sort();
  const problem = sizeProblem(files);
  if (problem) return [{ runner: unknownRunner, tests: [], problem }];
  const readings: Reading[] = [];
  for (const file of files) readings.push(readProcess(await readFile(file, "utf8")));
  return readings;
}

function readProcess(text: string): Reading {
  const reading: Reading = { runner: unknownRunner, tests: [] };
  let last: z.infer<typeof eventSchema> | undefined;
  for (const line of text.split("\n").filter(Boolean)) {
    const { data: event } = eventSchema.safeParse(parseJson(line));
    if (!event || (event.event === "start") !== (last === undefined)) {
      return { ...reading, problem: `The report of ${reading.runner} is malformed.` };
    }
    if (event.event === "start") Object.assign(reading, { runner: event.runner, isolated: event.isolated });
    if (event.event === "test") reading.tests.push(event);
    // The canary may speak at any time, even after the end.
    if (event.event === "disarmed") reading.disarmed = [...(reading.disarmed ?? []), event.what];
    else last = event;
  }
  if (last?.event === "end") return reading;
  if (last?.event === "loading" && last.file) {
    const message = "The process ended while this file was loading.";
    reading.tests.push({ path: [], file: last.file, status: "failed", loadFailure: true, message });
  }
  const file = reading.tests.at(-1)?.file;
  const where = file ? `, in or after ${basename(file)}` : "";
  return { ...reading, problem: `${reading.runner} stopped before its tests had finished${where}.` };
}
