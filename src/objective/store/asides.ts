import { join } from "node:path";
import * as z from "zod";
import type { Turn } from "../../executor/executor.ts";
import { clipMiddle } from "../../platform/text.ts";
import { type Log, openLog } from "./run-store.ts";

const asideSchema = z.object({ question: z.string(), answer: z.string() });

const title = "The Owner's questions on the side, and your answers (they ask for no change)";
const recalled = 3;
const recalledLength = 2000;

/** What the Owner asked with `ask`. It is kept in the session's folder, so it goes back in time with the conversation. */
export function asidesOf(sessionDir: string): Log<z.infer<typeof asideSchema>> {
  return openLog(join(sessionDir, "asides.jsonl"), asideSchema);
}

/** Adds the latest of them to the turn's context, since the Owner's next words may refer to one. */
export function withAsides<Told extends Pick<Turn, "context">>(turn: Told, sessionDir: string): Told {
  const exchanges = asidesOf(sessionDir)
    .latest(recalled)
    .map(
      ({ question, answer }) =>
        `Q: ${clipMiddle(question, recalledLength)}\nA: ${clipMiddle(answer, recalledLength)}`,
    );
  if (exchanges.length === 0) return turn;
  return { ...turn, context: () => ({ ...turn.context(), [title]: exchanges.join("\n\n") }) };
}
