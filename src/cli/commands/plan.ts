import { isAbsolute, relative } from "node:path";
import { AssayError } from "../../protocol/errors.ts";
import type { PlanRequest, PlanReview, Plans } from "../../protocol/planning.ts";
import { type CheckpointFinding, describeFinding } from "../../protocol/planning.ts";
import type { Line } from "../../protocol/receipt.ts";
import { type Flags, runChoices } from "../flags.ts";
import { chosenProject, typedPath } from "../open.ts";
import { withProgress } from "../progress.ts";
import { done, exitCodes, interruptible, type Result } from "../result.ts";
import { activityLine } from "../run-text.ts";
import { remark } from "../terminal.ts";

type PlanFlags = Flags & { review?: string; rework?: string; discard?: string; plannotator?: boolean };

export function plan(flags: PlanFlags, text: string): Promise<Result> {
  return interruptible(async (signal) => {
    refuseMixedUse(flags, text);
    const { plans } = await chosenProject(flags);
    if (flags.discard !== undefined) return discard(plans, typedPath(flags, flags.discard));
    const planning: Planning = (work) =>
      withProgress((progress) => {
        progress.show("Planning");
        return work({
          ...runChoices(flags),
          lane: flags.lane,
          signal,
          onActivity: (activity) => progress.print([activityLine(activity)]),
        });
      });
    const review = await planning((request) => perform(plans, flags, text, request));
    return flags.plannotator ? annotate(plans, flags, review, planning) : shown(flags, review);
  });
}

type Planning = <T>(work: (request: PlanRequest) => Promise<T>) => Promise<T>;

function shown(flags: PlanFlags, review: PlanReview): Result {
  const file = shownPath(flags, review.path);
  const rejected = isRejected(review);
  return {
    exitCode: rejected && flags.review !== undefined ? exitCodes.broken : exitCodes.ok,
    document: review,
    lines: [{ text: `Plan: ${file}`, tone: "strong" }, ...reviewLines(review), ...nextLines(file, rejected)],
  };
}

function isRejected({ findings }: PlanReview): boolean {
  return findings.some(({ layer }) => layer === "code");
}

async function annotate(
  plans: Plans,
  flags: PlanFlags,
  review: PlanReview,
  planning: Planning,
): Promise<Result> {
  const file = shownPath(flags, review.path);
  remark([{ text: `Plan: ${file}`, tone: "strong" }, ...reviewLines(review), { text: "" }]);
  const decision = await planning((request) => plans.annotate(review.id, request));
  if (!decision)
    return { ...shown(flags, review), lines: [{ text: "Plannotator was closed with no decision." }] };
  // Shown at once, so that it outlasts a Planner that fails or has no model.
  if (decision.type === "rework") remark([{ text: "Your feedback:" }, { text: decision.feedback, depth: 1 }]);
  const decided = { ...review, decision: (await plans.decide(review.id, decision)).decision };
  if (decision.type === "rework")
    return shown(flags, await planning((request) => plans.rework(review.path, decision.feedback, request)));
  const next = nextLines(file, isRejected(review)).slice(0, -1);
  return { ...shown(flags, decided), lines: [{ text: "Approved in Plannotator.", tone: "good" }, ...next] };
}

function refuseMixedUse(
  { review, rework, discard, allowRequests, plannotator }: PlanFlags,
  text: string,
): void {
  const refuse = (message: string) => new AssayError("usage", message, "See `assay plan --help`.");
  if ([review, rework, discard].filter((file) => file !== undefined).length > 1)
    throw refuse("Give only one of --review, --rework and --discard.");
  if (text && (review ?? discard) !== undefined)
    throw refuse("--review and --discard take a file and no text.");
  if (plannotator && review === undefined) throw refuse("--plannotator goes with --review.");
  if (allowRequests && review === undefined)
    throw refuse("--allow-requests goes with --review, since a draft's requests must be read first.");
}

function perform(plans: Plans, flags: PlanFlags, text: string, request: PlanRequest): Promise<PlanReview> {
  if (flags.review !== undefined) return plans.review(typedPath(flags, flags.review), request);
  if (flags.rework !== undefined) return plans.rework(typedPath(flags, flags.rework), text, request);
  return plans.draft(text, request);
}

async function discard(plans: Plans, path: string): Promise<Result> {
  const document = await plans.decide((await plans.read(path)).id, { type: "discard" });
  return done(document, [{ text: "Discarded. The file stays until you delete it." }]);
}

function reviewLines({ contract, baseline, findings, judged }: PlanReview): Line[] {
  const section = (title: string, lines: Line[], otherwise: string): Line[] => [
    { text: "" },
    { text: title, tone: "strong" },
    ...(lines.length > 0 ? lines : [{ text: otherwise, tone: "muted" as const }]).map((line) => ({
      ...line,
      depth: 1,
    })),
  ];
  const found = (layer: CheckpointFinding["layer"], tone?: Line["tone"]): Line[] =>
    findings
      .filter((each) => each.layer === layer)
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0))
      .map((each) => ({ text: describeFinding(each), tone }));
  const criteria = (contract?.criteria ?? []).map(({ id, text }) => ({ text: `${id} ${text}` }));
  const commands = (contract?.commands ?? []).map(({ stage, id, command }) => {
    const result = baseline.find(({ check }) => check === id);
    return {
      text: `${id ?? stage}: ${command}${result ? ` (${result.state.replace("_", " ")} on the base)` : ""}`,
    };
  });
  return [
    ...(contract
      ? [...section("Criteria", criteria, "None."), ...section("Commands", commands, "None.")]
      : []),
    ...section("Code", found("code", "bad"), "Nothing found."),
    ...section(
      "Judgement",
      found("judgement", "attention"),
      judged ? "Nothing found." : "Not asked: that needs a model, and a plan that the code layer accepts.",
    ),
    ...section("For you", found("human"), "Nothing."),
  ];
}

function nextLines(file: string, rejected: boolean): Line[] {
  const word = /^[\w./\\-]+$/.test(file) ? file : JSON.stringify(file);
  const commands = rejected
    ? [`assay plan --review ${word}`]
    : [`assay run --plan ${word}`, `assay milestone start ${word}`];
  return [
    { text: "" },
    { text: rejected ? "Next, correct the file and review it, or have it reworked:" : "Next, one of:" },
    ...[...commands, `assay plan --rework ${word} "FEEDBACK"`].map((text) => ({ text, depth: 1 })),
  ];
}

function shownPath(flags: Flags, path: string): string {
  const near = relative(typedPath(flags, "."), path);
  return isAbsolute(near) || near.startsWith("..") ? path : near;
}
