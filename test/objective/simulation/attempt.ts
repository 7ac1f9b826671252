import type { Attempt, Outcome } from "../../../src/objective/attempts.ts";
import { attemptPolicy, newRun, type Run, type Task } from "../../../src/objective/machine/state.ts";
import { resumeRebuff } from "../../../src/objective/machine/validity.ts";
import { viewOf } from "../../../src/objective/view.ts";
import { testRun } from "../story.ts";
import type { Dice, Weather } from "./dice.ts";
import { Driver, takeOver } from "./driver.ts";
import { hold } from "./invariants.ts";
import { driveOn } from "./simulate.ts";
import { World } from "./world.ts";

export interface Terms {
  task: Task & { outputCap: null };
  base: string;
  limits: object;
}

interface Home {
  dice: Dice;
  weather: Weather;
  attempts: SimulatedAttempt[];
  tip: string;
}

/** Work that other tasks may get ahead of wherever it yields. */
export type Steps<Result> = Generator<void, Result>;

const stepsPerDrive = 2000;

/** A task's run in a world of its own, with its own referee. It stands in for `objective/attempts.ts`, which needs git. */
export class SimulatedAttempt {
  replaced = false;
  readonly #home: Home;
  readonly #world: World;
  /** The last state that was stored, which outlives a clearing as the archive does. */
  #run: Run;

  constructor(home: Home, onRequest: (mostTokens: number) => void) {
    this.#home = home;
    this.#world = new World(1 + home.dice.below(2 ** 30));
    const { referee } = this.#world;
    const [requested, stored] = [referee.onRequest.bind(referee), referee.onStored.bind(referee)];
    referee.onRequest = (mostTokens) => {
      onRequest(mostTokens);
      requested(mostTokens);
    };
    referee.onStored = (run, line) => {
      if (!this.#run) home.attempts.push(this);
      this.#run = run ?? this.#run;
      stored(run, line);
    };
  }

  read(): Attempt {
    const { id, status, reason, question, base, head, verdict, usage } = viewOf(this.#run, "task", false);
    const { policy, failure, operation } = this.#run;
    return {
      ...{ runId: id, task: policy.task, failure, status, reason, question, base, head, verdict, usage },
      current: !this.replaced && this.#world.referee.stored !== null,
      inFlight: operation !== null,
      isDriven: () => false,
      reclaim: () => this.reclaim(),
      steer: (command) => {
        this.#world.disk.inbox.post(id, command);
        this.reclaim();
      },
    };
  }

  reclaim(): Driver | null {
    this.#world.weather = this.#home.weather;
    return takeOver(this.#world);
  }

  *launch(id: string, { task, base, limits }: Terms): Steps<Outcome> {
    const { name, planPath, contract, options } = testRun(limits);
    this.#world.weather = this.#home.weather;
    this.#world.files = base;
    const run = newRun(
      { id, name, planPath, contract, options, worktree: "/w", base, policy: attemptPolicy(task) },
      0,
    );
    const driver = new Driver(this.#world, run);
    driver.dispatch({ type: "started" });
    return yield* this.#drive(driver);
  }

  *resume({ task, base, limits }: Terms): Steps<Outcome> {
    const driver = this.reclaim();
    if (!driver)
      return { kind: "stopped", status: "paused", reason: { code: "no_run", message: "Cleared." } };
    const { contract, options: earlier } = driver.run;
    const revised = driver.run.policy.task.binding !== task.binding;
    if (driver.run.base !== base || revised) {
      if (driver.run.base !== base) this.#world.files = this.#world.unique("carried over");
      const frame = { contract, base, head: this.#world.files, policy: attemptPolicy(task), revised };
      driver.dispatch({ type: "reframed", frame });
    }
    const options = { ...earlier, ...limits };
    const rebuff = resumeRebuff(driver.run, options);
    if (rebuff) return { kind: "stopped", status: "paused", reason: rebuff };
    driver.dispatch({ type: "resume", options });
    return yield* this.#drive(driver);
  }

  *#drive(driver: Driver): Steps<Outcome> {
    const world = this.#world;
    world.driver = driver;
    driver.isOvertaken = () => driver.run.base !== this.#home.tip;
    for (let steps = 0; world.driver; steps++) {
      hold("an attempt stops", steps < stepsPerDrive);
      world.now = Math.max(world.now + 1000, world.referee.stored?.retry?.at ?? 0);
      driveOn(world);
      yield;
    }
    const { status, reason } = viewOf(this.#run, "task", false);
    if (status === "blocked") return { kind: "needs_owner" };
    if (!reason || ["attempt_failed", "answered", "overtaken"].includes(reason.code))
      return { kind: "ended" };
    if (["inconclusive", "setup_failed"].includes(reason.code)) return { kind: "unchecked", reason };
    return { kind: "stopped", status, reason };
  }
}
