import { type Moment, momentSchema } from "../../../src/objective/machine/state.ts";
import { journalIn } from "../../../src/objective/store/journal.ts";
import type { Letter } from "../../../src/objective/store/lane-store.ts";
import { parseJson } from "../../../src/platform/jsonl.ts";
import type { World } from "./world.ts";

/** The process is gone. Nothing in it may catch this. */
export const crash = new Error("crash");
/** A write failed, and the process lives. */
export const fullDisk = new Error("full disk");

/** A lane's store in memory, under the real journal code. Any write can fail, tear, or be the last. */
export function simulatedDisk(world: World) {
  const { dice, referee } = world;
  const lines: string[] = [];
  const moments: { runId: string; moment: Moment }[] = [];
  let letters: Letter[] = [];
  let posted = 0;

  function mayFail(tear = () => {}): void {
    const crashes = dice.chance(world.weather.crash);
    if (!crashes && !dice.chance(world.weather.fullDisk)) return;
    tear();
    throw crashes ? crash : fullDisk;
  }

  function sideEffect(): void {
    referee.onEffect();
    mayFail();
  }

  return {
    moments,
    journal: journalIn({
      path: "journal.jsonl",
      append(entry) {
        const line = JSON.stringify(entry);
        mayFail(() => {
          if (dice.chance(50)) lines.push(line.slice(0, 1 + dice.below(line.length - 1)));
          referee.onWriteLost();
        });
        lines.push(line);
        referee.onStored(entry.type === "put" ? entry.run : null, line);
        if (dice.chance(world.weather.crash)) throw crash;
      },
      *linesFromEnd() {
        for (const line of lines.toReversed())
          yield { value: parseJson(line), offset: 0, version: 1, unfinished: true };
      },
    }),
    inbox: {
      post(runId, command) {
        letters = [...letters, { id: `letter${++posted}`, runId, command }];
        referee.onPosted(letters.at(-1));
      },
      pending: () => letters,
      remove(id) {
        mayFail();
        letters = letters.filter((letter) => letter.id !== id);
        referee.onRemoved(id);
      },
    },
    events: { append: sideEffect },
    activity: () => ({ append: sideEffect }),
    archive: sideEffect,
    assertInCharge() {},
    keepMoment(run) {
      sideEffect();
      moments.push({ runId: run.id, moment: momentSchema.parse(run) });
    },
  };
}
