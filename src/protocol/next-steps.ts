const exampleUrl = "such as --base-url http://127.0.0.1:8080/v1.";

/**
 * Every next step that is taken differently in each host, in the CLI's words, which are also those of the JSON.
 * Advice that holds everywhere, such as freeing space on a disk, is plain text.
 */
const cliWords = {
  // Setting up.
  init_repository: () => "Run `git init` there and make a first commit, or go to your project's folder.",
  choose_model: () =>
    "Pass --model PROVIDER/NAME, or --model openai-compatible/NAME --base-url URL for your own server.",
  choose_judge_model: () => "Pass --judge-model PROVIDER/NAME, or set `judge_model` in your user config.",
  give_base_url: () => `Give the server's, ${exampleUrl}`,
  mend_base_url: (variable: string) => `Give one ${exampleUrl} A key belongs in ${variable}.`,
  set_key: (variable: string) => `Set ${variable}, or store the key in the editor.`,
  drop_cost_budget: () => "pass --cost none and limit the run with --tokens",
  use_builtin_executor: () => "use --executor builtin",
  choose_executor: () => "choose another with --executor",
  turn_sandbox_on: () => "Use --sandbox on.",
  turn_sandbox_off: () => " To run commands with your own rights instead, pass --sandbox off.",
  // Checks and verdicts.
  name_check: () => "with --check or in .assay/config.yaml",
  commit_config: () => "Commit the edit on the base branch first, or name checks with --check.",
  name_setup: () => "name the right command with --setup or `setup` in .assay/config.yaml",
  name_base: () => "Name its base with --base REV.",
  name_base_later: () => "; once it does, name one with --base",
  accept_finding: (ids: string) => `verify again with ${ids.replace(/\S+/g, "--accept $&")}`,
  give_mutate_time: () => "more time, such as --mutate 5m",
  show_details: () => "Add --details to `assay verify` for the logs, diffs, tests and gaps in full.",
  approve_requests: () => "Pass --allow-requests to approve that for this repository.",
  approve_plan_requests: () => "approve it with --allow-requests",
  review_plan_requests: () => "approve that with `assay plan --review FILE --allow-requests`",
  // Runs.
  start_run: () => 'Start one with `assay run "OBJECTIVE"`.',
  see_run: () => "See `assay status`.",
  follow_run: () => "Follow it with `assay status`, or pause it.",
  read_question: () => "Read that one with `assay status` first.",
  stop_run: () => "`assay stop` ends it now.",
  resume_run: () => "`assay resume`",
  give_hint: () => "Give a hint with `say`",
  raise_budget: (limit: string) => `Resume with a higher --${limit}; it is the new total.`,
  replace_run: () => "Resume it, replace it with --replace, or use another --lane.",
  switch_lane: () => "use another lane with --lane",
  apply_unfinished: () => "Let it finish, or take the change as it is with --force.",
  apply_again: () => "Bring it back with --again.",
  see_history: () => "See `assay history`.",
  // Publishing.
  name_remote: (names: string) => `Name one with --remote: ${names}.`,
  push_target: () => "Push that branch first, or name another with --base.",
  name_other_target: () => "Name another branch with --base, if the pull request is for that.",
  name_related_target: () => "Name another branch with --base, or another remote with --remote.",
  push_work: (target: string) =>
    `Get that work onto ${target} first, or onto another branch that you name with --base.`,
  publish_alone: () =>
    "Or publish the change without it with --alone: that opens a draft, since the checks ran with your work.",
  skip_hooks: () => "go without your hooks with --no-verify",
  give_message: () => "give another message with -m",
  // Milestones.
  start_milestone: () => "Start one with `assay milestone start PLAN`.",
  draft_packets: () => "Write some, or have the Planner do it with `assay milestone start PLAN`.",
  check_packets: () => "`assay milestone check` tests the packets.",
  run_milestone: () => "`assay milestone run`",
  approve_final_requests: () => "To approve it, run `assay milestone run --allow-requests`.",
  see_milestone: () => "`assay milestone status`",
  replace_milestone: () => "start a new milestone with --replace",
  name_question: (ids: string) => `Name one with --id: ${ids}.`,
  split_task: (task: string) => `Split it: assay milestone split ${task}`,
  redo_task: (task: string) => `have ${task} done again with \`assay milestone reject ${task} WHY\``,
  commit_otherwise: () => "give another message with -m, or apply without committing",
  show_bundle: () => "`assay milestone bundle`",
  see_verdicts: () => "`assay milestone status --json`",
  verify_milestone: (flags: string) => `\`assay verify ${flags}\``,
  deliver_milestone: () =>
    "open a pull request with `assay milestone publish`, bring it here with `assay milestone apply`",
  answer_milestone: () => "with `assay approve`, `reject` or `say`, and `--id`",
};

export type StepKind = keyof typeof cliWords;

export interface NextStep {
  step: StepKind;
  /** What it is to be done to, such as a task's id or the variable of a key. */
  subject?: string;
}

/** One host's words for each step. */
export type StepWords = Record<StepKind, (subject: string) => string>;

/** Text in which the next steps are still to be worded. Its pieces are joined as they are. */
export type Wording = (string | NextStep)[];

export type Words = string | NextStep | Wording;

/** `message` is in the CLI's words. It is all there is when it names no step, or was stored by an earlier version. */
export interface Worded {
  message: string;
  wording?: Wording;
}

export function nextStep<Kind extends StepKind>(
  step: Kind,
  ...[subject]: Parameters<(typeof cliWords)[Kind]>
): NextStep {
  return subject === undefined ? { step } : { step, subject };
}

export function piecesOf(...words: Words[]): Wording {
  return words.flat();
}

/** A step that only a later version knows is left out. */
export function textOf(words: Words, host: StepWords = cliWords): string {
  return piecesOf(words)
    .map((piece) => (typeof piece === "string" ? piece : (host[piece.step]?.(piece.subject ?? "") ?? "")))
    .join("");
}

export function worded(...words: Words[]): Worded {
  const wording = piecesOf(...words);
  const message = textOf(wording);
  return wording.every((piece) => typeof piece === "string") ? { message } : { message, wording };
}

export function wordsOf({ message, wording }: Worded): Words {
  return wording?.every((piece) => typeof piece === "string" || piece.step in cliWords) ? wording : message;
}

export type Warn = (message: string, wording?: Wording) => void;

export function warnWith(warn: Warn | undefined, ...words: Words[]): void {
  const { message, wording } = worded(...words);
  warn?.(message, wording);
}
