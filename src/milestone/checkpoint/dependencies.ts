import { suggestId } from "../names.ts";
import type { Packet } from "../packet/packet.ts";
import type { Flaw } from "./finding.ts";

export type Tasks = Map<string, Packet>;

/** Each task that `packet` waits for, however indirectly, with the task that leads to it on a shortest way. */
export function waysFrom(packet: Packet, tasks: Tasks): Map<Packet, Packet> {
  const ways = new Map<Packet, Packet>();
  const queue = [packet];
  const children = [...tasks.values()].filter(({ parent }) => parent);
  for (const from of queue) {
    // A task that was split is done by its parts.
    const parts = from === packet ? [] : children.filter(({ parent }) => parent === from.id);
    for (const next of [...from.dependsOn.flatMap((id) => tasks.get(id) ?? []), ...parts]) {
      if (ways.has(next)) continue;
      ways.set(next, from);
      queue.push(next);
    }
  }
  return ways;
}

export function unknownDependencies(packet: Packet, tasks: Tasks): Flaw[] {
  return packet.dependsOn.flatMap((id, index) => {
    if (tasks.has(id)) return [];
    const hint = suggestId(id, [...tasks.values()], "Write or mend its packet, or drop the dependency.");
    const message = `It depends on an unknown task, ${JSON.stringify(id)}. ${hint}`;
    return { kind: "unknown_dependency", at: ["depends_on", index], message };
  });
}

export function circularDependency(packet: Packet, ways: Map<Packet, Packet>): Flaw[] {
  if (!ways.has(packet)) return [];
  const cycle = [packet.id];
  for (let step = ways.get(packet); step && step !== packet; step = ways.get(step)) cycle.unshift(step.id);
  const message = `The dependencies are circular: ${[packet.id, ...cycle].join(" → ")}. Break the cycle.`;
  return [
    { kind: "circular_dependency", at: ["depends_on", packet.dependsOn.indexOf(cycle[0] ?? "")], message },
  ];
}

/** A parent is never run, so a wrong one would let a task pass for done. */
export function badParent(packet: Packet, tasks: Tasks): Flaw[] {
  if (packet.parent === null) return [];
  const flaw = (message: string): Flaw[] => [{ kind: "bad_parent", at: ["parent"], message }];
  if (!tasks.has(packet.parent)) {
    const hint = suggestId(
      packet.parent,
      [...tasks.values()],
      "Name the task that was split, or drop the key.",
    );
    return flaw(`Its parent is an unknown task, ${JSON.stringify(packet.parent)}. ${hint}`);
  }
  const ancestors = new Set([packet.parent]);
  for (const id of ancestors) ancestors.add(tasks.get(id)?.parent ?? id);
  return ancestors.has(packet.id) ? flaw("It is its own ancestor. Drop `parent`.") : [];
}
