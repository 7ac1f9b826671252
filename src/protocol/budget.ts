// Budgets as people type them.
import { AssayError } from "./errors.ts";
import { dollars, grouped } from "./numbers.ts";

const tokenCount = /^(\d{1,3}(?:[,_ ]\d{3})+|\d+)(?:(\.\d+)?\s*([km]))?(?:\s*tokens)?$/i;
const tokenExponents: Record<string, number> = { k: 3, m: 6 };

/** `50k`, `1.5M`, `50,000`. A spelling that reads differently by country, such as `50.000`, is refused. */
export function parseTokens(text: string): number {
  const [, whole = "0", fraction = "", unit = ""] = tokenCount.exec(text.trim()) ?? [];
  const tokens = Number(`${whole.replace(/\D/g, "")}${fraction}e${tokenExponents[unit.toLowerCase()] ?? 0}`);
  if (Number.isSafeInteger(tokens) && tokens > 0) return tokens;
  throw new AssayError(
    "bad_tokens",
    `${JSON.stringify(text)} is not a number of tokens.`,
    "Write a positive whole number, such as 50000, 50k or 1.5M.",
  );
}

const dollarAmount = /^\$?\s*(\d+(?:\.\d+)?|\.\d+)(?:\s*(?:usd|\$))?$/i;

/** `5`, `0.50`, `$2`, or `none` for no budget. A comma is refused, since it reads differently by country. */
export function parseCostUsd(text: string): number | null {
  if (text.trim().toLowerCase() === "none") return null;
  const amount = Number(dollarAmount.exec(text.trim())?.[1]);
  if (Number.isFinite(amount) && amount > 0) return amount;
  throw new AssayError(
    "bad_cost",
    `${JSON.stringify(text)} is not a cost in US dollars.`,
    "Write a number above zero, such as 5 or 0.50.",
  );
}

export type BudgetUnit = "tokens" | "requests" | "cost";

function parseRequests(text: string): number {
  const requests = /^\d+$/.test(text.trim()) ? Number(text) : 0;
  if (Number.isSafeInteger(requests) && requests > 0) return requests;
  throw new AssayError(
    "bad_requests",
    `${JSON.stringify(text)} is not a number of requests.`,
    "Write a whole number above zero.",
  );
}

/** Throws unless the text is a total with which a run can go on, having reached `reached`. */
export function assertHigherTotal(unit: BudgetUnit, text: string, reached: number): void {
  const total = { tokens: parseTokens, requests: parseRequests, cost: parseCostUsd }[unit](text);
  if (total === null || total > reached) return;
  throw new AssayError(
    "budget_spent",
    "That total is spent already.",
    `Write more than ${unit === "cost" ? dollars(reached) : grouped(reached)}.`,
  );
}
