/** The only source of chance in a simulation, so that a seed replays exactly. */
export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x2545f491);
  }

  /** A whole number from 0 up to, but not including, `limit`. */
  below(limit: number): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % limit;
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }
}

/** How often each kind of trouble strikes, in percent. */
export type Weather = typeof calm;

export const calm = { owner: 0, crash: 0, fullDisk: 0, provider: 0, executor: 0, verifier: 0, echo: 0 };

/** Each seed has its own mix, often with some kinds left out: one trouble can hide what another would show. */
export function storm(dice: Dice): Weather {
  return {
    owner: dice.pick([3, 12, 35]),
    crash: dice.pick([0, 1, 5]),
    fullDisk: dice.pick([0, 0, 3]),
    provider: dice.pick([0, 10, 70]),
    executor: dice.pick([0, 20, 85]),
    verifier: dice.pick([0, 40, 85]),
    echo: dice.pick([0, 15]),
  };
}
