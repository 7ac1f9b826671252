import * as z from "zod";
import type { ActivityPage } from "./events.ts";
import type { MilestoneView } from "./milestone.ts";
import type { PlanReview } from "./planning.ts";
import { type RunState, type RunView, todoSchema } from "./run.ts";

/** The only editor commands that a page can run. Each is `assay.<name>`. */
const pageCommandSchema = z.enum([
  "start",
  "plan",
  "showBundle",
  "publishMilestone",
  "pause",
  "stop",
  "resume",
  "showChanges",
  "applyChanges",
  "commitWithMessage",
  "switchLane",
  "demo",
  "ask",
  "publish",
  "say",
  "setApiKey",
  "selectModel",
  "reviewQuestion",
]);
export type PageCommand = z.infer<typeof pageCommandSchema>;

/** The host asks for the words of `reject` and `other`. */
const answerSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("approve") }),
  z.object({ type: z.literal("reject") }),
  z.object({ type: z.literal("choice"), text: z.string() }),
  z.object({ type: z.literal("other") }),
]);
export type Answer = z.infer<typeof answerSchema>;

/** Names a verdict that is shown. The host looks it up, and takes no path from the page. */
const verdictReferenceSchema = z.object({ commit: z.string(), contract: z.string() });
export type VerdictReference = z.infer<typeof verdictReferenceSchema>;

const checkReferenceSchema = verdictReferenceSchema.extend({ id: z.string() });
export type CheckReference = z.infer<typeof checkReferenceSchema>;

/** Everything that the sidebar can say to the host, which parses each message before acting on it. */
export const pageMessageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  /** Whether the focus is in a field that holds a draft. */
  z.object({ type: z.literal("typing"), isTyping: z.boolean() }),
  /** A null `runId` is the milestone. */
  z.object({ type: z.literal("command"), command: pageCommandSchema, runId: z.string().nullish() }),
  z.object({
    type: z.literal("answer"),
    runId: z.string().nullable(),
    questionId: z.string(),
    answer: answerSchema,
  }),
  z.object({ type: z.literal("splitTask"), task: z.string() }),
  z.object({ type: z.literal("remedy") }),
  z.object({ type: z.literal("showLog"), check: checkReferenceSchema }),
  z.object({ type: z.literal("showFailure"), check: checkReferenceSchema, index: z.int() }),
  z.object({ type: z.literal("showLooseLine"), verdict: verdictReferenceSchema, index: z.int() }),
  z.object({ type: z.literal("showCounterExample"), verdict: verdictReferenceSchema, index: z.int() }),
  /** Chooses the task whose run is `atWork`. */
  z.object({ type: z.literal("showTask"), task: z.string() }),
  z.object({ type: z.literal("showScreenshots"), check: checkReferenceSchema }),
  z.object({ type: z.literal("showActivity"), page: z.enum(["earlier", "later", "latest"]) }),
  /** Names a row of the list of runs. */
  z.object({ type: z.literal("showRun"), runId: z.string().nullable(), lane: z.string().nullable() }),
  z.object({ type: z.literal("say"), runId: z.string(), draftId: z.string(), text: z.string() }),
  z.object({
    type: z.literal("editTodos"),
    runId: z.string(),
    draftId: z.string(),
    seen: z.array(todoSchema),
    todos: z.array(todoSchema),
  }),
]);
export type PageMessage = z.infer<typeof pageMessageSchema>;

export interface ActivityView extends ActivityPage {
  /** False while the Owner reads earlier entries. */
  isLatest: boolean;
}

/** A button that puts the cause of a stop right. */
export interface PageRemedy {
  label: string;
  command: PageCommand;
}

/** What a window shows of its lane or its milestone. */
export type Snapshot =
  | { kind: "opening" }
  /** Assay cannot work here yet. `remedy` labels the button that puts it right, if one can. */
  | { kind: "unavailable"; message: string; nextStep: string; remedy: string | null }
  | { kind: "empty" }
  | { kind: "run"; run: RunView; activity: ActivityView; remedies?: PageRemedy[] }
  | MilestoneSnapshot;

export interface MilestoneSnapshot {
  kind: "milestone";
  remedies?: PageRemedy[];
  milestone: MilestoneView;
  atWork: { task: string; run: RunView; activity: ActivityView } | null;
  /** The tasks whose question is their run's, and takes words. The dispatcher's choices are things to do. */
  askingRuns: string[];
}

/** A row of the list of runs. The milestone has neither `runId` nor `lane`. */
export interface ListedRun {
  runId: string | null;
  lane: string | null;
  name: string;
  state: RunState | "unreadable";
  proven: boolean;
  /** What only the user can do for it, such as "needs your answer". */
  need: string | null;
  /** Such as "proven", "applied" and its cost. */
  facts: string[];
  past: boolean;
  isShown: boolean;
}

/** All that the sidebar shows. The host always sends it whole, so the page keeps no state but drafts. */
export interface SidebarSnapshot {
  shown: Snapshot;
  runs: ListedRun[];
  /** Ids of the latest drafts that are in the journal. Until then the page keeps their text. */
  takenDrafts: string[];
}

/** A rendered check's screenshots. Each side is a `data:` address, or why there is no picture. */
export interface ScreenshotsSnapshot {
  check: string;
  pairs: { page: string; viewport: string; before: Picture; after: Picture }[];
}
export type Picture = { address: string } | { absent: "not_loaded" | "missing" };

/** Everything that a plan's review can say to the host. Whatever acts names the review that was shown. */
export const reviewMessageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("showLine"), line: z.int() }),
  z.object({ type: z.literal("cancel") }),
  z.object({ type: z.literal("showFinding"), index: z.int() }),
  z.object({ type: z.literal("check"), reviewId: z.string() }),
  z.object({ type: z.literal("annotate"), reviewId: z.string() }),
  z.object({ type: z.literal("execute"), reviewId: z.string(), as: z.enum(["run", "milestone"]) }),
  z.object({ type: z.literal("rework"), reviewId: z.string(), feedback: z.string() }),
]);
export type ReviewMessage = z.infer<typeof reviewMessageSchema>;

/** All that a plan's review shows. */
export interface ReviewSnapshot {
  /** The plan's URI. */
  document: string;
  review: PlanReview | null;
  /** Why there is no review. Null too while the plan is first read. */
  failure: string | null;
  /** Why the Owner's last choice came to nothing. */
  refusal: string | null;
  busy: {
    reviewId: string;
    action: "check" | "annotate" | "execute" | "milestone" | "rework";
    isCancelling?: boolean;
  } | null;
  hasPlannotator?: boolean;
}

/** All that a review keeps while it is hidden or the window reloads. `feedback` is null until Rework is chosen. */
export const reviewDraftSchema = z.object({ document: z.string(), feedback: z.string().nullable() });
export type ReviewDraft = z.infer<typeof reviewDraftSchema>;
