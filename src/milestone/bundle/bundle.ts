import { fromMarkdown } from "mdast-util-from-markdown";
import { toString as textOf } from "mdast-util-to-string";
import { runsAlike } from "../../contract/checks.ts";
import type { Check } from "../../contract/contract.ts";
import { parsePlan } from "../../contract/plan.ts";
import { withoutMarkup } from "../../contract/plan-words.ts";
import type { Surroundings } from "../../objective/host.ts";
import { changedFiles } from "../../platform/commits.ts";
import { git } from "../../platform/git.ts";
import { isLeased } from "../../platform/lease.ts";
import type { Repository } from "../../platform/repository.ts";
import { counted } from "../../platform/text.ts";
import { code } from "../../protocol/columns.ts";
import type { ChangedFile } from "../../protocol/engine.ts";
import { gapFields, gapsOf, gapText } from "../../protocol/gaps.ts";
import type { MarkdownLine } from "../../protocol/markdown.ts";
import type { MilestoneView, TaskView } from "../../protocol/milestone.ts";
import { finalCheckText, standingText, tasksVerifiedText } from "../../protocol/milestone.ts";
import {
  textOf as inWords,
  type NextStep,
  nextStep,
  type StepWords,
  wordsOf,
} from "../../protocol/next-steps.ts";
import { grouped } from "../../protocol/numbers.ts";
import { criterionLine, evidenceLines, resultLines, summaryOf } from "../../protocol/receipt.ts";
import type { CriterionState, Gap } from "../../protocol/verdict.ts";
import { publicMarkdown } from "../../publishing/body.ts";
import { loadBacklog, readSources, tasksFolder } from "../backlog.ts";
import { readShared } from "../packet/contract.ts";
import type { Packet } from "../packet/packet.ts";
import { type RecordEntry, recordPath } from "../record.ts";
import type { FrozenPlan } from "../state/history.ts";
import { dispatcherLease, type Ledger } from "../state/ledger.ts";
import { readSituation } from "../state/situation.ts";
import { verdictPath } from "../state/verdict-file.ts";
import { viewOf } from "../state/view.ts";

/** The review bundle, with links from the repository's root. */
export async function makeBundle(
  surroundings: Surroundings,
  ledger: Ledger,
  host?: StepWords,
): Promise<string> {
  return writeBundle({ ...(await gatherFacts(surroundings, ledger)), host }, null);
}

/** `site`: where the repository's pages are, as seen from a pull request. */
export async function writeBundle(facts: BundleFacts, site: string | null): Promise<string> {
  return publicMarkdown(
    bundleSections(facts, site),
    inWords(["see `.assay/verdicts/` on the branch, or ", nextStep("see_verdicts")], facts.host),
  );
}

type Lines = MarkdownLine[];

const filesShown = 20;
const legend =
  "Assay ran these checks itself, on a clean checkout. A criterion is proven when a test for it failed before and " +
  "passes now, or when all it asks is that checks keep passing. It is self-tested when only the change's own tests " +
  "show that and the evaluator did not cite them, and judged when only a model read it.";
const whereEvidenceIs = [
  "Each verdict file is a summary. Where the milestone ran, ",
  nextStep("see_verdicts"),
  " has the whole verdicts, with the places of their logs and screenshots.",
];

const item = (text: string, depth = 1): MarkdownLine => ({ text, depth });
const short = (commit: string): string => commit.slice(0, 10);

/** The bundle, a heading and its lines at a time. Pure. `site` is null outside a pull request. */
function bundleSections(facts: BundleFacts, site: string | null): Lines[] {
  const { milestone, tasks } = facts;
  const section = (heading: string, lines: Lines): Lines => [
    { text: heading },
    ...(lines.length > 0 ? lines : [{ text: "None." }]),
  ];
  const read = facts.plan && parsePlan(facts.plan.text, facts.plan.path);
  const open = (read?.questions ?? []).map(({ text }) => item(text));
  const uncounted = (read?.uncounted ?? []).map(({ text }) => item(text));
  const gaps = knownGaps(facts).map((gap) => item(gap));
  return [
    section(`Milestone: ${milestone.name}`, state(facts)),
    section("What changed and why", changes(facts)),
    section("Verdicts", [
      { text: legend },
      { text: inWords(whereEvidenceIs, facts.host) },
      ...tasks.flatMap((task) => verdict(task, milestone.tip, site)),
    ]),
    section("Checks on the final commit", finalChecks(facts)),
    section("Accepted findings", tasks.flatMap(acceptedFindings)),
    section("Changes to the record", recordChanges(facts.record)),
    section("Human checks outstanding", humanChecks(facts)),
    ...(open.length > 0 ? [section("Questions that the plan left open", open)] : []),
    section("Known gaps in coverage", gaps),
    ...(uncounted.length > 0 ? [section("Work items that are no criterion", uncounted)] : []),
    section("Tokens, peak context and cost", usage(facts)),
    section("Try it and merge it", nextSteps(facts, site)),
  ];
}

function state(facts: BundleFacts): Lines {
  const { milestone, tasks } = facts;
  const { status, reason, branch, base, tip } = milestone;
  const left = `${counted(humanChecks(facts).length, "human check")} and ${counted(knownGaps(facts).length, "known gap")}`;
  const headline = status === "complete" ? "Ready for review" : `Not finished (${status.replace("_", " ")})`;
  const open = tasks.filter((task) => task.state !== "verified" && task.state !== "split");
  return [
    { text: `${headline}: ${tasksVerifiedText(milestone)}, with ${left} to look at.` },
    { text: `Branch ${code(branch)}, from ${code(short(base))} to ${code(short(tip))}.` },
    ...(reason ? [{ text: inWords(wordsOf(reason), facts.host) }] : []),
    ...open.flatMap((task) => obstacle(task, facts.host)),
  ];
}

function obstacle(task: BundleTask, host?: StepWords): Lines {
  const standing = item(`${code(task.id)}: ${standingText(task)}`);
  if (!task.question) return [standing];
  const { id, category, message, evidence, choices, steps } = task.question;
  return [
    standing,
    item(`Question ${code(id)} (${category}): ${message}`, 2),
    ...evidence.map((text): MarkdownLine => ({ text, depth: 3, block: "text" })),
    ...(steps ?? choices).map((choice) => item(`Choice: ${inWords(choice, host)}`, 3)),
  ];
}

function changes({ plan, tasks }: BundleFacts): Lines {
  const goal = plan && goalOf(plan.text);
  return [
    ...(plan ? [{ text: `From the plan ${code(plan.path)}${goal ? `: ${goal}` : "."}` }] : []),
    ...tasks.flatMap(({ id, objective, state, landed, packet }) => [
      item(`${code(id)}${state === "verified" ? "" : ` (${state})`}: ${objective}`),
      ...(landed ? [item(fileList(landed), 2)] : []),
      ...(plan?.criteria ?? [])
        .filter((criterion) => packet.covers.includes(criterion.id))
        .map(({ text }) => item(`Covers the plan's criterion: ${text}`, 2)),
    ]),
  ];
}

function fileList(files: ChangedFile[]): string {
  const names = files.slice(0, filesShown).map(({ path, change }) => `${code(path)} (${change})`);
  if (files.length > filesShown) names.push(`and ${grouped(files.length - filesShown)} more`);
  return names.join(", ") || "No file changed.";
}

function verdict(task: BundleTask, tip: string, site: string | null): Lines {
  const { id, verdict, landed, packet } = task;
  const heading = `${code(id)}: ${standingText(task)}`;
  if (!verdict) return [{ text: `${heading}. It has no verdict.` }];
  const file = (path: string) => ({
    label: code(path),
    url: `${site ? `${site}/blob/${tip}/` : ""}${path.split("/").map(encodeURIComponent).join("/")}`,
  });
  const commit = site ? [{ label: "commit", url: `${site}/commit/${verdict.commit}` }] : [];
  const result = `${verdict.outcome} at commit ${code(short(verdict.commit))}`;
  return [
    { text: heading, links: landed ? [...commit, file(verdictPath(id)), file(packet.file)] : [] },
    item(
      `${landed ? "Verdict" : "Last verdict, on work that is not on the branch"}: ${result}. ${summaryOf(verdict)}`,
    ),
    ...verdict.criteria.map(criterionLine),
    // Gaps and accepted findings have sections of their own.
    ...evidenceLines({
      ...verdict,
      ...gapFields([]),
      // The bundle is published, and screenshots stay on this machine.
      checks: verdict.checks.map((check) => ({ ...check, screenshots: undefined })),
      findings: verdict.findings.filter(({ severity }) => severity !== "accepted"),
    }),
  ];
}

function finalChecks({ milestone: { finalCheck } }: BundleFacts): Lines {
  if (!finalCheck) return [{ text: "They have not run on this commit." }];
  const checks = finalCheck.checks.map((check) => ({ ...check, screenshots: undefined }));
  return [{ text: finalCheckText(finalCheck) }, ...resultLines(checks)];
}

function acceptedFindings({ id, verdict, landed }: BundleTask): Lines {
  const accepted = verdict?.findings.filter(({ severity }) => landed && severity === "accepted") ?? [];
  return accepted.map((finding) => item(`${code(id)}, ${code(finding.id)}: ${finding.message}`));
}

function recordChanges({ before, after }: BundleFacts["record"]): Lines {
  const name = ({ id, type }: RecordEntry) => `${code(id)} (${type})`;
  const changed = after.flatMap((entry) => {
    const { version, status, text, evidence } = entry;
    const old = before.find(({ id }) => id === entry.id);
    if (old?.version === version && old.status === status && old.text === text) return [];
    const was = old ? `was version ${old.version}, ${old.status}` : "new";
    return [
      item(`${name(entry)} is version ${version}, ${status} (${was}): ${text}`),
      ...(old && old.text !== text ? [item(`Before: ${old.text}`, 2)] : []),
      ...(evidence ? [item(`Evidence: ${evidence}`, 2)] : []),
      ...(status === "proposed" ? [item("To approve it, set its status in `.assay/record.yaml`.", 2)] : []),
    ];
  });
  const removed = before.filter(({ id }) => !after.some((entry) => entry.id === id));
  return [...changed, ...removed.map((entry) => item(`${name(entry)} was removed: ${entry.text}`))];
}

/** A check that a packet repeats from the plan is listed once. */
function humanChecks({ plan, tasks }: BundleFacts): Lines {
  const sources = [
    ...tasks.map(({ id, packet }) => ({ name: code(id), criteria: packet.criteria })),
    { name: "the plan", criteria: plan?.criteria ?? [] },
  ];
  const askers = new Map<string, string[]>();
  for (const { name, criteria } of sources)
    for (const { text } of criteria.filter(({ human }) => human))
      askers.set(text, [...(askers.get(text) ?? []), name]);
  return [...askers].map(([text, names]) => ({ ...item(`${text} (${names.join(", ")})`), checkbox: true }));
}

function usage({ milestone, tasks, tokensOutsideTasks }: BundleFacts): Lines {
  const perTask = tasks.map(({ id, attempts, usage, estimatedPeakContext }) => {
    if (attempts === 0) return item(`${code(id)}: not launched`);
    const estimate = estimatedPeakContext === null ? "" : `, ${grouped(estimatedPeakContext)} estimated`;
    const cost = usage.costUsd === null ? "not reported" : `USD ${usage.costUsd.toFixed(4)}`;
    const peak = `${grouped(usage.peakContext)} measured${estimate}`;
    return item(`${code(id)}: ${counted(usage.tokens, "token")}; peak context ${peak}; cost ${cost}`);
  });
  const total = `${counted(milestone.usage.tokens, "token")} in ${counted(milestone.usage.requests, "request")}`;
  return [
    { text: `${total}, of which the Planner and the checkpoints used ${grouped(tokensOutsideTasks)}.` },
    { text: "Peak context is the agent's largest prompt together with the reply that it allowed." },
    ...perTask,
  ];
}

function nextSteps({ milestone, inTheWay, host }: BundleFacts, site: string | null): Lines {
  const { status, branch, base, tip } = milestone;
  const how = (step: NextStep) => inWords(step, host);
  const merge = site
    ? "merge this pull request"
    : `${how(nextStep("deliver_milestone"))}, or run ${code(`git merge ${branch}`)}`;
  const stash = code(`git stash push --include-untracked -- ${inTheWay.join(" ")}`);
  const setAside = !site && status === "complete" && inTheWay.length > 0;
  return [
    item(`Read the change: ${code(`git diff ${short(base)} ${short(tip)}`)}`),
    item(`Try it in a folder of its own: ${code(`git worktree add --detach ../review ${short(tip)}`)}`),
    item(
      `Run the project's checks on all of it: ${how(nextStep("verify_milestone", `--base ${short(base)} --commit ${short(tip)}`))}`,
    ),
    ...(setAside
      ? [item(`Before a merge here, set aside your uncommitted copies in ${code(".assay")}: ${stash}`)]
      : []),
    item(
      status === "complete"
        ? `When the human checks hold, ${merge}. Assay never merges.`
        : `Do not merge it yet. Do what the top asks (answer a question ${how(nextStep("answer_milestone"))}), then go on with ${how(nextStep("run_milestone"))}.`,
    ),
  ];
}

const frontMatter = /^\s*---\r?\n[\s\S]*?\n---/;
const goalHeading = /^\W*(goals?|objective|purpose|why|summary|overview)\b/i;

/** The first paragraph under a heading such as "Goal", else the plan's opening one. */
export function goalOf(plan: string): string | null {
  const body = plan.replace(frontMatter, "");
  const nodes = fromMarkdown(body).children;
  const heading = nodes.findIndex((node) => node.type === "heading" && goalHeading.test(textOf(node)));
  const first = heading >= 0 ? nodes[heading + 1] : nodes.slice(0, 2).find(({ type }) => type !== "heading");
  if (first?.type !== "paragraph") return null;
  return withoutMarkup(body.slice(first.position?.start.offset, first.position?.end.offset));
}

interface BundleTask extends TaskView {
  packet: Packet;
  /** What its last verdict on the branch covers. Null: none of its work is on the branch. */
  landed: ChangedFile[] | null;
  /** The checks of its last launch, of which a verdict keeps only the ids and commands. */
  checks: Check[];
}

/** Everything that the bundle tells, as of one tip. */
interface BundleFacts {
  milestone: MilestoneView;
  plan: FrozenPlan | null;
  tasks: BundleTask[];
  record: { before: RecordEntry[]; after: RecordEntry[] };
  /** The config's checks, else the detected ones. */
  projectChecks: Check[];
  /** Of the whole branch, outside Assay's own files. */
  files: ChangedFile[];
  /** Spent by the Planner and the checkpoints. */
  tokensOutsideTasks: number;
  /** Where the Owner has uncommitted packets or edits to the record, over which git refuses to merge. */
  inTheWay: string[];
  /** An Executor was shown masks in place of granted values. */
  sawMasks: boolean;
  /** Whose words the next steps are in, if not the CLI's. */
  host?: StepWords;
}

const assayFile = /^\.assay\/(tasks\/|verdicts\/|record\.yaml$)/;

export async function gatherFacts(surroundings: Surroundings, ledger: Ledger): Promise<BundleFacts> {
  const { repository } = surroundings;
  const situation = await readSituation(surroundings, ledger);
  const { history, tip, backlog } = situation;
  const milestone = viewOf(ledger, situation, isLeased(dispatcherLease(repository)));
  const tasks: BundleTask[] = [];
  for (const standing of situation.tasks) {
    const view = milestone.tasks.find(({ id }) => id === standing.packet.id);
    const verdict = standing.history.acceptance?.verdict;
    const landed = verdict ? await changedFiles(repository, verdict.base, verdict.commit) : null;
    const run = situation.attempts.find(({ runId }) => runId === standing.history.launch?.runId);
    if (view) tasks.push({ ...view, packet: standing.packet, landed, checks: run?.checks ?? [] });
  }
  return {
    milestone,
    plan: history.plan,
    tasks,
    record: {
      before: loadBacklog(await readSources(repository, history.base)).record,
      after: backlog.record,
    },
    projectChecks: (await readShared(repository, tip, null)).project,
    files: (await changedFiles(repository, history.base, tip)).filter(({ path }) => !assayFile.test(path)),
    tokensOutsideTasks: history.spent.tokens,
    inTheWay: await uncommitted(repository, [tasksFolder, recordPath]),
    sawMasks: situation.attempts.some(({ sawMasks }) => sawMasks),
  };
}

async function uncommitted(repository: Repository, paths: string[]): Promise<string[]> {
  const changes = await Promise.all(
    paths.map((path) => git(repository, ["status", "--porcelain", "--untracked-files=all", "--", path])),
  );
  return paths.filter((_, index) => changes[index]);
}

const weakStates: Partial<Record<CriterionState, string>> = {
  "self-tested": "rests on tests that came with the change",
  judged: "rests on the evaluator's judgement alone",
  unproven: "has no evidence",
};

/** What the branch's verdicts do not show, a sentence each. */
function knownGaps(facts: BundleFacts): string[] {
  const verified = facts.tasks.filter(({ state }) => state === "verified");
  return [
    ...uncoveredCriteria(facts, verified),
    ...finalGaps(facts),
    ...checksNotRun(facts, verified),
    ...criteriaLostInSplits(facts),
    ...unverifiedFiles(facts, verified),
    ...verified.flatMap(weakCriteria),
    ...verdictGaps(facts, verified),
  ];
}

function uncoveredCriteria({ plan, tasks }: BundleFacts, verified: BundleTask[]): string[] {
  return (plan?.criteria ?? []).flatMap(({ id, text, human }) => {
    if (human) return [];
    const covering = tasks.filter(({ packet, state }) => state !== "split" && packet.covers.includes(id));
    const waiting = covering.filter((task) => !verified.includes(task)).map((task) => code(task.id));
    if (waiting.length > 0) return `The plan's ${id} waits for ${waiting.join(", ")}: ${text}`;
    return covering.length > 0 ? [] : `No task covers the plan's ${id}: ${text}`;
  });
}

function finalGaps({ milestone: { status, finalCheck } }: BundleFacts): string[] {
  if (!finalCheck)
    return status === "complete"
      ? ["The checks of the plan and the tasks never ran on the final commit."]
      : [];
  return finalCheck.checks
    .filter(({ outcome }) => outcome === "skipped")
    .map(({ id, summary }) => `Check ${code(id)} decided nothing on the final commit. ${summary}`);
}

/** The final check runs a split task's checks, but only a part that repeats a criterion has it judged. */
function criteriaLostInSplits({ tasks }: BundleFacts): string[] {
  const stated = new Set(
    tasks.flatMap(({ state, packet }) => (state === "split" ? [] : packet.criteria.map(({ text }) => text))),
  );
  return tasks
    .filter(({ state }) => state === "split")
    .flatMap(({ id, packet }) =>
      packet.criteria
        .filter(({ human, text }) => !human && !stated.has(text))
        .map((criterion) => `${code(id)} was split, and no part has its ${criterion.id}: ${criterion.text}`),
    );
}

function checksNotRun({ projectChecks }: BundleFacts, verified: BundleTask[]): string[] {
  return projectChecks
    .filter((check) => !verified.some((task) => ranCheck(task, check)))
    .map(({ id, run, origin }) => `No task ran the project's ${origin} check ${code(id)}: ${code(run)}`);
}

function ranCheck({ verdict, checks }: BundleTask, wanted: Check): boolean {
  return (verdict?.checks ?? []).some(({ id, command, outcome }) => {
    if (outcome === "skipped") return false;
    const declared = checks.find((check) => check.id === id);
    // A task that declares none gets the detected ones, under the project's own ids.
    if (!declared) return id === wanted.id && command === wanted.run;
    return runsAlike(declared, wanted);
  });
}

/** A rejected task's work stays on the branch, and the Owner can commit to it. */
function unverifiedFiles({ files }: BundleFacts, verified: BundleTask[]): string[] {
  const covered = new Set(verified.flatMap(({ landed }) => landed ?? []).map(({ path }) => path));
  const others = files.filter(({ path }) => !covered.has(path)).map(({ path }) => code(path));
  return others.length > 0 ? [`Changed on the branch, but by no verified task: ${others.join(", ")}`] : [];
}

function weakCriteria({ id, verdict }: BundleTask): string[] {
  return (verdict?.criteria ?? []).flatMap((criterion) => {
    const weakness = weakStates[criterion.state];
    return weakness ? `${criterion.id} of ${code(id)} ${weakness}: ${criterion.text}` : [];
  });
}

/** A gap that several tasks share is told once. A check that a task left out is none, once the final commit passed it. */
function verdictGaps({ milestone, host }: BundleFacts, verified: BundleTask[]): string[] {
  const passed = milestone.finalCheck?.checks.filter(({ outcome }) => outcome === "pass") ?? [];
  const isClosed = (gap: Gap) => gap.kind === "skipped-check" && passed.some(({ id }) => id === gap.check);
  const sharing = new Map<string, Set<string>>();
  for (const { id, verdict } of verified) {
    const open = verdict ? gapsOf(verdict).filter((gap) => !isClosed(gap)) : [];
    for (const text of open.map((gap) => gapText(gap, host)))
      sharing.set(text, (sharing.get(text) ?? new Set<string>()).add(code(id)));
  }
  return [...sharing].map(([text, tasks]) => `${text} (${[...tasks].join(", ")})`);
}
