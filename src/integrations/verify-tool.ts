import { isAbsolute, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Check, Contract } from "../contract/contract.ts";
import { draftContract } from "../contract/draft.ts";
import { decodeText, maxFileBytes } from "../contract/owner-file.ts";
import type { Surroundings } from "../objective/host.ts";
import { verifyContract } from "../objective/verify-alone.ts";
import { readBlob } from "../platform/commits.ts";
import { gitPath, realPath } from "../platform/paths.ts";
import type { Repository } from "../platform/repository.ts";
import { snapshot } from "../platform/snapshot.ts";
import { clipMiddle } from "../platform/text.ts";
import type { ErrorCode } from "../protocol/codes.ts";
import type { ContractFlags, VerifyRequest } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { gapFields, gapsOf, noteGap } from "../protocol/gaps.ts";
import { textOf } from "../protocol/next-steps.ts";
import { fullReceipt, plainText, receipt } from "../protocol/receipt.ts";
import type { Evaluation, Outcome, Verdict } from "../protocol/verdict.ts";
import type { ToolAnswer, ToolInput } from "../protocol/verify-tool.ts";
import { mendHonestly } from "../verifier/feedback.ts";
import { resolveRange } from "../verifier/range.ts";

/** In place of the next steps that name a flag, which the caller cannot pass. */
const nextStepByCode: Partial<Record<ErrorCode, string>> = {
  requests_pending:
    "Only the user can approve that. Ask them to run `assay verify` in a terminal, or Assay: Verify Working Tree.",
  no_base: "Ask the user to start the server with --base, or to run `assay verify` with it.",
};

/** The checks come from the base that the Owner would get, whichever commits the agent has compared. */
export async function verifyForAgent(
  surroundings: Surroundings,
  input: ToolInput,
  request: VerifyRequest,
): Promise<ToolAnswer> {
  try {
    return await verifyWithin(surroundings, input, request);
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    throw new AssayError(error.code, error.words.message, nextStepByCode[error.code] ?? error.words.nextStep);
  }
}

async function verifyWithin(
  surroundings: Surroundings,
  input: ToolInput,
  request: VerifyRequest,
): Promise<ToolAnswer> {
  const { repository } = surroundings;
  refuseOverrides(input, request);
  const owners = await resolveRange(repository, request);
  const range =
    input.base || input.commit
      ? await resolveRange(repository, {
          base: input.base ?? request.base,
          commit: input.commit ?? owners.commit,
        })
      : owners;
  const source = request.plan ? { plan: request.plan } : null;
  const draft = await draftContract(repository, owners.base, source, request);
  const choices = { base: owners.base, flags: request, contract: draft.contract };
  const contract = input.plan ? await withCallersPlan(repository, choices, input.plan) : draft.contract;

  const verdict = await verifyContract(
    surroundings,
    { ...(!input.commit && owners), ...range, contract, agentsPlan: input.plan },
    request,
  );
  const notes = draft.warnings.map((warning) => textOf(warning));
  if (range.base !== owners.base) {
    notes.push(
      `The caller chose the range. By default the work is compared with ${owners.base.slice(0, 7)}.`,
    );
  }
  if (input.plan) notes.push(`The caller chose the criteria, from ${input.plan}.`);
  return answerFor({ ...verdict, ...gapFields([...gapsOf(verdict), ...notes.map(noteGap)]) }, contract);
}

function refuseOverrides(input: ToolInput, request: VerifyRequest): void {
  const fixed = (["base", "commit", "plan"] as const).find((name) => input[name] && request[name]);
  if (!fixed) return;
  throw new AssayError(
    "fixed_by_owner",
    `The user has set ${fixed} to ${request[fixed]}.`,
    `Call again without ${fixed}.`,
  );
}

interface OwnersChoices {
  base: string;
  flags: ContractFlags;
  contract: Contract;
}

/** The Owner's contract with the criteria of a plan that an agent named, and may have written. */
async function withCallersPlan(
  repository: Repository,
  owners: OwnersChoices,
  named: string,
): Promise<Contract> {
  const { file, bytes } = await readShownPlan(repository, named);
  const source = { plan: file, text: decodeText(bytes, file) };
  const { contract: planned } = await draftContract(repository, owners.base, source, owners.flags);
  const isOwners = (await readBlob(repository, owners.base, file))?.equals(bytes) ?? false;
  const changed = forbiddenChanges(owners.contract, planned, isOwners);
  if (changed.length > 0) {
    throw new AssayError(
      "plan_changes_checks",
      `${file} would change how the work is checked (${changed.join(", ")}), which only the user may do.`,
      "Call again without the plan, or ask the user to run `assay verify --plan` on it.",
    );
  }
  const { objective, criteria } = planned;
  const checks = [...owners.contract.checks, ...addedChecks(owners.contract, planned)];
  const { detectsLate } = planned;
  return { ...owners.contract, objective, criteria, checks, ...(detectsLate && { detectsLate }) };
}

/** Any plan may bring criteria. One that is the same on the Owner's base may also add checks. */
function forbiddenChanges(owners: Contract, planned: Contract, mayAddChecks: boolean): string[] {
  const free: (keyof Contract)[] = ["objective", "criteria", "checks", "detectsLate", "replaced", "inputs"];
  const settings = (Object.keys(planned) as (keyof Contract)[]).filter(
    (key) => !free.includes(key) && !isDeepStrictEqual(planned[key], owners[key]),
  );
  const redefined = planned.checks.filter(({ id, run }) =>
    owners.checks.some((check) => check.id === id && check.run !== run),
  );
  return [
    ...[...redefined, ...(mayAddChecks ? [] : addedChecks(owners, planned))].map(({ id }) => `check ${id}`),
    ...settings.map((key) => (key === "mayChange" ? "may_change" : key)),
  ];
}

function addedChecks(owners: Contract, planned: Contract): Check[] {
  const isRenamed = ({ id, run }: Check) =>
    owners.checks.some((check) => id === `project:${check.id}` && check.run === run);
  return planned.checks.filter(
    (check) => !owners.checks.some(({ id }) => id === check.id) && !isRenamed(check),
  );
}

/**
 * A receipt quotes its plan. So the plan is read through git, which holds no hidden test, no ignored file and
 * nothing behind a link.
 */
async function readShownPlan(repository: Repository, named: string) {
  const { root } = repository;
  const file = gitPath(root, isAbsolute(named) ? realPath(named) : resolve(root, named));
  const bytes = await readBlob(repository, (await snapshot(repository)).commit, file);
  if (!bytes) {
    throw new AssayError(
      "no_plan",
      `There is no plan ${named} among the files that git sees in ${root}.`,
      "Give the path, from that folder, of a file that is not ignored.",
    );
  }
  if (bytes.length > maxFileBytes) {
    throw new AssayError(
      "unreadable_file",
      `${file} is larger than ${maxFileBytes / 1024} KB.`,
      "Shorten it.",
    );
  }
  return { file, bytes };
}

const receiptChars = 16_000;

const nextSteps: Record<Outcome, string> = {
  pass: "Report this verdict with its gaps, and claim no more than it shows.",
  fail: `${mendHonestly} Then verify again.`,
  review: "Only the user can accept a finding. Remove its cause and verify again, or tell the user about it.",
  inconclusive:
    "Nothing is shown either way. Remove the obstacle and verify again, or tell the user about it.",
};

const testLooseLines = "Test the lines that could break unnoticed, or take out those that nothing needs.";

/** What another agent is told of a verdict. */
function answerFor(judged: Verdict & { evaluation: Evaluation | null }, contract: Contract): ToolAnswer {
  const { evaluation, outcome } = judged;
  const verdict = withoutHidden(judged, contract);
  // An agent has to mend every failure, and has no flag to ask for more with.
  const form = outcome === "fail" ? fullReceipt : receipt;
  const lines = form({ ...verdict, evaluation }, { forOwner: false });
  const { typedGaps: _, ...told } = verdict;
  const nextStep = verdict.lines?.loose.length
    ? `${testLooseLines} ${nextSteps[outcome]}`
    : nextSteps[outcome];
  return {
    text: `${clipMiddle(plainText(lines), receiptChars)}\n\n${nextStep}`,
    // The evaluator's entries cite witnesses by name.
    verdict: {
      ...told,
      evaluation: evaluation && { verdict: evaluation.verdict, reason: evaluation.reason },
      nextStep,
    },
  };
}

/** A verdict already lacks a hidden check's output. An agent also does not see its command or its passing tests. */
function withoutHidden(verdict: Verdict, { checks }: Contract): Verdict {
  const isHidden = (id: string) => checks.some((check) => check.id === id && check.hidden !== null);
  return {
    ...verdict,
    checks: verdict.checks.map((check) =>
      isHidden(check.id) ? { ...check, command: `hidden check ${check.id}` } : check,
    ),
    witnesses: verdict.witnesses.map((witness) =>
      isHidden(witness.check) ? { ...witness, test: "a hidden test" } : witness,
    ),
  };
}
