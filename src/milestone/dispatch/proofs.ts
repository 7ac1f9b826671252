import type { Finding, Verdict } from "../../protocol/verdict.ts";
import { listedTests } from "../../verifier/compare/findings.ts";
import { idKey } from "../names.ts";
import type { Packet } from "../packet/packet.ts";
import type { RecordEntry } from "../record.ts";
import type { Standing } from "../state/standing.ts";
import { verdictPath } from "../state/verdict-file.ts";

/** What one task has shown so far. */
export interface Proof {
  packet: Packet;
  /** Null unless the task is verified. */
  verdict: Verdict | null;
  isSplit: boolean;
}

export function proofsOf(tasks: Standing[]): Proof[] {
  return tasks.map(({ packet, state, history }) => ({
    packet,
    verdict: (state === "verified" && history.acceptance?.verdict) || null,
    isSplit: state === "split",
  }));
}

/** A task with only human checks lands on the Owner's word that they hold. */
export function needsOwner({ checks, criteria }: Packet): boolean {
  return (
    checks.length === 0 &&
    criteria.every((criterion) => criterion.checks.length + criterion.preserves.length === 0)
  );
}

/**
 * The evidence for each entry that has earned `verified`, by id. Every task that pins it is done, with no human
 * check open, and their criteria about it are all proven, one at least by a witness. Where none is about
 * a requirement, it is their whole work that meets it.
 */
export function recordEvidence(entries: RecordEntry[], proofs: Proof[]): Record<string, string> {
  const evidence = entries.flatMap((entry) => {
    const pinning = proofs.filter(({ packet }) => packet.pins.some(({ id }) => id === entry.id));
    if (pinning.some(isOpen)) return [];
    const criteria = pinning.flatMap(({ packet, verdict }) =>
      (verdict?.criteria ?? [])
        .filter(({ state }) => state !== "human")
        .map((criterion) => ({ ...criterion, packet })),
    );
    const naming = criteria.filter(({ text }) => isAbout(text, entry));
    const claims = naming.length === 0 && entry.type === "requirement" ? criteria : naming;
    if (claims.some(({ state }) => state !== "proven")) return [];
    const witnessed = claims.filter(({ id, packet }) => !onlyPreserves(packet, id));
    const places = witnessed.map(({ id, packet }) => `${id} in ${verdictPath(packet.id)}`);
    return places.length > 0 ? [[entry.id, places.join(", ")]] : [];
  });
  return Object.fromEntries(evidence);
}

function isOpen({ packet, verdict, isSplit }: Proof): boolean {
  const awaitsPerson = packet.criteria.some(({ human }) => human) && !(verdict && needsOwner(packet));
  return awaitsPerson || (!verdict && !isSplit);
}

/** It names the entry, or has the same words. */
function isAbout(criterion: string, { id, text }: RecordEntry): boolean {
  const wordsOf = (prose: string) =>
    ` ${(idKey(prose).match(/[\p{L}\p{N}]+(?:[._-][\p{L}\p{N}]+)*/gu) ?? []).join(" ")} `;
  return wordsOf(criterion).includes(wordsOf(id)) || wordsOf(criterion) === wordsOf(text);
}

/** Such a criterion is proven by checks that were green already, so it has no witness. */
function onlyPreserves({ criteria }: Packet, id: string): boolean {
  return criteria.some((each) => each.id === id && each.checks.length === 0 && each.preserves.length > 0);
}

/** A sentence for each verified task whose witnesses a change may have rewritten under `may_change`. */
export function alteredProofs({ findings }: Verdict, earlier: Proof[]): string[] {
  const allowed = findings.filter(({ kind }) => kind === "allowed-change");
  return earlier.flatMap(({ packet, verdict }) => {
    const finding = verdict && allowed.find((each) => mayTouchWitness(each, verdict));
    return finding ? `${finding.message} Task ${packet.id} was verified before that change.` : [];
  });
}

/** Both lists are bounded, and a check with no report names no test. What cannot be ruled out counts. */
function mayTouchWitness(finding: Finding, { witnesses, witnessCount = 0, checks }: Verdict): boolean {
  const listed = listedTests(finding);
  const isCut = witnessCount > witnesses.length || listed.isCut;
  return witnesses.some(
    ({ check, test }) =>
      isCut ||
      !finding.file ||
      checks.some(({ id, tests }) => id === check && tests === null) ||
      listed.names(test),
  );
}
