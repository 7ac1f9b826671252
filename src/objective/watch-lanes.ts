import type { Surroundings } from "./host.ts";
import { signatureOf, storeOf } from "./lane.ts";
import { laneNames } from "./store/lane-store.ts";

const intervalMs = 200;

/** Like a lane's `watch`, for every lane at once and at a slower pace. */
export function watchLanes(surroundings: Surroundings, onChange: (lanes: string[]) => void): () => void {
  const signatures = new Map<string, () => string>();
  const lookAt = (name: string): string => {
    const signature = signatures.get(name) ?? signatureOf(storeOf(surroundings, name));
    signatures.set(name, signature);
    try {
      return signature();
    } catch {
      // Reading the lane's status says why.
      return "unreadable";
    }
  };
  const look = () => new Map(laneNames(surroundings.repository).map((name) => [name, lookAt(name)]));
  let last = look();
  const timer = setInterval(() => {
    const previous = last;
    last = look();
    const names = new Set([...previous.keys(), ...last.keys()]);
    const changed = [...names].filter((name) => previous.get(name) !== last.get(name));
    if (changed.length > 0) onChange(changed);
  }, intervalMs);
  return () => clearInterval(timer);
}
