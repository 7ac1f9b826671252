import { awaitsJudge } from "../../../src/objective/machine/machine.ts";
import type { Run } from "../../../src/objective/machine/state.ts";
import type { Fence, Input, Result } from "../../../src/objective/machine/transition.ts";
import { Controller } from "../../../src/objective/runner/controller.ts";
import { fullDisk } from "./disk.ts";
import { perform, type Work } from "./work.ts";
import type { World } from "./world.ts";

interface Flight {
  fence: Fence;
  abort: AbortController;
  work: Work<Result>;
  result?: Result;
}

/** The real controller, with the loop of `drive` cut into steps. A crash throws the whole object away. */
export class Driver extends Controller {
  readonly #world: World;
  #flight: Flight | null = null;
  isOvertaken = () => false;

  constructor(world: World, run: Run) {
    super(world.disk, run, () => world.now);
    this.#world = world;
    this.listener = {
      onPerform: (fence) => {
        world.referee.onPerform(fence);
        const abort = new AbortController();
        this.#flight = { fence, abort, work: perform(world, this, fence, abort.signal) };
      },
      onAbort: () => {
        world.referee.onEffect();
        this.#flight.abort.abort();
      },
    };
  }

  override dispatch(input: Input): void {
    this.#world.referee.onInput(input);
    super.dispatch(input);
    if ("fence" in input) this.#world.echoes.push(input);
  }

  /** Lets the operation in flight go on to its next wait. */
  work(): void {
    const flight = this.#flight;
    if (!flight || flight.result) return;
    try {
      flight.result = flight.work.next().value;
    } catch (error) {
      if (error !== fullDisk) throw error;
      flight.result = { kind: "trouble", reason: { code: "system_error", message: "The disk is full." } };
    }
  }

  /** One round of the loop. False once the run has stopped and settled. */
  poll(): boolean {
    this.readInbox();
    if (this.#flight?.result) {
      const { fence, result } = this.#flight;
      this.#flight = null;
      this.dispatch({ type: "settled", fence, result });
    }
    if (awaitsJudge(this.run) && this.isOvertaken())
      this.dispatch({ type: "interrupted", reason: { code: "overtaken", message: "It waits its turn." } });
    this.dispatch({ type: "advance" });
    this.#world.referee.onPolled(this.#flight !== null, this.#world.now);
    return this.run.status === "active" || this.run.operation !== null;
  }

  /** Delivers again something that an operation reported before it ended. */
  echo(): void {
    const input = this.#world.dice.pick(this.#world.echoes.slice(-12));
    if (input && input.fence !== this.#flight?.fence) this.dispatch(input);
  }
}

/** What the next process does with a lane that nobody holds. Null when it has no run. */
export function takeOver(world: World): Driver | null {
  const { run } = world.disk.journal.replay();
  world.referee.onReplayed(run);
  if (!run) return null;
  const driver = new Driver(world, run);
  if (run.operation || run.ending)
    driver.dispatch({ type: "recovered", head: run.operation?.kind === "work" ? world.files : run.head });
  restoreFiles(world, driver);
  driver.readInbox();
  return driver.cleared ? null : driver;
}

export function restoreFiles(world: World, driver: Driver): void {
  if (!driver.run.worktree.stale) return;
  world.files = driver.run.head;
  driver.dispatch({ type: "files_restored" });
}
