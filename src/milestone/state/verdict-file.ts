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
/** Hashes and ids are Assay's own, and a scanner could take them for secrets. */
const ownKeys = ["base", "commit", "contract", "packet", "id"];

export function verdictPath(taskId: string): string {
  return `.assay/verdicts/${taskId}.json`;
}

/** A task's verdict as the team reviews it: bound to commit, packet and pins, with bounded, redacted evidence. */
export async function verdictFile(packet: Packet, run: Attempt, verdict: Verdict): Promise<string> {
  // Logs and screenshots stay on this machine.
  const checks = verdict.checks.map((check) => ({ ...check, log: null, screenshots: undefined }));
  const file = {
    task: packet.id,
    packet: packet.hash,
    pins: packet.pins,
    attempt: run.task.attempt,
    ...verdict,
    checks,
    evaluation: run.evaluation,
  };
  return `${JSON.stringify(await publishable(file), null, 2)}\n`;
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
