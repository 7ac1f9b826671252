import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { approveAccess } from "../../contract/access.ts";
import type { Contract } from "../../contract/contract.ts";
import { draftContract } from "../../contract/draft.ts";
import { checkInstructions } from "../../contract/profiles.ts";
import type { Lease } from "../../platform/lease.ts";
import { checkoutName } from "../../platform/repository.ts";
import { leftOutNotices, snapshot } from "../../platform/snapshot.ts";
import type { Driving, RunChoices, StartRequest } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep, warnWith } from "../../protocol/next-steps.ts";
import type { RunView } from "../../protocol/run.ts";
import type { Surroundings } from "../host.ts";
import { newRun, type Run, type RunOptions, type RunSeed } from "../machine/state.ts";
import { resumeRebuff } from "../machine/validity.ts";
import { assertRequirementReachable, chooseOptions } from "../options.ts";
import { whileTryingSandbox } from "../shells.ts";
import type { LaneStore } from "../store/lane-store.ts";
import { newRunId } from "../store/run-store.ts";
import { logLaunch } from "../store/setup-log.ts";
import { viewOf } from "../view.ts";
import { Controller } from "./controller.ts";
import { drive } from "./driver.ts";
import { equip } from "./equipment.ts";
import {
  currentRun,
  lanePollMs,
  rebuffError,
  refuseAttempt,
  steer,
  takeOver,
  waitForLease,
} from "./steer.ts";

/** What a plan's review adds to a start. Either may refuse it. */
interface Admission {
  examine(base: string, contract: Contract): Promise<void>;
  onLaunch(): void;
}

/** Starts a run and drives it until it stops. Whatever can be refused is refused before the lane changes. */
export async function startRun(
  surroundings: Surroundings,
  store: LaneStore,
  request: StartRequest,
  driving: Driving,
  admission?: Admission,
): Promise<RunView> {
  const { repository, host } = surroundings;
  const { base, name, contract, planPath, options, warnings } = await whileTryingSandbox(
    surroundings,
    request.sandbox,
    draftRun(surroundings, request),
  );
  for (const warning of warnings) warnWith(host.onWarning, warning);
  await admission?.examine(base.commit, contract);
  const seed = { name, planPath, contract, options, base: base.commit, checkout: checkoutName(repository) };
  return launch(surroundings, store, seed, driving, {
    replace: request.replace ?? false,
    uncommitted: base.uncommitted,
    async onLaunch() {
      admission?.onLaunch();
      if (request.allowRequests) approveAccess(repository, contract);
    },
  });
}

async function draftRun({ repository, host }: Surroundings, request: StartRequest) {
  const base = await snapshot(repository);
  const draft = await draftContract(repository, base.commit, request, request);
  const options = chooseOptions(host, request, { tokens: draft.tokens }, ["plannerModel"]);
  assertRequirementReachable(options, draft.contract);
  const warnings = [
    ...draft.warnings,
    ...(await checkInstructions(repository, base.commit)),
    ...(await leftOutNotices(repository, base.withheld)),
  ];
  return { ...draft, base, options, warnings };
}

interface Launching {
  replace: boolean;
  uncommitted: boolean;
  /** Called when nothing can be refused any more, before the run is in the journal. */
  onLaunch(run: Run): Promise<void>;
}

export async function launch(
  surroundings: Surroundings,
  store: LaneStore,
  seed: Omit<RunSeed, "id" | "worktree">,
  driving: Driving,
  { replace, uncommitted, onLaunch }: Launching,
): Promise<RunView> {
  const { repository } = surroundings;
  const equipment = await equip(surroundings, seed.options);
  driving.signal?.throwIfAborted();
  const id = newRunId();
  const lease = await emptyLane(surroundings, store, id, replace, driving.signal);
  try {
    const run = newRun({ ...seed, id, worktree: join(repository.worktreesDir, id) }, Date.now());
    const controller = new Controller(store, run);
    controller.listener = { onActivity: driving.onActivity };
    await logLaunch(repository, run);
    store.reserve.hold();
    await onLaunch(run);
    controller.dispatch({ type: "started" });
    for (const text of openingLines(run, uncommitted)) controller.show({ kind: "step", text });
    return await drive(repository, controller, equipment, store.name, driving);
  } finally {
    lease.release();
  }
}

export function resumeRun(
  surroundings: Surroundings,
  store: LaneStore,
  choices: RunChoices,
  driving: Driving,
): Promise<RunView> {
  return carryOn(surroundings, store, driving, async ({ run }) => {
    refuseAttempt(run, "resumed");
    if ((await driving.onlyIf?.(viewOf(run, store.name, false))) === false) {
      throw new AssayError("stale_run", "The run has changed meanwhile.", nextStep("see_run"));
    }
    const options = chooseOptions(surroundings.host, choices, run.options, ["plannerModel"]);
    if (choices.allowRequests) approveAccess(surroundings.repository, run.contract);
    return options;
  });
}

/** Drives the lane's run on. `prepare` has the lane to itself, and gives the options to go on with. */
export async function carryOn(
  surroundings: Surroundings,
  store: LaneStore,
  driving: Driving,
  prepare: (controller: Controller) => Promise<RunOptions>,
): Promise<RunView> {
  const { repository } = surroundings;
  const lease = await waitForLease(store, driving.signal);
  try {
    const controller = (await takeOver(repository, store)) ?? new Controller(store, currentRun(store));
    const options = await prepare(controller);
    const { run } = controller;
    const rebuff = resumeRebuff(run, options);
    if (rebuff) throw rebuffError(rebuff);
    assertRequirementReachable(options, run.contract);
    const equipment = await equip(surroundings, options);
    await logLaunch(repository, { ...run, options });
    store.reserve.hold();
    controller.dispatch({ type: "resume", options });
    return await drive(repository, controller, equipment, store.name, driving);
  } finally {
    lease.release();
  }
}

/** Returns the lease of the lane once it holds no run. */
async function emptyLane(
  { repository }: Surroundings,
  store: LaneStore,
  successor: string,
  replace: boolean,
  signal: AbortSignal | undefined,
): Promise<Lease> {
  for (;;) {
    const current = store.read();
    if (current) {
      if (current.status !== "complete" && !current.ending && !replace) throw unfinished(current, store.name);
      await steer(repository, store, current, { type: "replace", newRunId: successor });
    }
    const lease = await store.tryLease();
    if (lease && !store.read()) return lease;
    lease?.release();
    await delay(lanePollMs, null, { signal });
  }
}

function unfinished({ name, status }: Run, lane: string): AssayError {
  return new AssayError(
    "unfinished_run",
    `The lane ${lane} holds an unfinished run: "${name}" (${status.replace("_", " ")}).`,
    nextStep("replace_run"),
  );
}

function openingLines({ contract }: Run, uncommitted: boolean): string[] {
  const checks = contract.checks.map(
    ({ id, run, origin }) => `Check ${id}: ${run}${origin === "detected" ? " (detected)" : ""}`,
  );
  return [
    ...(uncommitted ? ["Starting from your working tree, uncommitted work included."] : []),
    ...(checks.length > 0
      ? checks
      : ["No checks were found. Assay will look for them again in the finished work."]),
  ];
}
