import { maxMapBytes, repositoryMap } from "../../agent/repository-map.ts";
import type { Contract } from "../../contract/contract.ts";
import { agentsPath, folderInstructions } from "../../contract/instructions.ts";
import { overheadOf } from "../../maintenance/overhead.ts";
import type { Refusal } from "../../model/account.ts";
import { replyAllowance } from "../../model/meter.ts";
import type { Failure } from "../../model/model.ts";
import { countText } from "../../model/tokens.ts";
import type { Surroundings } from "../../objective/host.ts";
import type { RunOptions } from "../../objective/options.ts";
import { trialShell } from "../../objective/shells.ts";
import { defectsIn } from "../../planning/checkpoint.ts";
import { readBlob } from "../../platform/commits.ts";
import { pathMatcher } from "../../platform/paths.ts";
import type { Repository } from "../../platform/repository.ts";
import { decodeUtf8 } from "../../platform/text.ts";
import type { RunChoices } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { grouped } from "../../protocol/numbers.ts";
import {
  type CheckpointFinding,
  type ContextEstimate,
  describeFinding,
  peakOf,
} from "../../protocol/planning.ts";
import { blobReader } from "../../verifier/change/blobs.ts";
import type { Judge } from "../../verifier/evaluator/call.ts";
import { askJudgement } from "../../verifier/evaluator/judgement.ts";
import type { Backlog } from "../backlog.ts";
import { checksOf, contractOf, readShared } from "../packet/contract.ts";
import { type Packet, splitRange } from "../packet/packet.ts";
import type { RecordEntry } from "../record.ts";
import type { FrozenPlan } from "../state/history.ts";
import { contextCeilingFor } from "../state/situation.ts";
import {
  badParent,
  badPins,
  badReads,
  circularDependency,
  type Flaw,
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
import { openTree, type Tree, type TreeFile } from "./tree.ts";

interface BacklogInput {
  commit: string;
  backlog: Backlog;
  plan: FrozenPlan | null;
  /** The ones to examine. The others count only for dependencies and coverage. */
  tasks: string[];
  /** Those that the milestone has taken as they stand. Who looks at their interface is settled. */
  admitted?: string[];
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
  const estimateOf = estimator(repository, tree, input, examined.length === 1);
  const tryChecks = starter(bench, tree);

  const result: BacklogResult = { findings: [...backlog.findings], estimates: {} };
  for (const packet of examined) {
    signal.throwIfAborted();
    const ways = waysFrom(packet, tasks);
    const promised = [packet, ...ways.keys()].flatMap(({ creates }) => creates);
    const alone = contractOf(shared, packet, record);
    const contract = { ...alone, inputs: [...new Set([...alone.inputs, ...promised])] };
    const estimate = await estimateOf(packet, contract);
    const missing = await missingInputs(packet, tree, promised);
    const flaws = [
      ...unknownDependencies(packet, tasks),
      ...circularDependency(packet, ways),
      ...badPins(packet, record),
      ...missing,
      ...(await badReads(packet, tree, promised)),
      ...unknownChecks(packet, [...packet.checks, ...shared.checks]),
      ...noCheck(packet, contract.checks),
      ...(input.admitted?.includes(packet.id)
        ? []
        : await unseenInterface(packet, tree, checksOf(packet, shared))),
      ...unknownCovers(packet, planCriteria),
      ...aboveCeiling(packet, estimate, contextCeiling),
      // A trial without an input that is already missing would only say so again.
      ...(missing.length > 0 ? [] : await tryChecks({ packet, contract, promised })),
    ];
    result.findings.push(...flaws.map((flaw) => findingIn(packet, flaw)));
    result.estimates[packet.id] = estimate;
  }
  // A trial that was cut short says nothing of its packet.
  signal.throwIfAborted();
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

interface Examination extends Omit<BacklogInput, "overheadTokens" | "contextCeiling"> {
  /** Whose overhead counts. */
  options: RunOptions | null;
  sandbox: RunChoices["sandbox"];
  signal: AbortSignal;
}

/** The code layer of the second checkpoint. It spends no token. */
export async function examine(
  surroundings: Surroundings,
  { options, sandbox, signal, ...input }: Examination,
): Promise<BacklogResult> {
  const overhead = options && (await overheadOf(surroundings, options, input.commit, signal));
  const shell = await trialShell(surroundings, sandbox, { reach: [] });
  const bench = { repository: surroundings.repository, shell, signal, onProgress: () => {} };
  return checkBacklog(bench, {
    ...input,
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

type Part = TreeFile & Pick<ReturnType<typeof splitRange>, "lines">;

const usualOutputTokens = 8000;
const leastResponseTokens = 4096;
/** The tool `read` puts a number and a tab before each line. */
const tokensPerLineNumber = 2;
/** What is generated stays in the context, and so do the tool results that it brings. */
const growthPerOutputToken = 1.375;
/** Only for what lies past the ceiling, where the answer is already known. */
const roughBytesPerToken = 4;
const filesPerBatch = 200;

/**
 * Estimates a packet's peak context. A file that several packets read is counted once. `exact` counts tokens even
 * where the size in bytes already fits.
 */
function estimator(
  repository: Repository,
  tree: Tree,
  { overheadTokens, contextCeiling }: BacklogInput,
  exact: boolean,
) {
  const read = blobReader(repository);
  const readGuides = folderInstructions(repository, tree.commit, () => {});
  const counts = new Map<string, Promise<number>>();

  const textOf = async (path: string) => {
    const blob = await read(tree.commit, path);
    if (!blob?.tooLarge) return blob?.text ?? "";
    const bytes = await readBlob(repository, tree.commit, path);
    return !bytes || bytes.includes(0) ? "" : decodeUtf8(bytes);
  };
  const count = async ({ path, lines }: Part) => {
    const whole = await textOf(path);
    const text = lines
      ? whole
          .split("\n")
          .slice(Math.max(0, lines[0] - 1), lines[1])
          .join("\n")
      : whole;
    const sample = text.slice(0, contextCeiling * 8);
    if (!sample) return 0;
    const tokens = (await countText(sample)) + tokensPerLineNumber * sample.trimEnd().split("\n").length;
    return Math.ceil((tokens * text.length) / sample.length);
  };
  const countOnce = (part: Part) => {
    const key = `${part.lines} ${part.path}`;
    const tokens = counts.get(key) ?? count(part);
    counts.set(key, tokens);
    return tokens;
  };
  const countAll = async (parts: Part[]) => {
    let tokens = 0;
    let done = 0;
    for (; done < parts.length && tokens <= contextCeiling; done += filesPerBatch) {
      tokens += sum(await Promise.all(parts.slice(done, done + filesPerBatch).map(countOnce)));
    }
    return tokens + Math.ceil(bytesOf(parts.slice(done)) / roughBytesPerToken);
  };

  return async (packet: Packet, contract: Contract): Promise<ContextEstimate> => {
    const told = toldOf(contract);
    const parts = await partsToRead(packet, tree);
    const touched = [...parts.map(({ path }) => path), ...packet.creates];
    const guides = Object.values(await readGuides(touched)).join("\n\n");
    const outputTokens = packet.outputCap ?? Math.min(usualOutputTokens, Math.floor(contextCeiling / 5));
    // A byte to a token is more than text comes to, even with its line numbers.
    const bound = {
      overhead: overheadTokens,
      packet: Buffer.byteLength(told) + maxMapBytes,
      inputs: bytesOf(parts) + Buffer.byteLength(guides),
      growth: Math.ceil(outputTokens * growthPerOutputToken),
      response: Math.min(outputTokens, leastResponseTokens),
    };
    // Without a cap to use up, every request asks for a whole reply, as far as the ceiling has room for it.
    const withReply = (parts: ContextEstimate): ContextEstimate => {
      const room = parts.response + Math.max(contextCeiling - peakOf(parts), 0);
      return packet.outputCap === null
        ? { ...parts, response: Math.min(replyAllowance(Infinity), room) }
        : parts;
    };
    if (!exact && peakOf(bound) <= contextCeiling) return withReply(bound);
    const map = await repositoryMap(
      repository,
      tree.commit,
      await pathMatcher([...contract.inputs, agentsPath]),
    );
    const inputs = (await countAll(parts)) + (guides ? await countText(guides) : 0);
    return withReply({ ...bound, packet: await countText(`${told}\n\n${map}`), inputs });
  };
}

function aboveCeiling(packet: Packet, estimate: ContextEstimate, contextCeiling: number): Flaw[] {
  const peak = peakOf(estimate);
  if (peak <= contextCeiling) return [];
  const parts = Object.entries(estimate).map(([part, tokens]) => `${part} ${grouped(tokens)}`);
  const reading = packet.read.length > 0 ? "read" : "inputs";
  return [
    {
      kind: "context_ceiling",
      at: [packet.outputCap && estimate.growth > estimate.inputs ? "output_cap" : reading],
      message: `The estimated peak context, ${grouped(peak)} tokens (${parts.join(", ")}), is above the ceiling of ${grouped(contextCeiling)}. Narrow \`read\`, lower \`output_cap\`, or split the task.`,
    },
  ];
}

async function partsToRead({ read, inputs }: Packet, tree: Tree): Promise<Part[]> {
  const wanted =
    read.length > 0 ? [...new Set(read)].map(splitRange) : inputs.map((path) => ({ path, lines: null }));
  const whole = await tree.matching([
    agentsPath,
    ...wanted.flatMap(({ path, lines }) => (lines ? [] : path)),
  ]);
  const parts: Part[] = whole.map((file) => ({ ...file, lines: null }));
  for (const { path, lines } of wanted.filter(({ lines }) => lines)) {
    for (const file of await tree.matching([path])) if (!whole.includes(file)) parts.push({ ...file, lines });
  }
  return parts;
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const bytesOf = (parts: Part[]) => sum(parts.map(({ bytes }) => bytes));

const question = `The material is one task's packet, the project's record, and its instructions for agents. Decide two things.
- Does anything contradict: one criterion another, a criterion a constraint, or the packet the record?
- Does the packet stand alone? A fresh agent gets only the repository, the instructions, this packet and the entries that it pins. It can read the inputs, which you cannot.
The verdict is "impossible" for a contradiction, and "continue" when the agent would have to guess at something that matters. Style and brevity are no faults.`;

/** The judgement layer of the second checkpoint. `instructions` is the text of AGENTS.md. */
export async function judgePacket(
  judge: Judge,
  { packet, record, instructions }: { packet: Packet; record: RecordEntry[]; instructions: string },
): Promise<CheckpointFinding[] | Failure | Refusal> {
  const entries = record
    .filter(({ status }) => status !== "proposed")
    .map(({ id, version, type, text }) => `- ${id} (${type}, version ${version}): ${text}`);
  const material = [
    `# The packet\n${packet.text}`,
    `# The record\n${entries.join("\n") || "(empty)"}`,
    `# The instructions\n${instructions || "(none)"}`,
  ].join("\n\n");
  const answer = await askJudgement(judge, { question, material });
  if (!Array.isArray(answer)) return answer;
  return answer.map((message) =>
    findingIn(packet, { layer: "judgement", kind: "judgement", at: ["objective"], message }),
  );
}
