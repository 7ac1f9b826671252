import { isDeepStrictEqual } from "node:util";
import { changedInstructions } from "../../contract/instructions.ts";
import { redact } from "../../model/redaction/redact.ts";
import type { Attempt } from "../../objective/attempts.ts";
import { messageFor } from "../../objective/ship/change.ts";
import { commitFiles, commitTree, patch } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import type { Repository } from "../../platform/repository.ts";
import { grantText } from "../../protocol/grants.ts";
import type { Question } from "../../protocol/run.ts";
import type { Finding, Verdict } from "../../protocol/verdict.ts";
import { listedTests } from "../../verifier/compare/findings.ts";
import { loadBacklog, readSources } from "../backlog.ts";
import { differences } from "../commands/intake.ts";
import { idKey } from "../names.ts";
import { type Packet, stampPacket } from "../packet/packet.ts";
import { markVerified, type RecordEntry, recordPath, unverify } from "../record.ts";
import type { Setback } from "../state/history.ts";
import { type Ledger, syncBranch } from "../state/ledger.ts";
import type { Situation } from "../state/situation.ts";
import { escalations, type Standing } from "../state/standing.ts";
import { verdictFile, verdictPath } from "../state/verdict-file.ts";
import { announce, type Dispatch } from "./dispatch.ts";
import { checkFinalCommit } from "./verification.ts";

/** Puts the verified tree on the milestone's branch as one commit, followed by its packet, record changes and verdict. */
export async function land(
  dispatch: Dispatch,
  situation: Situation,
  { packet, history, binding }: Standing,
  run: Attempt,
): Promise<void> {
  const { surroundings, ledger } = dispatch;
  const { repository } = surroundings;
  const { sources } = situation;
  if (run.verdict?.commit !== run.head || run.verdict.base !== situation.tip || !history.launch)
    throw new Error(`${packet.id} has no verdict for its head on the branch's tip.`);

  // The approval is for the task's own change, which other tasks landing first do not alter.
  const change = digest([binding, await patch(repository, run.base, run.head)], 16);
  const grant = grantText({ kind: "accepted", subject: change });
  const others = proofsOf(situation.tasks).filter((other) => other.packet.id !== packet.id);
  const asked = questionBeforeLanding(packet, run, alteredProofs(run.verdict, others));
  const instructions = await changedInstructions(repository, run.base, run.head);
  const question =
    instructions.length > 0 ? escalations.instructions(packet, run, instructions, asked) : asked;
  if (question && !history.grants.includes(grant)) {
    const escalation = { question, binding, grants: grant };
    ledger.append({ type: "escalated", task: packet.id, escalation });
    return;
  }

  // The turns stay behind, with whatever they added and took out again. Base and tree are the verdict's own.
  const message = messageFor(await redact(packet.objective), `Task: ${packet.id}`, await redact(run.subject));
  const commit = await commitTree(repository, `${run.head}^{tree}`, situation.tip, message);
  const verdict = { ...run.verdict, commit };
  const record = sources[recordPath];
  const pinned = situation.backlog.record.filter(({ id }) => packet.pins.some((pin) => pin.id === id));
  const evidence = recordEvidence(pinned, [...others, { packet, verdict, isSplit: false }]);
  const files = {
    // Whatever the Executor did to the packets or the record is undone.
    ...differences(await readSources(repository, run.head), sources),
    [packet.file]: stampPacket(packet.text, { estimate: history.launch.estimate, attempt: history.attempts }),
    [verdictPath(packet.id)]: await verdictFile(packet, run, verdict),
    ...(record && { [recordPath]: markVerified(record, evidence) }),
  };
  const tip = await commitFiles(repository, commit, files, `Record the verdict on ${packet.id}`);
  ledger.append({ type: "verified", task: packet.id, tip, acceptance: { packet: packet.hash, verdict } });
  await syncBranch(repository, ledger);
  await run.removeWorktree();
  announce(dispatch, `Task ${packet.id} is verified.`);
}

/** One approval covers the whole change, so its question tells all that is approved. */
function questionBeforeLanding(packet: Packet, run: Attempt, altered: string[]): Question | null {
  if (!needsOwner(packet)) return altered.length > 0 ? escalations.alteredProofs(packet, altered) : null;
  return escalations.humanChecks(packet, run, altered);
}

/** Checks the final commit. Until that passes, nothing in the record is verified by the milestone's verdicts. */
export async function conclude(dispatch: Dispatch, situation: Situation): Promise<void> {
  const { ledger, surroundings } = dispatch;
  const { repository } = surroundings;
  const { tasks, backlog, sources } = situation;
  const final = await checkFinalCommit(dispatch, situation);
  const before = sources[recordPath] ?? "";
  const record =
    final.outcome === "pass"
      ? markVerified(before, recordEvidence(backlog.record, proofsOf(tasks)))
      : unverify(
          before,
          tasks.map(({ packet }) => verdictPath(packet.id)),
        );
  if (isDeepStrictEqual(loadBacklog({ [recordPath]: record }).record, backlog.record)) {
    ledger.append({ type: "final_check", final });
    return;
  }
  const files = { [recordPath]: record };
  const tip = await commitFiles(repository, final.commit, files, "Update the record after the final check");
  ledger.append({ type: "final_check", final, tip });
  await syncBranch(repository, ledger);
}

/** Takes a landed task's proof off the branch: its verdict, and what that verified in the record. */
export async function withdraw(
  repository: Repository,
  ledger: Ledger,
  situation: Situation,
  packet: Packet,
  setback: Setback,
): Promise<void> {
  const record = situation.sources[recordPath];
  const files = {
    [verdictPath(packet.id)]: null,
    ...(record && { [recordPath]: unverify(record, [verdictPath(packet.id)]) }),
  };
  const tip = await commitFiles(repository, situation.tip, files, `Withdraw the verdict on ${packet.id}`);
  ledger.append({ type: "turned_down", task: packet.id, setback, tip });
  await syncBranch(repository, ledger);
}

/** Closes an attempt that is over, and keeps what the retry needs. Its work stays on the task's branch. */
export async function closeAttempt({ ledger }: Dispatch, { packet, run }: Standing): Promise<void> {
  const failure = run?.failure ?? "Its run was lost or cleared before it could be checked.";
  const candidate = run && (await run.saveWork());
  await run?.removeWorktree();
  ledger.append({
    type: "turned_down",
    task: packet.id,
    setback: { failure, candidate, verdict: run?.verdict ?? null },
  });
}

/** What one task has shown so far. */
export interface Proof {
  packet: Packet;
  /** Null unless the task is verified. */
  verdict: Verdict | null;
  isSplit: boolean;
}

function proofsOf(tasks: Standing[]): Proof[] {
  return tasks.map(({ packet, state, history }) => ({
    packet,
    verdict: (state === "verified" && history.acceptance?.verdict) || null,
    isSplit: state === "split",
  }));
}

/** A task with only human checks lands on the Owner's word that they hold. */
function needsOwner({ checks, criteria }: Packet): boolean {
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
