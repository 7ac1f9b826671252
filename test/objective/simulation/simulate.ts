// One run's life under a seed: first a storm of meddling and faults, in which the referee holds the invariants,
// then calm, in which the run has to complete. The state machine, controller, journal and budget are the real ones.
import { calm } from "./dice.ts";
import { crash, fullDisk } from "./disk.ts";
import { attend, meddle } from "./owner.ts";
import type { Referee } from "./referee.ts";
import { World } from "./world.ts";

const stormLengths = [6, 12, 36];
const calmSteps = 60;

export interface Outcome extends Pick<Referee, "trace" | "seen"> {
  failure: string | null;
}

export function simulate(seed: number): Outcome {
  const world = new World(seed);
  const { trace, seen } = world.referee;
  try {
    for (let steps = world.dice.pick(stormLengths); steps > 0; steps--) step(world);
    world.weather = calm;
    for (let steps = 0; !isFinished(world); steps++) {
      if (steps === calmSteps) throw new Error("Broken: once faults stop, the run completes.");
      step(world);
    }
    return { trace, seen, failure: null };
  } catch (error) {
    return { trace, seen, failure: error.message };
  }
}

export function failureReport(seed: number, failure: string, of: "run" | "milestone"): string {
  return `Seed ${seed}. ${failure} Replay it with: npm run bench -- simulation --of ${of} --seed ${seed}`;
}

function step(world: World): void {
  const { dice, referee } = world;
  world.now += dice.below(2000);
  if (world.weather === calm || dice.chance(30))
    world.now = Math.max(world.now, referee.stored?.retry?.at ?? 0);
  try {
    world.driver ??= attend(world);
    driveOn(world);
  } catch (error) {
    if (error !== crash && error !== fullDisk) throw error;
    referee.onFault(error.message);
    world.driver = null;
  }
}

/** One step of the process that holds the lane, with whatever strikes meanwhile. */
export function driveOn(world: World): void {
  if (world.strikes("owner")) meddle(world);
  world.driver?.work();
  if (world.strikes("owner")) meddle(world);
  if (world.strikes("echo")) world.driver?.echo();
  if (world.strikes("crash")) throw crash;
  if (!world.driver?.poll()) world.driver = null;
}

function isFinished({ referee, disk }: World): boolean {
  return referee.stored?.status === "complete" && disk.inbox.pending().length === 0;
}
