import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadBacklog, readWorkingSources } from "../../src/milestone/backlog.ts";
import { historyOfTask } from "../../src/milestone/state/history.ts";
import { requireLedger } from "../../src/milestone/state/ledger.ts";
import { verifiedAt } from "../../src/milestone/state/verdict-file.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { testRepository } from "../support/repository.ts";
import { writeFiles } from "../support/scratch.ts";

/** One folder for each version of the formats, recorded by `npm run bench -- formats VERSION`. */
const fixtures = join(import.meta.dirname, "../fixtures/milestones");

test.each(readdirSync(fixtures))("a ledger, packet, record and verdict of %s open whole", async (fixture) => {
  const owner = testRepository({});
  cpSync(join(fixtures, fixture, ".assay"), join(owner.root, ".assay"), { recursive: true });
  const merged = owner.commit({});
  const repository = await openRepository(owner.root);
  writeFiles(repository.stateDir, {
    "milestones/current": "old\n",
    "milestones/old/ledger.jsonl": readFileSync(join(fixtures, fixture, "ledger.jsonl")),
  });

  const { packets, record, findings } = loadBacklog(readWorkingSources(repository));
  const { attempts, acceptance } = historyOfTask(requireLedger(repository).read(), "sum");
  expect([findings, record, attempts]).toMatchObject([[], [{ id: "R1", status: "verified" }], 2]);
  // A packet's hash must never change, or every verdict that is bound to it goes stale.
  expect(acceptance).toMatchObject({ packet: packets[0].hash, verdict: { proven: true } });
  expect(acceptance.verdict.typedGaps).toContainEqual({ kind: "no-sandbox" });
  expect(await verifiedAt(repository, merged, packets)).toEqual([packets[0].hash]);
});
