import { statSync } from "node:fs";
import type { Surroundings } from "../../objective/host.ts";
import { storeOf } from "../../objective/lane.ts";
import { laneNames } from "../../objective/store/lane-store.ts";
import { isLeased } from "../../platform/lease.ts";
import { isTaskLane } from "../../protocol/milestone.ts";
import { currentLedger, dispatcherLease } from "./ledger.ts";

const watchIntervalMs = 250;

/** Polls, because the files may not exist yet, and because a dispatcher that dies writes nothing. */
export function watchMilestone(surroundings: Surroundings, onChange: () => void): () => void {
  let last = signature(surroundings);
  const timer = setInterval(() => {
    const previous = last;
    last = signature(surroundings);
    if (last !== previous) onChange();
  }, watchIntervalMs);
  return () => clearInterval(timer);
}

function signature(surroundings: Surroundings): string {
  const { repository } = surroundings;
  const ledger = currentLedger(repository);
  if (!ledger) return "";
  const journals = laneNames(repository)
    .filter(isTaskLane)
    .map((lane) => storeOf(surroundings, lane).journalFile);
  const sizes = [ledger.file, ...journals].map((file) => statSync(file, { throwIfNoEntry: false })?.size);
  return [ledger.id, isLeased(dispatcherLease(repository)), ...sizes].join();
}
