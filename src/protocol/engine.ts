import type { Applied, ApplyOptions, ChangedFile, Diff, LiveChange } from "./change.ts";
import type { SetupEntry } from "./doctor.ts";
import type { Activity, ActivityPage, Driving, LaneEvent, RunChoices } from "./events.ts";
import type { Milestones } from "./milestone.ts";
import type { PlanAnswer, Plans } from "./planning.ts";
import type { Published, PublishOptions } from "./publishing.ts";
import type { RunSummary, RunView, Steering } from "./run.ts";
import type { Settings } from "./settings.ts";
import type { UsageReport, UsageView } from "./usage.ts";
import type { Evaluation, Verdict } from "./verdict.ts";
import type { ToolAnswer, ToolInput } from "./verify-tool.ts";

export type { Applied, ApplyOptions, ChangedFile, Diff, FileStat } from "./change.ts";

export type { Driving, RunChoices };

/** The Owner's additions to a contract. They beat the config, which beats detection. */
export interface ContractFlags {
  checks?: string[];
  preserves?: string[];
  /** The absolute folder where `checks` and `preserves` were typed, and run. Default: the repository's root. */
  folder?: string;
  setup?: string[];
  inputs?: string[];
}

/** Where the objective comes from. A plan's path is absolute. */
export type ObjectiveSource = { objective: string } | PlanSource;

export interface PlanSource {
  plan: string;
  /** Refuses the start unless the file still holds the text of this review. */
  reviewId?: string;
  /** To the plan's open questions. */
  answers?: PlanAnswer[];
  /** Read in place of the file. A start ignores it, and freezes what is saved. */
  text?: string;
}

export type StartRequest = ObjectiveSource & ContractFlags & RunChoices & { replace?: boolean };

export interface VerifyRequest
  extends ContractFlags,
    Pick<
      RunChoices,
      "judgeModel" | "effort" | "baseUrl" | "sandbox" | "require" | "mutate" | "challenge" | "allowRequests"
    > {
  base?: string;
  commit?: string;
  plan?: string;
  /** Ids of findings that the Owner clears. */
  accept?: string[];
  /** Ignores cached results of checks. */
  fresh?: boolean;
  /** When to give up the search for loose lines, in milliseconds since the epoch. */
  mutateUntil?: number;
  signal?: AbortSignal;
  onProgress?(text: string): void;
  /** How far the running check has got, about once a second. */
  onStatus?(text: string): void;
}

export interface DoctorRequest
  extends Pick<
    RunChoices,
    "model" | "judgeModel" | "plannerModel" | "effort" | "baseUrl" | "executor" | "sandbox"
  > {
  signal?: AbortSignal;
  onProgress?(text: string): void;
}

export interface InitRequest {
  /** Asked only when the file lacks them. Without it, AGENTS.md is not looked at. */
  wantsStopConditions?(path: string): Promise<boolean>;
}

export interface Initialised {
  version: 1;
  /** A config that was already there is not `written`, and nothing is detected for it. */
  config: { path: string; written: boolean; setup: string[]; checks: { id: string; command: string }[] };
  stopConditions: "added" | "present" | "left_out";
}

export interface Remembered {
  /** The Executor's profile, from the repository's root. */
  path: string;
  /** The lessons that it did not hold before. */
  added: string[];
}

/** What a run would do, for the Owner to confirm before it starts. */
export interface ContractPreview {
  name: string;
  criteria: { id: string; text: string }[];
  setup: string[];
  checks: { id: string; command: string; detected: boolean }[];
}

/** The answer to a question on the side, and what it took. */
export interface Answered {
  version: 1;
  answer: string;
  /** To be shown with it: who answered, and that it is no evidence. */
  notice: string;
  usage: Pick<UsageView, "tokens" | "requests" | "costUsd" | "unpriced">;
}

export interface TurnSummary {
  turn: number;
  at: number;
  commit: string;
  todosCompleted: number;
  todos: number;
}

export interface GcReport {
  version: 1;
  /** The sizes of the files removed. Less disk is freed where they shared blocks with others. */
  freedBytes: number;
  freed: Record<"worktrees" | "checkouts" | "setups" | "agents" | "results" | "logs", number>;
  /** Worktrees that went, each with the branch that keeps its work. */
  removed: { path: string; branch: string }[];
  left: { path: string; why: string }[];
}

/** Methods throw `AssayError` for anything that the Owner can put right. */
export interface Lane {
  readonly name: string;
  /** Never waits. Null when the lane holds no run. */
  status(): RunView | null;
  /** The same, but `applied` is told from the working tree as it is now, and not from the journal. */
  statusInTree(): Promise<RunView | null>;
  /** The current run's latest activity, oldest first. */
  activity(limit: number): Activity[];
  /** The last entries before a position, by default the end. It costs the same at any length. */
  activityPage(limit: number, before?: number): ActivityPage;
  /** Calls back when the run or its activity changed, in any process. Returns the way to stop. */
  watch(onChange: () => void): () => void;
  /** Resolves when the run stops. A cleared or replaced run comes back paused, with that reason. */
  start(request: StartRequest, driving?: Driving): Promise<RunView>;
  resume(choices: RunChoices, driving?: Driving): Promise<RunView>;
  /** Resolves once the command is in the journal. */
  steer(command: Steering): Promise<RunView | null>;
  /**
   * Has the Executor answer a question, in any state of the run, and changes nothing but the log and the usage.
   * It may spend what is left of the run's budget, or what `choices` allow for the question alone.
   */
  ask(
    question: string,
    choices?: RunChoices,
    driving?: Pick<Driving, "signal" | "onActivity">,
  ): Promise<Answered>;
  /** The turns that the run can go back to, oldest first. Turn 0 is its start. */
  turns(): TurnSummary[];
  /** How many messages a rewind to that turn would drop before the agent has seen them. */
  unseenSince(turn: number): number;
  /** Stops the run and takes it back to the end of a turn. It is left paused. */
  rewind(turn: number): Promise<RunView>;
  /** Copies the run as of a turn, by default the latest, into an empty lane. The copy is paused. */
  fork(lane: string, turn?: number): Promise<RunView>;
  /** The run's change, or its part in these absolute files, folders or globs. */
  diff(paths?: string[]): Promise<Diff>;
  changedFiles(): Promise<ChangedFile[]>;
  /** The same, with what the worktree of an unfinished run holds by now. It changes nothing there. */
  liveChange(): Promise<LiveChange>;
  apply(options: ApplyOptions): Promise<Applied>;
  /** Pushes a complete run's change as one commit, and opens or updates its pull request. */
  publish(options: PublishOptions): Promise<Published>;
  /** Adds a complete run's lessons to the Executor's profile in the working tree. */
  remember(): Promise<Remembered>;
}

export interface Project {
  readonly root: string;
  lane(name?: string): Lane;
  readonly milestones: Milestones;
  laneNames(): string[];
  /** Calls back with the lanes whose run changed, in any process, new lanes included. Returns the way to stop. */
  watchLanes(onChange: (lanes: string[]) => void): () => void;
  /** Current and past runs, newest first. */
  history(): RunSummary[];
  /** The run whose id starts so. One that has left its lane can be read, asked and applied, but not steered. */
  run(id: string): Lane;
  readonly plans: Plans;
  /** Every model call made for this repository, or for one lane of it. */
  usage(lane?: string): UsageReport;
  /** The host's settings over the user's config. */
  settings(): Settings;
  /** Frees the disk that finished runs and caches take. */
  gc(): Promise<GcReport>;
  /** Writes a config from what is detected, unless there is one. */
  init(request: InitRequest): Promise<Initialised>;
  /** Oldest first. */
  setupLog(): Promise<SetupEntry[]>;
  preview(request: ObjectiveSource & ContractFlags): Promise<ContractPreview>;
  /** The Verifier alone. The evaluation is null without a judge model. */
  verify(request: VerifyRequest): Promise<Verdict & { evaluation: Evaluation | null }>;
  /** The same for another agent, whose `input` can loosen nothing. The `request` is the Owner's. */
  verifyForAgent(input: ToolInput, request: VerifyRequest): Promise<ToolAnswer>;
  /** Calls back with each event of any lane from the time `since` on, in any process. Returns the way to stop. */
  watchEvents(since: number, onEvent: (event: LaneEvent) => void): () => void;
  /** What is wrong in this text of the config, the record or a packet. The path is absolute. Runs nothing. */
  problemsIn(path: string, text: string): Promise<{ line: number; message: string }[]>;
  /** A PNG that a check stored. Null when it is gone, or the path leads to anything else. */
  readScreenshot(path: string): Promise<Uint8Array | null>;
  /** The files that differ between two commits. */
  changedFiles(from: string, to: string): Promise<ChangedFile[]>;
  /** Whether verifying the working tree now would take the very files of this commit. */
  isWorkingTree(commit: string): Promise<boolean>;
  /** Null when the commit has no such file. */
  readFile(commit: string, path: string): Promise<Uint8Array | null>;
}
