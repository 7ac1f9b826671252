import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { approveAccess, pendingAccess } from "../contract/access.ts";
import type { Check, Contract } from "../contract/contract.ts";
import { draftContract } from "../contract/draft.ts";
import { decodeText, readText } from "../contract/owner-file.ts";
import { answersIn, withAnswers } from "../contract/plan-questions.ts";
import { cleanText } from "../contract/revise.ts";
import { readUserConfig } from "../contract/user-config.ts";
import { type Account, budgetAccount } from "../model/account.ts";
import { assertOwner, preferences, type Surroundings } from "../objective/host.ts";
import { openLane, storeOf } from "../objective/lane.ts";
import type { RunOptions } from "../objective/machine/state.ts";
import { rebuffOf } from "../objective/machine/validity.ts";
import { chooseOptions } from "../objective/options.ts";
import { startRun } from "../objective/runner/launch.ts";
import { currentRun, rebuffError, steer } from "../objective/runner/steer.ts";
import { callsOutsideRuns } from "../objective/store/run-store.ts";
import { errnoOf, replaceFile } from "../platform/files.ts";
import { makeFolder, type Repository } from "../platform/repository.ts";
import { leftOutNotices, snapshot } from "../platform/snapshot.ts";
import type { Driving, PlanSource, StartRequest } from "../protocol/engine.ts";
import { AssayError, errorWords } from "../protocol/errors.ts";
import { nextStep, warnWith } from "../protocol/next-steps.ts";
import type { PlanContract, PlanDecision, PlanRequest, PlanReview } from "../protocol/planning.ts";
import type { RunView } from "../protocol/run.ts";
import { baselineOf, type Desk, defectsIn, judgePlan, openJudge, tell, tryChecks } from "./checkpoint.ts";
import { type Ask, maxMends, openPlanner, prompts } from "./planner.ts";
import { commandsOf, readPlan } from "./reading.ts";
import {
  assertOpenTo,
  decideFirst,
  offerDecision,
  type PlanText,
  planToExecute,
  questionsOf,
  reviewedPlan,
  savedPlan,
} from "./reviews.ts";

interface Commission {
  /** What the file is named after when the plan has no title. */
  subject: string;
  prompt(commands: PlanContract["commands"]): string;
}

export async function read(
  { repository }: Surroundings,
  path: string,
  unsaved?: string,
): Promise<PlanReview> {
  const plan =
    unsaved === undefined ? savedPlan(path) : { path, text: decodeText(Buffer.from(unsaved), path) };
  return (await readPlan(repository, (await snapshot(repository)).commit, plan)).review;
}

export async function review(
  surroundings: Surroundings,
  path: string,
  request: PlanRequest,
): Promise<PlanReview> {
  const plan = savedPlan(path);
  const desk = await openDesk(surroundings, request);
  const user = preferences(desk.host);
  const model = request.model ?? user.model ?? request.judgeModel ?? user.judgeModel;
  const options = model
    ? chooseOptions(desk.host, user.model ? request : { ...request, model }, {}, ["plannerModel"])
    : null;
  const judge = options && (await openJudge(desk, options, accountFor(desk, options)));
  const reading = () => readPlan(desk.repository, desk.base, plan);
  if (request.allowRequests) {
    assertOwner();
    const { contract } = await reading();
    if (contract) approveAccess(desk.repository, contract);
  }
  const checked = await tryChecks(desk, await reading());
  return judge ? judgePlan(desk, judge, checked) : checked;
}

export function draft(surroundings: Surroundings, idea: string, request: PlanRequest): Promise<PlanReview> {
  const subject = cleanText(idea, "idea");
  return commission(surroundings, request, {
    subject,
    prompt: (commands) => prompts.draft(subject, commands),
  });
}

export async function rework(
  surroundings: Surroundings,
  path: string,
  feedback: string,
  request: PlanRequest,
): Promise<PlanReview> {
  const { repository } = surroundings;
  const subject = cleanText(feedback, "feedback");
  const plan = savedPlan(path);
  assertOpenTo(repository, plan, ["rework"]);
  const reworked = await commission(surroundings, request, {
    subject,
    prompt: (commands) => prompts.rework(plan.text, subject, commands),
  });
  // Another decision may have come meanwhile. It stands, and the new draft is there all the same.
  offerDecision(repository, plan, "rework");
  return reworked;
}

export async function decide(
  surroundings: Surroundings,
  id: string,
  decision: PlanDecision,
): Promise<PlanReview> {
  assertOwner();
  if (decision.type === "rework") cleanText(decision.feedback, "feedback");
  const plan = reviewedPlan(surroundings.repository, id);
  decideFirst(
    surroundings.repository,
    plan,
    decision.type,
    decision.type === "run" ? decision.notes : undefined,
  );
  return read(surroundings, plan.path, plan.text);
}

/** Whatever can be refused is refused before the lane's run is paused. */
async function commission(
  surroundings: Surroundings,
  request: PlanRequest,
  job: Commission,
): Promise<PlanReview> {
  const user = readUserConfig();
  const model = request.model ?? user.model ?? request.plannerModel ?? user.plannerModel;
  const options = chooseOptions(surroundings.host, user.model ? request : { ...request, model }, {});
  const desk = await openDesk(surroundings, request);
  const { repository, base } = desk;
  const account = accountFor(desk, options);
  const planner = await openPlanner(surroundings, options, { ...desk, account });
  const judge = await openJudge(desk, options, account);
  const { contract } = await draftContract(repository, base, null, {});
  const prompt = job.prompt(await commandsOf(repository, base, contract));
  await pauseRun(desk, request.lane ?? "main");
  tell(desk, "The Planner is reading the repository");
  const drafted = await planner.converse(base, async (ask) => {
    const text = await askForPlan(ask, prompt);
    return mend(desk, ask, saveNewPlan(repository, titleOf(text) ?? job.subject, text));
  });
  return judgePlan(desk, judge, drafted);
}

/** The draft is on disk throughout, so a failure or an interruption loses nothing. */
async function mend(desk: Desk, ask: Ask, plan: PlanText, mends = 0): Promise<PlanReview> {
  const checked = await tryChecks(desk, await readPlan(desk.repository, desk.base, plan));
  if (defectsIn(checked.findings).length === 0 || mends === maxMends) return checked;
  tell(desk, `The Planner is mending the plan (try ${mends + 1} of ${maxMends})`);
  const text = await askForPlan(ask, prompts.mend(defectsIn(checked.findings))).catch((error) => {
    if (!(error instanceof AssayError)) throw error;
    warnWith(desk.host.onWarning, "The plan was not mended. ", errorWords(error));
    return null;
  });
  if (text === null) return checked;
  const ownerHasEdited = readText(plan.path) !== plan.text;
  if (ownerHasEdited)
    return mend(desk, ask, saveNewPlan(desk.repository, titleOf(text) ?? "", text), mends + 1);
  replaceFile(plan.path, text);
  return mend(desk, ask, { ...plan, text }, mends + 1);
}

async function askForPlan(ask: Ask, prompt: string): Promise<string> {
  const text = unwrapPlan(await ask(prompt)) || unwrapPlan(await ask(prompts.empty));
  if (!text)
    throw new AssayError(
      "empty_plan",
      "The Planner's reply was empty.",
      "Try again, or choose another model.",
    );
  return `${cleanText(decodeText(Buffer.from(text), "The plan"), "Planner's reply")}\n`;
}

function titleOf(text: string): string | undefined {
  return /^# +(\S.*)/m.exec(text)?.[1];
}

async function pauseRun(desk: Desk, name: string): Promise<void> {
  const lane = openLane(desk, name);
  if (lane.status()?.status !== "active") return;
  await lane.steer({ type: "pause" });
  tell(desk, `The run in the lane ${name} is paused. Resume it when you have planned.`);
}

async function openDesk(surroundings: Surroundings, request: PlanRequest): Promise<Desk> {
  const { sandbox, onActivity, signal = new AbortController().signal } = request;
  const { commit, withheld } = await snapshot(surroundings.repository);
  for (const notice of await leftOutNotices(surroundings.repository, withheld))
    surroundings.host.onWarning?.(notice);
  return { ...surroundings, sandbox, onActivity, signal, base: commit };
}

/** One budget for the Planner and the judgement together. */
function accountFor({ repository }: Surroundings, limits: RunOptions): Account {
  return budgetAccount({ limits, onCall: callsOutsideRuns(repository).append });
}

/** The file is read once, so the text that is decided on is the text that is frozen. */
export function startPlanRun(
  surroundings: Surroundings,
  lane: string,
  request: StartRequest & PlanSource,
  driving: Driving,
): Promise<RunView> {
  const { plan, reviewId, answers } = request;
  const { text, decide } = planToExecute(surroundings.repository, plan, "run", reviewId, answers);
  const { onActivity, signal = new AbortController().signal } = driving;
  const desk = { ...surroundings, sandbox: request.sandbox, onActivity, signal };
  return startRun(surroundings, storeOf(surroundings, lane), { ...request, text }, driving, {
    examine: (base, contract) => refuseUnableChecks({ ...desk, base }, contract),
    onLaunch: decide,
  });
}

/** Saves the new text as a plan of its own, and freezes it as the run's next revision. */
export async function editPlanRun(
  surroundings: Surroundings,
  lane: string,
  objective: string,
): Promise<void> {
  assertOwner();
  const { repository } = surroundings;
  const store = storeOf(surroundings, lane);
  const run = currentRun(store);
  const rebuff = rebuffOf(run, { type: "edit", objective });
  if (rebuff) throw rebuffError(rebuff);
  const typed = `${objective.replace(/\r\n?/g, "\n").trim()}\n`;
  const asks = questionsOf({ path: "the new text", text: typed });
  const answers = answersIn(run.contract.objective).filter(({ question }) => asks.includes(question));
  const text = withAnswers(typed, answers);
  const { name, contract } = await draftContract(
    repository,
    run.base,
    { plan: "the new text", text },
    {},
    run.contract,
  );
  const asked = pendingAccess(repository, run.contract);
  const added = pendingAccess(repository, contract).filter((grant) => !asked.includes(grant));
  if (added.length > 0) {
    throw new AssayError(
      "requests_pending",
      `The new plan asks for this from your machine: ${added.join(", ")}.`,
      ["Save it, ", nextStep("review_plan_requests"), ", and edit again."],
    );
  }
  const plan = saveNewPlan(repository, name, text);
  await steer(repository, store, run, { type: "edit", objective, plan: { path: plan.path, name, contract } });
  offerDecision(repository, plan, "run");
}

/** Only a check whose program is not in sight is tried first, so that a slow suite does not hold up the start. */
async function refuseUnableChecks(desk: Desk, contract: Contract): Promise<void> {
  const results = await baselineOf(desk, contract, contract.checks.filter(lacksProgram));
  const unable = results.filter(({ state }) => state === "cannot_run");
  if (unable.length === 0) return;
  throw new AssayError(
    "cannot_run",
    unable.map(({ check, summary }) => `The check ${check} cannot run: ${summary}`).join("\n"),
    "Install what it needs, or correct the command.",
  );
}

function lacksProgram({ run }: Check): boolean {
  const program = /^[\w.+-]+(?=\s|$)/.exec(run)?.[0];
  if (!program || ["cd", "exit", "export", "set", "if", "for"].includes(program)) return false;
  const { PATH = "", PATHEXT = "" } = process.env;
  const names = ["", ...PATHEXT.split(";")].map((extension) => program + extension);
  return !PATH.split(delimiter).some((folder) => names.some((name) => existsSync(join(folder, name))));
}

const maxNameChars = 48;
const windowsDevice = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** Writes a new file in `.assay/plans/`, named after `title`. It never replaces one. */
function saveNewPlan({ root }: Repository, title: string, text: string): PlanText {
  const folder = join(root, ".assay", "plans");
  const name = safeName(title);
  try {
    makeFolder(folder, 0o777);
    for (let number = 1; ; number++) {
      const path = join(folder, number === 1 ? `${name}.md` : `${name}-${number}.md`);
      if (create(path, text)) return { path, text };
    }
  } catch (error) {
    if (!errnoOf(error)) throw error;
    throw new AssayError(
      "plan_not_saved",
      `A plan cannot be written in ${folder} (${errnoOf(error)}).`,
      "Make that a folder with room that you can write to.",
    );
  }
}

function create(path: string, text: string): boolean {
  try {
    writeFileSync(path, text, { flag: "wx" });
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  }
}

function safeName(title: string): string {
  const plain = title.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain.match(/[a-z0-9]+/g) ?? [];
  const name = words.slice(0, 6).join("-").slice(0, maxNameChars).replace(/-$/, "");
  return name && !windowsDevice.test(name) ? name : "plan";
}

const openingFence = /^(`{3,}|~{3,})\s*(markdown|md)?\s*$/i;
const heading = /^#{1,6}\s/;

/** The plan in a reply, without a fence around it or talk before it. "" for an empty reply. */
export function unwrapPlan(reply: string): string {
  const lines = reply.trim().split(/\r\n?|\n/);
  const start = lines.findIndex((line, index) => heading.test(line) || opensFrontMatter(lines, index));
  const plan = fenced(lines, start) ?? lines.slice(opensPlan(lines, start) ? start : 0);
  const text = plan.join("\n").trim();
  return text && `${text}\n`;
}

/** Text above a lesser heading is the plan's own introduction. */
function opensPlan(lines: string[], start: number): boolean {
  return /^(#\s|---)/.test(lines[start] ?? "");
}

function opensFrontMatter(lines: string[], index: number): boolean {
  return lines[index]?.trim() === "---" && /^[\w-]+:/.test(lines[index + 1] ?? "");
}

/** The last fence closes it, since models nest code blocks without lengthening the outer fence. */
function fenced(lines: string[], start: number): string[] | null {
  const opening = start < 0 ? 0 : lines.slice(0, start).findLastIndex((line) => line.trim());
  const [, fence, language] = openingFence.exec(lines[opening] ?? "") ?? [];
  const closesEarlierBlock = !language && lines.slice(0, opening).some((line) => /^(```|~~~)/.test(line));
  if (!fence || closesEarlierBlock) return null;
  const closing = lines.findLastIndex((line) => line.trim() === fence);
  return lines.slice(opening + 1, closing > opening ? closing : undefined);
}
