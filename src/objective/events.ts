import { statSync } from "node:fs";
import { linesFromEnd } from "../platform/jsonl.ts";
import { describeError } from "../protocol/errors.ts";
import { type LaneEvent, runEventSchema } from "../protocol/events.ts";
import type { Surroundings } from "./host.ts";
import { storeOf } from "./lane.ts";
import { laneNames } from "./store/lane-store.ts";

const pollMs = 100;

/** Follows the event log of every lane, new lanes included. Each lane's events come once, and in order. */
export function watchEvents(
  surroundings: Surroundings,
  since: number,
  onEvent: (event: LaneEvent) => void,
): () => void {
  const readers = new Map<string, () => LaneEvent[]>();
  const poll = () => {
    for (const lane of laneNames(surroundings.repository)) {
      const read = readers.get(lane) ?? reader(storeOf(surroundings, lane).events.file, lane, since);
      readers.set(lane, read);
      for (const event of read()) onEvent(event);
    }
  };
  let lastProblem = "";
  const timer = setInterval(() => {
    try {
      poll();
    } catch (error) {
      const problem = `Run events cannot be read. ${describeError(error)}`;
      if (problem !== lastProblem) surroundings.host.onWarning?.(problem);
      lastProblem = problem;
    }
  }, pollMs);
  return () => clearInterval(timer);
}

/** Gives what is new at each call. A line that is still being written is read again when it is whole. */
function reader(file: string, lane: string, since: number): () => LaneEvent[] {
  let knownSize = 0;
  let lastOffset = -1;
  return () => {
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size === knownSize) return [];
    if (size < knownSize) lastOffset = -1;
    const fresh: { event: LaneEvent; offset: number }[] = [];
    for (const { value, offset } of linesFromEnd(file)) {
      const event = runEventSchema.safeParse(value).data;
      if (offset <= lastOffset || (event && event.at < since)) break;
      if (event) fresh.push({ event: { ...event, lane }, offset });
    }
    knownSize = size;
    lastOffset = fresh[0]?.offset ?? lastOffset;
    return fresh.reverse().map(({ event }) => event);
  };
}
