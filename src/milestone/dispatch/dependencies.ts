import type { Contract } from "../../contract/contract.ts";
import { changedFiles } from "../../platform/commits.ts";
import type { Repository } from "../../platform/repository.ts";
import { idKey } from "../names.ts";
import type { Packet } from "../packet/packet.ts";
import type { Situation } from "../state/situation.ts";

/** Adds to a task's worktree what its dependencies created, whether or not their packets foresaw it. */
export async function withDependencies(
  repository: Repository,
  { backlog, history }: Situation,
  packet: Packet,
  contract: Contract,
): Promise<Contract> {
  const earlier = dependenciesOf(packet, backlog.packets);
  const ids = new Set(earlier.map(({ id }) => idKey(id)));
  const inputs = new Set([...contract.inputs, ...earlier.flatMap(({ creates }) => creates)]);
  for (const { from, to } of history.landings.filter(({ task }) => ids.has(idKey(task)))) {
    for (const { path, change } of await changedFiles(repository, from, to))
      if (change === "added" && !path.startsWith(".assay/")) inputs.add(path);
  }
  return { ...contract, inputs: [...inputs] };
}

/** Direct or not. The parts of a task that was split did its work. */
function dependenciesOf(packet: Packet, packets: Packet[]): Packet[] {
  const ids = new Set(packet.dependsOn);
  for (const id of ids) {
    for (const other of packets) {
      if (other.id === id) for (const next of other.dependsOn) ids.add(next);
      if (other.parent === id) ids.add(other.id);
    }
  }
  return packets.filter(({ id }) => ids.has(id));
}
