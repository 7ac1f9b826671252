import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { draftContract } from "../../contract/draft.ts";
import { checkInstructions } from "../../contract/profiles.ts";
import { approveRequests } from "../../contract/requests.ts";
import type { Lease } from "../../platform/lease.ts";
import { snapshot } from "../../platform/snapshot.ts";
import type { Driving, RunChoices, StartRequest } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run.ts";
import type { Surroundings } from "../host.ts";
import { newRun, type Run } from "../machine/state.ts";
import { resumeRebuff } from "../machine/validity.ts";
import { assertRequirementReachable, chooseOptions } from "../options.ts";
import type { LaneStore } from "../store/lane-store.ts";
import { newRunId } from "../store/run-store.ts";
import { logLaunch } from "../store/setup-log.ts";
import { viewOf } from "../view.ts";
import { Controller } from "./controller.ts";
import { drive } from "./driver.ts";
import { equip } from "./equipment.ts";
import { Operations } from "./operations.ts";
import { currentRun, lanePollMs, rebuffError, steer, waitForLease } from "./steer.ts";
import { takeOver } from "./takeover.ts";

/** Starts a run and drives it until it stops. Whatever can be refused is refused before the lane changes. */
export async function startRun(
  { repository, host }: Surroundings,
  store: LaneStore,
  request: StartRequest,
  driving: Driving,
): Promise<RunView> {
  const base = await snapshot(repository);
  const { name, contract, planPath, tokens, warnings } = await draftContract(
    repository,
    base.commit,
    request,
    request,
  );
  const options = chooseOptions(host, request, { tokens });
  assertRequirementReachable(options, contract);
  warnings.push(...(await checkInstructions(repository, base.commit)));
  const equipment = await equip({ repository, host }, options);

  for (const warning of warnings) host.onWarning?.(warning);
  if (request.allowRequests) approveRequests(repository, contract);

  driving.signal?.throwIfAborted();
  const id = newRunId();
  const lease = await emptyLane({ repository, host }, store, id, request.replace ?? false, driving.signal);
  try {
    const worktree = join(repository.worktreesDir, id);
    const run = newRun({ id, name, planPath, contract, options, base: base.commit, worktree }, Date.now());
    const controller = new Controller(store, run);
    controller.listener = { onActivity: driving.onActivity };
    await logLaunch(repository, run);
    store.reserve.hold();
    controller.dispatch({ type: "started" });
    for (const text of openingLines(run, base.uncommitted)) controller.show({ kind: "step", text });
    return await drive(
      repository,
      controller,
      new Operations(repository, controller, equipment),
      store.name,
      driving,
    );
  } finally {
    lease.release();
  }
}

export async function resumeRun(
  { repository, host }: Surroundings,
  store: LaneStore,
  choices: RunChoices,
  driving: Driving,
): Promise<RunView> {
  const lease = await waitForLease(store, driving.signal);
  try {
    const controller = (await takeOver(repository, store)) ?? new Controller(store, currentRun(store));
    const { run } = controller;
    if (driving.onlyIf?.(viewOf(run, store.name, false)) === false) {
      throw new AssayError("stale_run", "The run has changed meanwhile.", "See `assay status`.");
    }
    const options = chooseOptions(host, choices, run.options);
    const rebuff = resumeRebuff(run, options);
    if (rebuff) throw rebuffError(rebuff);
    assertRequirementReachable(options, run.contract);
    const equipment = await equip({ repository, host }, options);
    if (choices.allowRequests) approveRequests(repository, run.contract);
    await logLaunch(repository, { ...run, options });
    store.reserve.hold();
    controller.dispatch({ type: "resume", options });
    return await drive(
      repository,
      controller,
      new Operations(repository, controller, equipment),
      store.name,
      driving,
    );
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
    "Resume it, replace it with --replace, or use another --lane.",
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
