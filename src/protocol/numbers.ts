/** `1,234,567`. A whole number goes without `Intl`, whose first use takes as long as the rest of `assay status`. */
export function grouped(count: number): string {
  return Number.isSafeInteger(count)
    ? String(count).replace(/\B(?=(\d{3})+$)/g, ",")
    : count.toLocaleString("en");
}

/** `$12.30`, and `$0.0042` where cents would hide the amount. */
export function dollars(amount: number): string {
  const digits = amount >= 1 ? 2 : amount >= 0.001 ? 4 : 6;
  return `$${amount.toFixed(digits).replace(/(\.\d\d\d*?)0+$/, "$1")}`;
}

/** `$0.42`, `at least $0.42` or `$0.42 of $5.00`. Null when nothing has a price. */
export function costText(
  { costUsd, unpriced }: { costUsd: number | null; unpriced?: boolean },
  budgetUsd: number | null = null,
): string | null {
  if (costUsd === null && budgetUsd === null) return null;
  const limit = budgetUsd === null ? "" : ` of ${dollars(budgetUsd)}`;
  return `${unpriced ? "at least " : ""}${dollars(costUsd ?? 0)}${limit}`;
}

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}
