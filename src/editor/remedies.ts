import type { ErrorCode, StopCode } from "../protocol/codes.ts";
import { AssayError } from "../protocol/errors.ts";
import { gapsOf, gapText } from "../protocol/gaps.ts";
import type { TaskView } from "../protocol/milestone.ts";
import { type Models, providerOf } from "../protocol/models.ts";
import {
  piecesOf,
  type StepKind,
  type StepWords,
  textOf,
  type Worded,
  type Words,
  wordsOf,
} from "../protocol/next-steps.ts";
import type { RunView, StopReason } from "../protocol/run.ts";
import type { PageRemedy, Snapshot } from "../protocol/webview.ts";

/** A button, and the editor command behind it. */
export interface Remedy {
  label: string;
  command: string;
}

export const commandButtons = {
  selectModel: { label: "Select Model", command: "assay.selectModel" },
  setApiKey: { label: "Set API Key", command: "assay.setApiKey" },
  showStatus: { label: "Show Status", command: "assay.showStatus" },
  switchLane: { label: "Switch Lane", command: "assay.switchLane" },
  pause: { label: "Pause", command: "assay.pause" },
  stop: { label: "Stop", command: "assay.stop" },
  resume: { label: "Resume", command: "assay.resume" },
  showChanges: { label: "Show Changes", command: "assay.showChanges" },
  applyChanges: { label: "Apply Changes", command: "assay.applyChanges" },
  showBundle: { label: "Show Review Bundle", command: "assay.showBundle" },
} satisfies Record<string, Remedy>;

const { selectModel, setApiKey, showStatus, switchLane, resume, applyChanges } = commandButtons;

const remedies: Partial<Record<ErrorCode, Remedy>> = {
  untrusted: { label: "Manage Workspace Trust", command: "workbench.trust.manage" },
  no_workspace: { label: "Open Folder", command: "workbench.action.files.openFolder" },
  no_repository: { label: "Initialize Repository", command: "git.init" },
  no_commit: { label: "Open Source Control", command: "workbench.view.scm" },
  git_busy: { label: "Open Source Control", command: "workbench.view.scm" },
  no_run: { label: "Start Objective", command: "assay.start" },
  budget_spent: resume,
  unfinished_run: switchLane,
  unfinished_work: applyChanges,
  newer_journal: switchLane,
  already_running: showStatus,
  stale_run: showStatus,
  no_packets: { label: "Plan", command: "assay.plan" },
  stale_question: showStatus,
};

/** What another key may mend. */
const keyTroubles: StopCode[] = ["no_key", "bad_key", "no_permission", "no_credit"];

/** What another model or address may mend. */
const modelTroubles: StopCode[] = [
  ...keyTroubles,
  "no_model",
  "bad_model",
  "unknown_model",
  "no_base_url",
  "bad_base_url",
  "no_price",
  "quota",
  "rate_limited",
  "unreachable",
  "server_error",
  "stream_cut",
  "output_cut",
  "bad_request",
  "context_overflow",
  "evaluator_unavailable",
  "no_answer",
  "empty_plan",
  "planner_stuck",
];

export function isModelTrouble(code: StopCode): boolean {
  return modelTroubles.includes(code);
}

/** The key of one of the editor's own models is with the extension that provides it. */
function modelRemedies(code: StopCode, { model, judgeModel, plannerModel }: Models): Remedy[] {
  if (!isModelTrouble(code)) return [];
  const ids = [model, judgeModel ?? model, plannerModel ?? model];
  const usesKey = ids.some((id) => !id || providerOf(id) !== "vscode");
  return usesKey && keyTroubles.includes(code) ? [setApiKey, selectModel] : [selectModel];
}

/** `models` are those that the failed command would have used. */
export function remedyFor(error: unknown, models: Models = {}): Remedy | undefined {
  if (!(error instanceof AssayError)) return undefined;
  return remedies[error.code] ?? modelRemedies(error.code, models)[0];
}

/** Whether the engine names that step as a way out of the error. */
export function allows(error: unknown, step: StepKind): error is AssayError {
  const pieces = error instanceof AssayError ? piecesOf(error.words.nextStep) : [];
  return pieces.some((piece) => typeof piece !== "string" && piece.step === step);
}

/** What a run and a milestone both say of a stop. */
export type Stopped = Pick<RunView, "reason" | "models"> & Partial<Pick<RunView, "evaluation">>;

/** The buttons that mend the cause of a stop, likeliest first. Resume comes after them. */
export function stopRemedies({ reason, models, evaluation }: Stopped): Remedy[] {
  if (!reason) return [];
  const cause = reason.code === "evaluator_unavailable" && evaluation?.failure;
  return modelRemedies(keyTroubles.find((code) => code === cause) ?? reason.code, models);
}

export const editorWords: StepWords = {
  init_repository: () => "Initialize one and make a first commit, or open your project's folder.",
  choose_model: () => "Select one.",
  choose_judge_model: () => "Select one, or set assay.judgeModel.",
  give_base_url: () => "Select the model again, and give its address.",
  mend_base_url: () => "Select the model again, and give its address.",
  set_key: (variable) => `Store one with Set API Key, or set ${variable}.`,
  drop_cost_budget: () => "start again with assay.defaultCostBudget cleared",
  use_builtin_executor: () => "take `executor` out of your user config",
  choose_executor: () => "choose another in your user config",
  turn_sandbox_on: () => "Turn it on in your user config.",
  // The editor asks when a run starts.
  turn_sandbox_off: () => "",
  name_check: () => "in .assay/config.yaml",
  commit_config: () => "Commit the edit on the base branch first.",
  name_setup: () => "name the right command as `setup` in .assay/config.yaml",
  name_base: () => "Verify Working Tree asks you for its base.",
  name_base_later: () => "",
  accept_finding: () => "choose Accept Findings above",
  give_mutate_time: () => "more time, such as 5m in assay.mutate",
  show_details: () => "The logs, diffs, tests and gaps follow in full.",
  approve_requests: () => "Verify Working Tree asks you to approve that for this repository.",
  approve_plan_requests: () => "approve it",
  review_plan_requests: () => "approve that with Check on the Base in its review",
  start_run: () => "Start an objective first.",
  see_run: () => "See where it stands now.",
  follow_run: () => "Follow it in the sidebar, or pause it.",
  read_question: () => "See where the run stands now.",
  give_hint: () => "Send a message with a hint",
  stop_run: () => "Stop ends it now.",
  resume_run: () => "Resume",
  raise_budget: () => "Resume with a higher total.",
  replace_run: () => "Start again, and the new run takes a free lane.",
  switch_lane: () => "switch to another lane",
  apply_unfinished: () => "Apply again to confirm.",
  apply_again: () => "Apply Changes once more to bring it back.",
  see_history: () => "It may belong to another folder. Switch Lane lists the runs of this one.",
  name_remote: (names) => `Give one of them that name with \`git remote rename\`: ${names}.`,
  push_target: () => "Push that branch first.",
  name_other_target: () => "There is nothing left to publish.",
  name_related_target: () => "Apply and commit the change, and push it yourself.",
  push_work: (target) => `Get that work onto ${target} first.`,
  publish_alone: () => "Or choose Publish Without It, which opens a draft.",
  skip_hooks: () => "choose Publish Without Hooks",
  give_message: () => "give another message",
  start_milestone: () => "Start one with Execute as Milestone, in a plan's review.",
  draft_packets: () => "Write some, or execute a plan as a milestone.",
  check_packets: () => "Run Milestone tests the packets again.",
  run_milestone: () => "Run Milestone",
  approve_final_requests: () => "To approve it, run `assay milestone run --allow-requests` in a terminal.",
  see_milestone: () => "the sidebar",
  replace_milestone: () => "execute a plan as a new milestone",
  name_question: () => "See where the run stands now.",
  split_task: () => "Split it",
  redo_task: (task) => `have ${task} done again with \`assay milestone reject ${task} WHY\``,
  commit_otherwise: () => "apply without committing",
  show_bundle: () => "the review bundle",
  see_verdicts: () => "the sidebar",
  verify_milestone: () => "open that folder, and choose Verify Working Tree",
  deliver_milestone: () => "open a pull request with Publish Milestone, bring it here with Apply Changes",
  answer_milestone: () => "in the sidebar",
};

export function inEditorWords(words: Words): string {
  return textOf(words, editorWords);
}

export function messageOf(worded: Worded): string {
  return inEditorWords(wordsOf(worded));
}

/** The snapshot with its next steps in the editor's words, and the buttons that take them. */
export function reworded(snapshot: Snapshot): Snapshot {
  if (snapshot.kind === "run")
    return { ...snapshot, run: ofRun(snapshot.run), remedies: pageRemedies(snapshot.run) };
  if (snapshot.kind !== "milestone") return snapshot;
  const { milestone, atWork } = snapshot;
  return {
    ...snapshot,
    milestone: { ...milestone, reason: ofReason(milestone.reason), tasks: milestone.tasks.map(ofTask) },
    remedies: pageRemedies(milestone),
    atWork: atWork && { ...atWork, run: ofRun(atWork.run) },
  };
}

function pageRemedies(stopped: Stopped): PageRemedy[] {
  return stopRemedies(stopped).map((remedy) => ({
    label: remedy.label,
    command: remedy === setApiKey ? "setApiKey" : "selectModel",
  }));
}

function ofReason(reason: StopReason | null): StopReason | null {
  return reason && { ...reason, message: messageOf(reason) };
}

function ofRun({ reason, verdict, ...run }: RunView): RunView {
  return {
    ...run,
    reason: ofReason(reason),
    verdict: verdict && { ...verdict, gaps: gapsOf(verdict).map((gap) => gapText(gap, editorWords)) },
  };
}

function ofTask({ question, ...task }: TaskView): TaskView {
  return {
    ...task,
    question: question && { ...question, choices: (question.steps ?? question.choices).map(inEditorWords) },
  };
}
