import type { RunChoices } from "../../protocol/engine.ts";
import { dollars } from "../../protocol/numbers.ts";
import { spentLimit } from "../../protocol/run.ts";
import type { Driven } from "../drives.ts";
import { askText } from "../notifications.ts";

/** A higher total for whichever limit is spent. Null when the Owner backs out. */
export async function askForBudget(limited: Driven): Promise<RunChoices | null> {
  const unit = spentLimit(limited);
  const field = unit === "cost" ? "costUsd" : unit;
  const spent = limited.usage[field] ?? 0;
  const limit = "budget" in limited ? limited.budget[field] : null;
  const doubled = 2 * Math.max(limit ?? 0, spent);
  const total = await askText({
    title: "Resume",
    prompt:
      unit === "cost"
        ? `The new total in US dollars; ${dollars(spent)} is spent`
        : `The new total of ${unit}; ${spent.toLocaleString()} are spent`,
    value: unit === "cost" ? Math.max(doubled, 1).toFixed(2) : String(doubled),
    whenEmpty: "Type a number.",
  });
  if (!total) return null;
  return unit === "requests" ? { requests: Number(total) } : { [unit]: total };
}
