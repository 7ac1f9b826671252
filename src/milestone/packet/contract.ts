import { addChecks, byId } from "../../contract/checks.ts";
import { readConfig } from "../../contract/config.ts";
import type { Check, Contract, Criterion } from "../../contract/contract.ts";
import { detectChecks } from "../../contract/detect.ts";
import { termsOf } from "../../contract/draft.ts";
import { agentsPath } from "../../contract/instructions.ts";
import { parsePlan } from "../../contract/plan.ts";
import { answersIn } from "../../contract/plan-questions.ts";
import type { Repository } from "../../platform/repository.ts";
import type { PlanAnswer } from "../../protocol/planning.ts";
import { findById } from "../names.ts";
import type { RecordEntry } from "../record.ts";
import type { FrozenPlan } from "../state/history.ts";
import type { Packet } from "./packet.ts";

/** What the repository and the plan give every task, whatever its packet says. */
export interface Shared {
  terms: Omit<Contract, "objective" | "criteria" | "checks" | "inputs">;
  /** Those that a criterion may name without declaring them. */
  checks: Check[];
  /** The config's checks, else the detected ones. */
  project: Check[];
  /** Those that the plan declares, or its criteria name. */
  plan: Check[];
  /** To the plan's questions. The Planner may not have carried them into a packet. */
  answers?: PlanAnswer[];
}

export async function readShared(
  repository: Repository,
  commit: string,
  plan: FrozenPlan | null,
): Promise<Shared> {
  const [{ config }, detected] = await Promise.all([
    readConfig(repository, commit),
    detectChecks(repository, commit),
  ]);
  const stated = plan ? parsePlan(plan.text, plan.path).frontMatter : {};
  const checks = byId([...detected, ...(config.checks ?? []), ...(stated.checks ?? [])]);
  const project = config.checks?.length ? config.checks : detected;
  const { terms } = await termsOf(repository, commit, config, stated);
  return {
    terms: { ...terms, ...(project.length === 0 && { detectsLate: true }) },
    checks,
    project,
    answers: answersIn(plan?.text ?? ""),
    plan: checksOf({ checks: stated.checks ?? [], criteria: plan?.criteria ?? [] }, { checks }),
  };
}

/** With the packet's own checks alone. */
export function contractOf(shared: Shared, packet: Packet, record: RecordEntry[]): Contract {
  const own = checksOf(packet, shared);
  const spelt = (ids: string[]) => ids.map((id) => findById(own, id)?.id ?? id);
  const criteria = packet.criteria.map((criterion) => ({
    ...criterion,
    checks: spelt(criterion.checks),
    preserves: spelt(criterion.preserves),
  }));
  const inputs = worktreeInputs(packet);
  return {
    ...shared.terms,
    objective: taskBrief(packet, record, shared.answers),
    criteria,
    checks: own,
    // No inputs at all would ask for the whole repository.
    inputs: inputs.length > 0 ? inputs : [agentsPath],
    mayChange: [...new Set([...shared.terms.mayChange, ...packet.mayChange])],
  };
}

/** A packet's or plan's own checks, then the shared ones that its criteria name. */
export function checksOf(
  { checks, criteria }: { checks: Check[]; criteria: Criterion[] },
  shared: Pick<Shared, "checks">,
): Check[] {
  const borrowed = namedIn(criteria)
    .filter((id) => !findById(checks, id))
    .flatMap((id) => findById(shared.checks, id) ?? []);
  return byId([...checks, ...borrowed]);
}

export function namedIn(criteria: Criterion[]): string[] {
  return criteria.flatMap(({ checks, preserves }) => [...checks, ...preserves]);
}

/** A verified task's checks, for a later change. They are due when that touches the task's inputs or their `when`. */
export function keptChecks(packet: Packet, shared: Shared): Check[] {
  return checksOf(packet, shared).map((check) => ({
    ...mustPass(check),
    id: `${packet.id}:${check.id}`,
    when: [...new Set([...check.when, ...worktreeInputs(packet)])],
  }));
}

/** A detected check would be forgiven for what the base fails too. */
export const mustPass = (check: Check): Check => ({ ...check, origin: "declared" });
export const noWorse = (check: Check): Check => ({ ...check, expect: "no-new-failures" });
export const alwaysDue = (check: Check): Check => ({ ...check, when: [] });

/** `own`, which keep their ids, then `others`. A command that several share runs once. */
export function joined(own: Check[], others: Check[], prefix: "project" | "plan" | "task"): Check[] {
  return others.reduce((checks, other) => {
    const all = addChecks([other], checks, prefix).checks;
    const isOld = ({ id }: Check) => checks.some((check) => check.id === id);
    return [...all.filter(isOld), ...all.filter((check) => !isOld(check))];
  }, own);
}

function worktreeInputs({ inputs, creates }: Packet): string[] {
  return [...new Set([...inputs, ...creates])];
}

/** The packet as the Executor's objective. The criteria and checks travel beside it, in the contract. */
function taskBrief(packet: Packet, record: RecordEntry[], answers: PlanAnswer[] = []): string {
  const pinned = packet.pins.flatMap(({ id }) => findById(record, id) ?? []);
  const sections: [title: string, items: string[]][] = [
    ["Constraints", packet.constraints],
    [
      "From the project's record",
      pinned.map(({ id, version, type, text }) => `${id} (${type}, version ${version}): ${text}`),
    ],
    [
      "Answers to the plan's questions",
      answers.map(({ question, answer }) => `${question} Answer: ${answer}`),
    ],
    ["Read", packet.read.length > 0 ? packet.read : packet.inputs],
    ["Create", packet.creates],
  ];
  const lists = sections
    .filter(([, items]) => items.length > 0)
    .map(([title, items]) => [`${title}:`, ...items.map((item) => `- ${item}`)].join("\n"));
  return [packet.objective, ...lists].join("\n\n");
}
