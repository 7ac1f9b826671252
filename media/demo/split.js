/** Each person's share of a bill, in cents. */
export function split(totalCents, people) {
  if (people < 1) throw new RangeError("A bill needs someone to pay it.");
  const share = Math.floor(totalCents / people);
  return Array(people).fill(share);
}
