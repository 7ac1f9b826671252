import { spentLimit } from "../../protocol/commands.ts";
import type { RunChoices } from "../../protocol/engine.ts";
import type { Driven } from "../drives.ts";
import { askText } from "../notifications.ts";

/** A higher total for whichever limit is spent. Null when the Owner backs out. */
export async function askForBudget(limited: Driven): Promise<RunChoices | null> {
  const unit = spentLimit(limited);
  const spent = limited.usage[unit];
  const limit = "budget" in limited ? limited.budget[unit] : null;
  const total = await askText({
    title: "Resume",
    prompt: `The new total of ${unit}; ${spent.toLocaleString()} are spent`,
    value: String(2 * Math.max(limit ?? 0, spent)),
    whenEmpty: "Type a number.",
  });
  if (!total) return null;
  return unit === "tokens" ? { tokens: total } : { requests: Number(total) };
}
