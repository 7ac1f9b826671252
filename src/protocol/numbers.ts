/** `1,234,567`. A whole number goes without `Intl`, whose first use takes as long as the rest of `assay status`. */
export function grouped(count: number): string {
  return Number.isSafeInteger(count)
    ? String(count).replace(/\B(?=(\d{3})+$)/g, ",")
    : count.toLocaleString("en");
}
