import { findCommit } from "../platform/commits.ts";
import type { Lane } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { isProven } from "../protocol/overview.ts";
import type { RunSummary, RunView } from "../protocol/run.ts";
import type { Surroundings } from "./host.ts";
import { openLane, storeOf } from "./lane.ts";
import { branchOf, type Run } from "./machine/state.ts";
import { everyRun } from "./usage.ts";
import { viewOf } from "./view.ts";

const namedMatches = 5;

export function history(surroundings: Surroundings): RunSummary[] {
  return everyRun(surroundings)
    .reverse()
    .map(({ lane, run, current }) => {
      const view = current
        ? viewOf(run, lane, storeOf(surroundings, lane).isDriven())
        : pastView(asItLeft(run), lane);
      const { id, name, status, state, past, branch, applied, usage, startedAt, updatedAt } = view;
      const proven = isProven(view);
      return { id, lane, name, status, state, proven, past, branch, applied, usage, startedAt, updatedAt };
    });
}

/** The run whose id starts with `typed`. `laneNamed` opens the lane of one that is still in it. */
export function openRun(surroundings: Surroundings, typed: string, laneNamed: (name: string) => Lane): Lane {
  const start = typed
    .trim()
    .toLowerCase()
    .replace(/^assay\/run\//, "");
  const matches = start ? everyRun(surroundings).filter(({ run }) => run.id.startsWith(start)) : [];
  const [found] = matches;
  if (!found) {
    throw new AssayError(
      "unknown_run",
      `No run's id starts with ${JSON.stringify(typed)}.`,
      nextStep("see_history"),
    );
  }
  if (matches.length > 1) {
    const ids = matches.slice(-namedMatches).map(({ run }) => run.id);
    throw new AssayError(
      "unknown_run",
      `The ids of ${matches.length} runs start with ${start}, such as ${ids.join(", ")}.`,
      "Give more of the id.",
    );
  }
  return found.current ? laneNamed(found.lane) : openPastRun(surroundings, found.lane, found.run);
}

function openPastRun(surroundings: Surroundings, name: string, archived: Run): Lane {
  let kept = archived;
  const store = storeOf(surroundings, name);
  const lane = openLane(surroundings, name, {
    store: { ...store, read: () => asItLeft(kept), isDriven: () => false },
    show: (run) => pastView(run, name),
    async note(_, note) {
      // Another process may have added to the archive since.
      kept = structuredClone(everyRun(surroundings).find(({ run }) => run.id === kept.id)?.run ?? kept);
      const { onNote } = await import("./machine/steering.ts");
      onNote({ run: kept, now: Date.now(), effects: [] }, note);
      store.archive(kept);
    },
  });
  const refuse = async (): Promise<never> => {
    throw new AssayError(
      "past_run",
      `The run ${kept.id} has left its lane, and cannot be steered.`,
      "Apply its change, and start a new run from there.",
    );
  };
  // Only the run's branch keeps its commits from git's own clean-up.
  const withCommits =
    <Given extends unknown[], Value>(work: (...given: Given) => Promise<Value>) =>
    async (...given: Given): Promise<Value> => {
      if (await findCommit(surroundings.repository, kept.head)) return work(...given);
      throw new AssayError(
        "lost_commit",
        `The change of the run ${kept.id} is gone from the repository, with its branch ${branchOf(kept)}.`,
        "Its status and its log can still be read.",
      );
    };
  return {
    ...lane,
    diff: withCommits(lane.diff),
    changedFiles: withCommits(lane.changedFiles),
    liveChange: withCommits(lane.liveChange),
    apply: withCommits(lane.apply),
    ask: withCommits(lane.ask),
    start: refuse,
    resume: refuse,
    steer: refuse,
    rewind: refuse,
    fork: refuse,
  };
}

/** Leaving its lane pauses any run, so one that was complete is known by what it holds. */
export function asItLeft(run: Run): Run {
  const { verdict, evaluation } = run.evidence;
  const isAccepted =
    verdict?.commit === run.head && verdict.outcome === "pass" && evaluation?.verdict === "met";
  const hadEnded = run.policy.writesAnswer ? run.answer !== null : run.phase === "answer" && !run.failure;
  return isAccepted && hadEnded ? { ...run, status: "complete", reason: null } : run;
}

function pastView(run: Run, lane: string): RunView {
  const commands: RunView["commands"] =
    run.status === "complete" ? ["apply", "diff", "ask", "publish"] : ["diff", "ask"];
  return { ...viewOf(run, lane, false), past: true, commands };
}
