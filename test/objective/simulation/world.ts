import type { Input } from "../../../src/objective/machine/transition.ts";
import { Dice, storm, type Weather } from "./dice.ts";
import { simulatedDisk } from "./disk.ts";
import type { Driver } from "./driver.ts";
import { Referee } from "./referee.ts";

/** Everything that outlives a crash. */
export class World {
  readonly dice: Dice;
  readonly referee = new Referee();
  readonly disk: ReturnType<typeof simulatedDisk>;
  weather: Weather;
  now = 0;
  /** The process that holds the lane. */
  driver: Driver | null = null;
  /** The commit that the worktree's files would make. */
  files = "base";
  /** What earlier operations reported. Any of it may arrive again. */
  readonly echoes: Input[] = [];
  #names = 0;

  constructor(seed: number) {
    this.dice = new Dice(seed);
    this.weather = storm(this.dice);
    this.disk = simulatedDisk(this);
  }

  strikes(trouble: keyof Weather): boolean {
    return this.dice.chance(this.weather[trouble]);
  }

  /** A word that occurs nowhere else, so that it can be followed through the run. */
  unique(kind: string): string {
    return `${kind}-${++this.#names}-`;
  }
}
