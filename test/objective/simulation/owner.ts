import type { Command } from "../../../src/objective/machine/transition.ts";
import { testRun, todo } from "../story.ts";
import { calm } from "./dice.ts";
import { Driver, restoreFiles, takeOver } from "./driver.ts";
import type { World } from "./world.ts";

const commands: ((world: World) => Command)[] = [
  () => ({ type: "pause" }),
  () => ({ type: "stop" }),
  () => ({ type: "approve" }),
  (world) => ({ type: "reject", why: world.unique("reason") }),
  (world) => ({ type: "edit", objective: world.unique("objective") }),
  (world) => ({ type: "say", text: world.unique("message") }),
  ({ dice }) => ({ type: "todos", todos: [todo("1", dice.pick(["pending", "completed", "blocked"]))] }),
  ({ dice }) =>
    dice.pick<Command>([
      { type: "clear" },
      { type: "replace", newRunId: "successor" },
      { type: "applied", commit: "base", committed: false },
    ]),
];

/** Does something to the run from another terminal, whether or not it makes sense now. */
export function meddle(world: World): void {
  const run = world.referee.stored;
  if (!run) return;
  if (world.dice.chance(7))
    world.driver?.dispatch({ type: "interrupted", reason: { code: "interrupted", message: "Ctrl+C" } });
  else world.disk.inbox.post(run.id, world.dice.pick(commands)(world));
}

/** Comes back to a lane that nobody drives. Returns the driver of a run that goes on. */
export function attend(world: World): Driver | null {
  const { dice } = world;
  const driver = takeOver(world);
  if (!driver) return start(world);
  if (world.strikes("owner")) rewind(world, driver);
  if (world.strikes("owner")) world.files = world.unique("commit by hand");
  if (driver.run.owner.question && dice.chance(60)) {
    world.disk.inbox.post(driver.run.id, { type: "approve" });
    driver.readInbox();
  }
  if (driver.run.status === "complete" && world.weather !== calm) meddle(world);

  const raised = (limit: number | null, most: number) =>
    limit === null || world.weather === calm ? null : limit + dice.below(most);
  const { options } = driver.run;
  driver.dispatch({
    type: "resume",
    options: { ...options, tokens: raised(options.tokens, 4000), requests: raised(options.requests, 4) },
  });
  return driver.run.status === "active" ? driver : null;
}

function start(world: World): Driver {
  const { dice } = world;
  const options = {
    tokens: dice.pick([null, 500 + dice.below(6000)]),
    requests: dice.pick([null, null, 1 + dice.below(6)]),
    requireTodos: dice.chance(50),
    challenge: dice.chance(50),
  };
  const run = testRun(options, world.unique("run"));
  run.options.settings.maxTurns = dice.pick([3, 50]);
  run.options.settings.maxUnchangedContinuations = dice.pick([1, 3]);
  run.contract.env = dice.chance(10) ? ["TOKEN"] : [];
  world.files = run.base;
  const driver = new Driver(world, run);
  driver.dispatch({ type: "started" });
  return driver;
}

function rewind(world: World, driver: Driver): void {
  const kept = world.disk.moments.filter(({ runId }) => runId === driver.run.id);
  if (kept.length === 0) return;
  driver.dispatch({
    type: "rewound",
    moment: world.dice.pick(kept).moment,
    session: driver.run.conversation.session + 1,
  });
  restoreFiles(world, driver);
}
