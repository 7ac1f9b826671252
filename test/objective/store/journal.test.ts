import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openJournal } from "../../../src/objective/store/journal.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { testRun } from "../story.ts";

function journalWith(...runs) {
  const file = join(scratchFolder(), "journal.jsonl");
  const journal = openJournal(file);
  for (const run of runs) journal.put(run);
  return { file, journal };
}

const run = testRun();

test("the last snapshot is the run", () => {
  expect(journalWith(run, { ...run, turn: 4 }).journal.replay()).toEqual({
    run: { ...run, turn: 4 },
    damaged: 0,
  });
});

test("a tombstone applies only when id and revision match", () => {
  const { journal } = journalWith(run);
  journal.clear({ ...run, revision: 2 });
  journal.clear({ ...run, id: "other" });
  expect(journal.replay().run).toEqual(run);
  journal.clear(run);
  expect(journal.replay().run).toBeNull();
});

test("a torn entry is skipped and counted, stays in the file, and spoils no later one", () => {
  const { file, journal } = journalWith(run);
  appendFileSync(file, '{"version":1,"type":"put","ru');
  const torn = readFileSync(file, "utf8");
  expect(journal.replay()).toEqual({ run, damaged: 1 });
  journal.put({ ...run, turn: 1 });
  expect(journal.replay().run.turn).toBe(1);
  expect(readFileSync(file, "utf8").startsWith(torn)).toBe(true);
});

test("a journal from a newer version is refused", () => {
  const { file, journal } = journalWith(run);
  appendFileSync(file, '{"version":3,"type":"patch"}\n');
  expect(() => journal.replay()).toThrow(/newer Assay/);
});

const limited = {
  ...run,
  owner: { ...run.owner, approvals: ["a finding"] },
  options: { ...run.options, requests: 9 },
};

test("a write that never finished costs nothing, wherever it was cut and whatever it left", () => {
  const { file, journal } = journalWith(limited);
  const line = readFileSync(file, "utf8");
  writeFileSync(file, `${line}\0\0\0\0`);
  expect(journal.replay()).toEqual({ run: limited, damaged: 1 });
  rmSync(`${file}.copy`);
  for (let length = 1; length < line.length - 1; length += length < line.length - 40 ? 13 : 1) {
    writeFileSync(file, line + line.slice(0, length));
    expect(journal.replay().run, line.slice(0, length)).toEqual(limited);
  }
});

test("a snapshot that is lost with its copy pauses the run, ends its approvals and spends its budget", () => {
  const { file, journal } = journalWith(limited, { ...limited, turn: 7 });
  rmSync(`${file}.copy`);
  writeFileSync(file, readFileSync(file, "utf8").replace('"turn":7', '"turn":1'));
  expect(journal.replay()).toMatchObject({
    run: { status: "paused", owner: { approvals: [] }, options: { requests: 0 } },
    damaged: 1,
  });
});

test("a damaged tombstone still holds", () => {
  const { file, journal } = journalWith(run);
  journal.clear(run);
  writeFileSync(file, readFileSync(file, "utf8").replace('"clear"', '"cleas"'));
  expect(journal.replay()).toEqual({ run: null, damaged: 1 });
});
