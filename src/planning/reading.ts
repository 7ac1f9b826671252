import { pendingAccess } from "../contract/access.ts";
import type { Contract } from "../contract/contract.ts";
import { detectSetup } from "../contract/detect.ts";
import { draftContract } from "../contract/draft.ts";
import { ProblemsError } from "../contract/owner-file.ts";
import { type Plan, parsePlan } from "../contract/plan.ts";
import type { Repository } from "../platform/repository.ts";
import { clip } from "../platform/text.ts";
import { AssayError, errorWords } from "../protocol/errors.ts";
import { nextStep, worded } from "../protocol/next-steps.ts";
import type { CheckpointFinding, PlanContract, PlanReview } from "../protocol/planning.ts";
import { decisionOn, type PlanText, planFile, reviewId } from "./reviews.ts";

/** A finding whose file is the plan, unless it names another. */
export type Remark = Pick<CheckpointFinding, "layer" | "kind" | "message" | "line"> & { file?: string };

export interface Reading {
  review: PlanReview;
  /** Null when the text gives none. */
  contract: Contract | null;
}

/** The part of the first checkpoint that needs no command and no model. */
export async function readPlan(repository: Repository, base: string, source: PlanText): Promise<Reading> {
  const blank: PlanReview = {
    version: 1,
    id: reviewId(repository, source),
    ...source,
    contract: null,
    findings: [],
    baseline: [],
    judged: false,
    decision: decisionOn(repository, source),
  };
  try {
    const plan = parsePlan(source.text, source.path);
    const { name, contract, otherWarnings } = await draftContract(
      repository,
      base,
      { plan: source.path, text: source.text },
      {},
    );
    const shown = {
      name,
      criteria: contract.criteria.map((criterion, index) => ({ ...criterion, line: plan.lines[index] ?? 1 })),
      commands: await commandsOf(repository, base, contract),
    };
    const remarks = [
      ...missingCriteria(plan, contract),
      ...forTheOwner(shown, contract),
      ...plan.uncounted.map(uncountedRemark),
      ...plan.questions.map(questionRemark),
      ...accessRemarks(pendingAccess(repository, contract)),
      ...otherWarnings.map(
        (warning): Remark => ({ layer: "human", kind: "warning", ...worded(warning), line: null }),
      ),
    ];
    return { contract, review: withRemarks(repository, { ...blank, contract: shown }, remarks) };
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return { contract: null, review: withRemarks(repository, blank, refusalRemarks(error, source.path)) };
  }
}

export function withRemarks(repository: Repository, review: PlanReview, remarks: Remark[]): PlanReview {
  const file = planFile(repository, review.path);
  return {
    ...review,
    findings: [...review.findings, ...remarks.map((each) => ({ task: null, file, ...each }))],
  };
}

export async function commandsOf(
  repository: Repository,
  base: string,
  contract: Contract,
): Promise<PlanContract["commands"]> {
  const setup = await detectSetup(repository, base, contract);
  return [
    ...setup.commands.map((command) => ({ stage: "setup" as const, id: null, command })),
    ...contract.build.map((command) => ({ stage: "build" as const, id: null, command })),
    ...contract.checks.map(({ id, run }) => ({ stage: "check" as const, id, command: run })),
  ];
}

function refusalRemarks(error: AssayError, path: string): Remark[] {
  const remark = { layer: "code", kind: error.code } as const;
  if (!(error instanceof ProblemsError)) return [{ ...remark, ...worded(errorWords(error)), line: 1 }];
  const elsewhere = error.file === path ? {} : { file: error.file };
  return error.problems.map((problem) => ({ ...remark, ...problem, ...elsewhere }));
}

function missingCriteria({ listsCriteria }: Plan, { changes }: Contract): Remark[] {
  if (listsCriteria || changes === "none") return [];
  const message =
    'The plan lists no criteria, so its whole text would count as one. List them under "## Acceptance criteria".';
  return [{ layer: "code", kind: "no_criteria", message, line: 1 }];
}

function uncountedRemark({ text, line }: Plan["uncounted"][number]): Remark {
  const message = `This work item is no criterion, so the verdict will not cover it: ${clip(text, 300)}`;
  return { layer: "human", kind: "uncounted_work", message, line };
}

function forTheOwner({ criteria }: PlanContract, { changes }: Contract): Remark[] {
  const humanChecks = criteria
    .filter(({ human }) => human)
    .map(({ id, text, line }): Remark => {
      return { layer: "human", kind: "human_check", message: `${id} is yours to check: ${text}`, line };
    });
  const untied = criteria.filter(
    ({ human, checks, preserves }) => !human && checks.length + preserves.length === 0,
  );
  if (!untied[0] || changes === "none") return humanChecks;
  const ids = clip(untied.map(({ id }) => id).join(", "), 200);
  const message = `No check is named for ${ids}, so the evaluator will weigh the evidence. Add \`(check: NAME)\` where a command can decide.`;
  return [{ layer: "human", kind: "no_check", message, line: untied[0].line }, ...humanChecks];
}

function questionRemark({ text, line }: Plan["questions"][number]): Remark {
  return { layer: "human", kind: "open_question", message: `Open question: ${clip(text, 300)}`, line };
}

function accessRemarks(access: string[]): Remark[] {
  if (access.length === 0) return [];
  const asked = worded(
    "The checks ask for this from your machine, and do not run until you ",
    nextStep("approve_plan_requests"),
    `: ${access.join(", ")}.`,
  );
  return [{ layer: "human", kind: "requests", ...asked, line: null }];
}
