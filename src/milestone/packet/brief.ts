import { findById } from "../names.ts";
import type { RecordEntry } from "../record/record.ts";
import type { Packet } from "./packet.ts";

/** The packet as the Executor's objective. The criteria and checks travel beside it, in the contract. */
export function taskBrief(packet: Packet, record: RecordEntry[]): string {
  const pinned = packet.pins.flatMap(({ id }) => findById(record, id) ?? []);
  const sections: [title: string, items: string[]][] = [
    ["Constraints", packet.constraints],
    [
      "From the project's record",
      pinned.map(({ id, version, type, text }) => `${id} (${type}, version ${version}): ${text}`),
    ],
    ["Read", packet.read.length > 0 ? packet.read : packet.inputs],
    ["Create", packet.creates],
  ];
  const lists = sections
    .filter(([, items]) => items.length > 0)
    .map(([title, items]) => [`${title}:`, ...items.map((item) => `- ${item}`)].join("\n"));
  return [packet.objective, ...lists].join("\n\n");
}
