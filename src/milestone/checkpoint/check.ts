import type { Contract } from "../../contract/contract.ts";
import { overheadOf } from "../../maintenance/overhead.ts";
import type { Surroundings } from "../../objective/host.ts";
import type { RunOptions } from "../../objective/options.ts";
import { trialShell } from "../../objective/shells.ts";
import { defectsIn } from "../../planning/checkpoint.ts";
import { type CheckpointFinding, type ContextEstimate, describeFinding } from "../../protocol/checkpoint.ts";
import type { RunChoices } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import type { Backlog } from "../backlog.ts";
import { checksOf, contractOf, readShared } from "../packet/contract.ts";
import type { FrozenPlan } from "../state/history.ts";
import { contextCeilingFor } from "../state/situation.ts";
import { aboveCeiling, estimator } from "./estimate.ts";
import {
  badParent,
  badPins,
  badReads,
  circularDependency,
  findingIn,
  missingInputs,
  noCheck,
  uncoveredCriteria,
  unknownChecks,
  unknownCovers,
  unknownDependencies,
  unseenInterface,
  waysFrom,
} from "./rules.ts";
import { starter, type TrialBench } from "./start.ts";
import { openTree } from "./tree.ts";

interface BacklogInput {
  commit: string;
  backlog: Backlog;
  plan: FrozenPlan | null;
  /** The ones to examine. The others count only for dependencies and coverage. */
  tasks: string[];
  overheadTokens: number;
  contextCeiling: number;
}

interface BacklogResult {
  /** The backlog's own come first. Only those of the `code` layer reject. */
  findings: CheckpointFinding[];
  /** Counted in tokens when one task is examined, as at dispatch. Among several, one that fits may be an upper bound. */
  estimates: Record<string, ContextEstimate>;
}

/** The code layer of the second checkpoint. It asks no model. */
export async function checkBacklog(bench: TrialBench, input: BacklogInput): Promise<BacklogResult> {
  const { repository, signal } = bench;
  const { commit, backlog, plan, contextCeiling } = input;
  const planCriteria = plan?.criteria ?? null;
  const { packets, record } = backlog;
  const examined = packets.filter(({ id }) => input.tasks.includes(id));
  const tasks = new Map(packets.map((packet) => [packet.id, packet]));
  const [tree, shared] = await Promise.all([
    openTree(repository, commit),
    readShared(repository, commit, plan),
  ]);
  const estimateOf = estimator(repository, tree, { ...input, exact: examined.length === 1 });
  const tryChecks = starter(bench, tree);

  const result: BacklogResult = { findings: [...backlog.findings], estimates: {} };
  for (const packet of examined) {
    signal.throwIfAborted();
    const contract = contractOf(shared, packet, record);
    const ways = waysFrom(packet, tasks);
    const promised = [packet, ...ways.keys()].flatMap(({ creates }) => creates);
    const estimate = await estimateOf(packet, toldOf(contract));
    const missing = await missingInputs(packet, tree, promised);
    const flaws = [
      ...unknownDependencies(packet, tasks),
      ...circularDependency(packet, ways),
      ...badPins(packet, record),
      ...missing,
      ...(await badReads(packet, tree, promised)),
      ...unknownChecks(packet, [...packet.checks, ...shared.checks]),
      ...noCheck(packet, contract.checks),
      ...unseenInterface(packet, checksOf(packet, shared)),
      ...unknownCovers(packet, planCriteria),
      ...aboveCeiling(packet, estimate, contextCeiling),
      // A trial without an input that is already missing would only say so again.
      ...(missing.length > 0 ? [] : await tryChecks({ packet, contract, promised })),
    ];
    result.findings.push(...flaws.map((flaw) => findingIn(packet, flaw)));
    result.estimates[packet.id] = estimate;
  }
  const split = new Set(packets.map(({ parent }) => parent));
  for (const packet of packets) {
    // A task that was split is never dispatched, but its checks run on the final commit.
    const unknown =
      split.has(packet.id) && !examined.includes(packet)
        ? unknownChecks(packet, [...packet.checks, ...shared.checks])
        : [];
    result.findings.push(...[...badParent(packet, tasks), ...unknown].map((flaw) => findingIn(packet, flaw)));
  }
  result.findings.push(...uncoveredCriteria(packets, planCriteria));
  return result;
}

function toldOf({ objective, criteria, checks }: Contract): string {
  return [
    objective,
    ...criteria.map(({ text }) => text),
    ...checks.map(({ id, run }) => `${id}: ${run}`),
  ].join("\n");
}

/** Without a model nothing can be measured, so this stands in: the built-in Executor's overhead, rounded up. */
const assumedOverheadTokens = 1500;
const findingsShown = 20;

interface Examination {
  commit: string;
  backlog: Backlog;
  plan: FrozenPlan | null;
  tasks: string[];
  /** Whose overhead counts. */
  options: RunOptions | null;
  sandbox: RunChoices["sandbox"];
  signal: AbortSignal;
}

/** The code layer of the second checkpoint. It spends no token. */
export async function examine(
  surroundings: Surroundings,
  { commit, backlog, plan, tasks, options, sandbox, signal }: Examination,
): ReturnType<typeof checkBacklog> {
  const overhead = options && (await overheadOf(surroundings, options, commit, signal));
  const shell = await trialShell(surroundings, sandbox, { reach: [] });
  const bench = { repository: surroundings.repository, shell, signal, onProgress: () => {} };
  return checkBacklog(bench, {
    commit,
    backlog,
    tasks,
    plan,
    overheadTokens: overhead?.tokens ?? assumedOverheadTokens,
    contextCeiling: contextCeilingFor(surroundings),
  }).finally(shell?.close);
}

export function refuseDefects(findings: CheckpointFinding[]): void {
  const defects = defectsIn(findings);
  if (defects.length === 0) return;
  const lines = defects.slice(0, findingsShown).map(describeFinding);
  throw new AssayError("bad_packets", lines.join("\n"), [
    "Nothing was launched. Mend these; ",
    nextStep("check_packets"),
  ]);
}
