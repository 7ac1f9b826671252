import * as z from "zod";
import { redact } from "../../model/redaction/redact.ts";
import type { Attempt } from "../../objective/attempts.ts";
import { listTree, readBlobText } from "../../platform/commits.ts";
import { parseJson } from "../../platform/jsonl.ts";
import type { Repository } from "../../platform/repository.ts";
import { clipMiddle } from "../../platform/text.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import type { Packet } from "../packet/packet.ts";

const evidenceLength = 2000;
/** A table of cases gives dozens, and `witnessCount` counts them all. */
const listedWitnesses = 5;
/** Hashes and ids are Assay's own, and a scanner could take them for secrets. */
const ownKeys = ["base", "commit", "contract", "packet", "id"];

export function verdictPath(taskId: string): string {
  return `.assay/verdicts/${taskId}.json`;
}

/**
 * What a reviewer needs of a task's verdict: what it is bound to, what it rests on and what it leaves open, redacted.
 * The ledger has the whole of it.
 */
export async function verdictFile(packet: Packet, run: Attempt, verdict: Verdict): Promise<string> {
  const { version, outcome, proven, base, commit, criteria, witnessCount, gaps } = verdict;
  const { evaluation } = run;
  const rows = [
    { version, task: packet.id, attempt: run.task.attempt, outcome, proven, witnessCount },
    { base, commit, packet: packet.hash, pins: packet.pins },
    ...(evaluation ? [{ evaluation: { verdict: evaluation.verdict, reason: evaluation.reason } }] : []),
  ];
  const lists = {
    criteria,
    checks: verdict.checks.map(({ id, command, outcome, tests }) => ({ id, command, outcome, tests })),
    witnesses: verdict.witnesses
      .slice(0, listedWitnesses)
      .map(({ check, test, origin }) => ({ check, test, origin })),
    findings: verdict.findings.map(({ id, kind, severity, message }) => ({ id, kind, severity, message })),
    gaps,
  };
  // A line for each fact, so that the file reads as a table beside the code.
  const line = async (value: unknown) => JSON.stringify(await publishable(value));
  const parts = (await Promise.all(rows.map(line))).map((row) => row.slice(1, -1));
  for (const [key, items] of Object.entries(lists)) {
    const lines = await Promise.all(items.map(line));
    parts.push(`"${key}":[${lines.map((each) => (lines.length > 1 ? `\n    ${each}` : each))}]`);
  }
  return `{\n  ${parts.join(",\n  ")}\n}\n`;
}

async function publishable(value: unknown): Promise<unknown> {
  if (typeof value === "string") return clipMiddle(await redact(value), evidenceLength);
  if (Array.isArray(value)) return Promise.all(value.map(publishable));
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).map(async ([key, field]) => [
    key,
    ownKeys.includes(key) ? field : await publishable(field),
  ]);
  return Object.fromEntries(await Promise.all(fields));
}

const boundSchema = z.object({ packet: z.string() });

/** Hashes of those `packets` whose verdict is in `commit` already, because their milestone was merged. */
export async function verifiedAt(
  repository: Repository,
  commit: string,
  packets: Packet[],
): Promise<string[]> {
  const verdicts = await listTree(repository, commit, ["--name-only"], [".assay/verdicts/"]);
  const hashes: string[] = [];
  for (const { id, hash } of packets.filter(({ id }) => verdicts.includes(verdictPath(id)))) {
    const text = await readBlobText(repository, commit, verdictPath(id));
    if (boundSchema.safeParse(parseJson(text)).data?.packet === hash) hashes.push(hash);
  }
  return hashes;
}
