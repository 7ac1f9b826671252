import { existsSync } from "node:fs";
import type { Demo } from "./maintenance/demo.ts";
import { openMilestones } from "./milestone/milestones.ts";
import { history, openRun } from "./objective/history.ts";
import { type Host, preferences } from "./objective/host.ts";
import { openLane, watchEvents } from "./objective/lane.ts";
import { laneNames } from "./objective/store/lane-store.ts";
import { usageReport } from "./objective/usage.ts";
import { watchLanes } from "./objective/watch-lanes.ts";
import { openPlans, withPlans } from "./planning/facade.ts";
import { changedFiles, readBlob } from "./platform/commits.ts";
import { applyRecordOf, openRepository } from "./platform/repository.ts";
import type { DoctorReport } from "./protocol/doctor.ts";
import type { DoctorRequest, Project } from "./protocol/engine.ts";

export { readHostedError } from "./model/hosted.ts";
export type { Failure, Message, Model, ModelRequest, Reply } from "./model/model.ts";
export { cancelled } from "./model/model.ts";
export { providers } from "./model/providers.ts";
export { splitThinking } from "./model/written-text.ts";
export { configuredModels } from "./objective/host.ts";
export { isRunWorktree } from "./platform/repository.ts";
export type { Demo, Host };

/** The engine, as both hosts see it. Anything heavy loads on first use. */
export async function openProject(folder: string, host: Host = {}): Promise<Project> {
  const repository = await openRepository(folder);
  const surroundings = { repository, host };
  if (existsSync(applyRecordOf(repository))) {
    const { recoverUnlessBusy } = await import("./objective/apply/transaction.ts");
    await recoverUnlessBusy(repository, (message) => host.onWarning?.(message));
  }
  const lane = (name = "main") => withPlans(surroundings, openLane(surroundings, name));
  return {
    root: repository.root,
    lane,
    history: () => history(surroundings),
    run: (id) => openRun(surroundings, id, lane),
    plans: openPlans(surroundings),
    milestones: openMilestones(surroundings),
    laneNames: () => laneNames(repository),
    watchLanes: (onChange) => watchLanes(surroundings, onChange),
    usage: (lane) => usageReport(surroundings, lane),
    settings: () => preferences(host).settings,
    gc: async () => (await import("./maintenance/gc.ts")).collectGarbage(surroundings),
    init: async (request) => (await import("./maintenance/init.ts")).init(repository, request),
    setupLog: async () =>
      (await import("./objective/store/setup-log.ts")).setupLog(repository).latest(Number.POSITIVE_INFINITY),
    preview: async (request) => (await import("./objective/preview.ts")).preview(repository, request),
    verify: async (request) =>
      (await import("./objective/verify-alone.ts")).verifyAlone(surroundings, request),
    verifyForAgent: async (input, request) =>
      (await import("./integrations/verify-tool.ts")).verifyForAgent(surroundings, input, request),
    watchEvents: (since, onEvent) => watchEvents(surroundings, since, onEvent),
    problemsIn: async (path, text) =>
      (await import("./milestone/problems-in.ts")).problemsIn(repository, path, text),
    readScreenshot: async (path) =>
      (await import("./objective/store/screenshots.ts")).readScreenshot(repository, path),
    changedFiles: (from, to) => changedFiles(repository, from, to),
    isWorkingTree: async (commit) => (await import("./verifier/range.ts")).isWorkingTree(repository, commit),
    readFile: (commit, path) => readBlob(repository, commit, path),
  };
}

/** Tests the set-up. It needs no repository. */
export async function doctor(folder: string, host: Host, request: DoctorRequest): Promise<DoctorReport> {
  return (await import("./maintenance/doctor.ts")).doctor(folder, host, request);
}

export async function startDemo(): Promise<Demo> {
  return (await import("./maintenance/demo.ts")).startDemo();
}

/** The stop hook for other agents. */
export function loadHook(): Promise<typeof import("./integrations/stop-hook.ts")> {
  return import("./integrations/stop-hook.ts");
}
