import { statSync } from "node:fs";
import { attemptsSignature } from "../objective/attempts.ts";
import type { Surroundings } from "../objective/host.ts";
import { isLeased } from "../platform/lease.ts";
import type { Milestones } from "../protocol/milestone.ts";
import { currentLedger, dispatcherLease, requireLedger } from "./state/ledger.ts";

/** Each part loads on first use, so that a repository without a milestone pays for none. */
export function openMilestones(surroundings: Surroundings): Milestones {
  const { repository } = surroundings;
  const ledger = () => requireLedger(repository);
  const view = async (of = ledger()) => (await import("./state/view.ts")).milestoneView(surroundings, of);
  return {
    status: async () => (currentLedger(repository) ? view() : null),
    watch: (onChange) => watchMilestone(surroundings, onChange),
    check: async ({ signal, ...choices }) =>
      (await import("./commands/running.ts")).checkPackets(surroundings, choices, signal),
    start: async (plan, choices, driving = {}) =>
      (await import("./commands/planning.ts")).startMilestone(surroundings, plan, choices, driving),
    run: async (choices, driving = {}) =>
      (await import("./commands/running.ts")).runMilestone(surroundings, choices, driving),
    async answer(reply) {
      await (await import("./commands/steering.ts")).answer(surroundings, ledger(), reply);
      return view();
    },
    async halt(how) {
      // One that is stopped before the Planner's first draft is no longer the current one afterwards.
      const halted = ledger();
      await (await import("./commands/steering.ts")).halt(surroundings, halted, how);
      return view(halted);
    },
    reject: async (task, why, choices) =>
      (await import("./commands/planning.ts")).rejectTask(surroundings, task, why, choices),
    split: async (task, choices, driving = {}) =>
      (await import("./commands/planning.ts")).splitTask(surroundings, task, choices, driving),
    diff: async (paths = []) =>
      (await import("./commands/delivery.ts")).diffMilestone(surroundings, ledger(), paths),
    apply: async (options) =>
      (await import("./commands/delivery.ts")).applyMilestone(surroundings, ledger(), options),
    bundle: async (host) => (await import("./bundle/bundle.ts")).makeBundle(surroundings, ledger(), host),
    publish: async (options) =>
      (await import("./bundle/publish.ts")).publish(surroundings, ledger(), options),
  };
}

const watchIntervalMs = 250;

/** Polls, because the files may not exist yet, and because a dispatcher that dies writes nothing. */
function watchMilestone(surroundings: Surroundings, onChange: () => void): () => void {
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
  const size = statSync(ledger.file, { throwIfNoEntry: false })?.size;
  return [ledger.id, isLeased(dispatcherLease(repository)), size, attemptsSignature(surroundings)].join();
}
