import { byId } from "../../contract/checks.ts";
import { readConfig } from "../../contract/config.ts";
import type { Config } from "../../contract/config-schema.ts";
import type { Check, Contract } from "../../contract/contract.ts";
import { detectChecks } from "../../contract/detect.ts";
import { agentsPath } from "../../contract/profiles.ts";
import { tieSoleCriterion } from "../../contract/revise.ts";
import { digest } from "../../platform/digest.ts";
import type { Repository } from "../../platform/repository.ts";
import { findById } from "../names.ts";
import type { RecordEntry } from "../record/record.ts";
import { taskBrief } from "./brief.ts";
import type { Packet } from "./packet.ts";

/** What the repository gives every task. `checks` are those that a criterion may name without declaring them. */
export interface Shared {
  config: Config;
  checks: Check[];
}

interface Task {
  packet: Packet;
  record: RecordEntry[];
  /** The tasks already verified, whose checks must go on passing. */
  earlier: Packet[];
}

export async function taskContract(repository: Repository, commit: string, task: Task): Promise<Contract> {
  return contractOf(await readShared(repository, commit, [task.packet, ...task.earlier]), task);
}

/** Detects checks only when one of `packets` names a check that nobody declares. */
export async function readShared(repository: Repository, commit: string, packets: Packet[]): Promise<Shared> {
  const { config } = await readConfig(repository, commit);
  const declared = config.checks ?? [];
  const namesOther = (packet: Packet) =>
    namedIn(packet).some((id) => !findById([...packet.checks, ...declared], id));
  const detected = packets.some(namesOther) ? await detectChecks(repository, commit) : [];
  return { config, checks: byId([...detected, ...declared]) };
}

export function contractOf(shared: Shared, { packet, record, earlier }: Task): Contract {
  const { config } = shared;
  const own = checksOf(packet, shared);
  const spelt = (ids: string[]) => ids.map((id) => findById(own, id)?.id ?? id);
  const criteria = packet.criteria.map((criterion) => ({
    ...criterion,
    checks: spelt(criterion.checks),
    preserves: spelt(criterion.preserves),
  }));
  const inputs = [...new Set([...packet.inputs, ...packet.creates])];
  return {
    objective: taskBrief(packet, record),
    criteria: tieSoleCriterion(criteria, own, []),
    checks: [...own, ...earlierChecks(earlier, own, shared)],
    setup: config.setup ?? null,
    build: config.build ?? [],
    copy: config.copy ?? [],
    env: config.env ?? [],
    reach: config.reach ?? [],
    protect: config.protect ?? [],
    // No inputs at all would ask for the whole repository.
    inputs: inputs.length > 0 ? inputs : [agentsPath],
    mayChange: packet.mayChange,
    changes: "any",
  };
}

/** The packet's checks, then the shared ones that its criteria name. */
export function checksOf(packet: Packet, shared: Shared): Check[] {
  const borrowed = namedIn(packet)
    .filter((id) => !findById(packet.checks, id))
    .flatMap((id) => findById(shared.checks, id) ?? []);
  return byId([...packet.checks, ...borrowed]);
}

function namedIn({ criteria }: Packet): string[] {
  return criteria.flatMap(({ checks, preserves }) => [...checks, ...preserves]);
}

function earlierChecks(earlier: Packet[], own: Check[], shared: Shared): Check[] {
  const commandOf = ({ run, cwd, hidden, when, expect, render }: Check) =>
    digest([run, cwd, hidden, when, expect, render]);
  const all = earlier.flatMap((task) =>
    checksOf(task, shared).map((check) => ({ ...check, id: `${task.id}:${check.id}` })),
  );
  const commands = [...own, ...all].map(commandOf);
  return all.filter((check, index) => commands.indexOf(commandOf(check)) === own.length + index);
}
