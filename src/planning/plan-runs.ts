import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pendingAccess } from "../contract/access.ts";
import type { Check, Contract } from "../contract/contract.ts";
import { draftContract } from "../contract/draft.ts";
import { assertOwner, type Surroundings } from "../objective/host.ts";
import { storeOf } from "../objective/lane.ts";
import { rebuffOf } from "../objective/machine/validity.ts";
import { startRun } from "../objective/runner/launch.ts";
import { currentRun, rebuffError, steer } from "../objective/runner/steer.ts";
import type { Driving, PlanSource, StartRequest } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import type { RunView } from "../protocol/run.ts";
import { baselineOf, type Desk } from "./checkpoint.ts";
import { saveNewPlan } from "./plan-files.ts";
import { offerDecision, planToExecute } from "./reviews.ts";

/** The file is read once, so the text that is decided on is the text that is frozen. */
export function startPlanRun(
  surroundings: Surroundings,
  lane: string,
  request: StartRequest & PlanSource,
  driving: Driving,
): Promise<RunView> {
  const { text, decide } = planToExecute(surroundings.repository, request.plan, "run", request.reviewId);
  const { onActivity, signal = new AbortController().signal } = driving;
  const desk = { ...surroundings, sandbox: request.sandbox, onActivity, signal };
  return startRun(surroundings, storeOf(surroundings, lane), { ...request, text }, driving, {
    examine: (base, contract) => refuseUnableChecks({ ...desk, base }, contract),
    onLaunch: decide,
  });
}

/** Saves the new text as a plan of its own, and freezes it as the run's next revision. */
export async function editPlanRun(
  surroundings: Surroundings,
  lane: string,
  objective: string,
): Promise<void> {
  assertOwner();
  const { repository } = surroundings;
  const store = storeOf(surroundings, lane);
  const run = currentRun(store);
  const rebuff = rebuffOf(run, { type: "edit", objective });
  if (rebuff) throw rebuffError(rebuff);
  const text = `${objective.replace(/\r\n?/g, "\n").trim()}\n`;
  const { name, contract } = await draftContract(
    repository,
    run.base,
    { plan: "the new text", text },
    {},
    run.contract,
  );
  const asked = pendingAccess(repository, run.contract);
  const added = pendingAccess(repository, contract).filter((grant) => !asked.includes(grant));
  if (added.length > 0) {
    throw new AssayError(
      "requests_pending",
      `The new plan asks for this from your machine: ${added.join(", ")}.`,
      ["Save it, ", nextStep("review_plan_requests"), ", and edit again."],
    );
  }
  const plan = saveNewPlan(repository, name, text);
  await steer(repository, store, run, { type: "edit", objective, plan: { path: plan.path, name, contract } });
  offerDecision(repository, plan, "run");
}

/** Only a check whose program is not in sight is tried first, so that a slow suite does not hold up the start. */
async function refuseUnableChecks(desk: Desk, contract: Contract): Promise<void> {
  const results = await baselineOf(desk, contract, contract.checks.filter(lacksProgram));
  const unable = results.filter(({ state }) => state === "cannot_run");
  if (unable.length === 0) return;
  throw new AssayError(
    "cannot_run",
    unable.map(({ check, summary }) => `The check ${check} cannot run: ${summary}`).join("\n"),
    "Install what it needs, or correct the command.",
  );
}

function lacksProgram({ run }: Check): boolean {
  const program = /^[\w.+-]+(?=\s|$)/.exec(run)?.[0];
  if (!program || ["cd", "exit", "export", "set", "if", "for"].includes(program)) return false;
  const { PATH = "", PATHEXT = "" } = process.env;
  const names = ["", ...PATHEXT.split(";")].map((extension) => program + extension);
  return !PATH.split(delimiter).some((folder) => names.some((name) => existsSync(join(folder, name))));
}
