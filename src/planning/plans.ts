import { approveAccess } from "../contract/access.ts";
import { draftContract } from "../contract/draft.ts";
import { decodeText, readText } from "../contract/read-text.ts";
import { cleanText } from "../contract/revise.ts";
import type { Account } from "../model/account.ts";
import { budgetAccount } from "../model/account.ts";
import { assertOwner, preferences, type Surroundings } from "../objective/host.ts";
import { openLane } from "../objective/lane.ts";
import type { RunOptions } from "../objective/machine/state.ts";
import { chooseOptions } from "../objective/options.ts";
import { callsOutsideRuns } from "../objective/store/run-store.ts";
import { replaceFile } from "../platform/files.ts";
import { leftOutNotices, snapshot } from "../platform/snapshot.ts";
import { AssayError, errorWords } from "../protocol/errors.ts";
import { warnWith } from "../protocol/next-steps.ts";
import type { PlanContract, PlanDecision, PlanRequest, PlanReview } from "../protocol/planning.ts";
import { type Desk, defectsIn, judgePlan, openJudge, tell, tryChecks } from "./checkpoint.ts";
import { saveNewPlan } from "./plan-files.ts";
import { type Ask, maxMends, openPlanner } from "./planner.ts";
import { prompts } from "./prompts.ts";
import { commandsOf, readPlan } from "./reading.ts";
import {
  assertOpenTo,
  decideFirst,
  offerDecision,
  type PlanText,
  reviewedPlan,
  savedPlan,
} from "./reviews.ts";
import { unwrapPlan } from "./unwrap.ts";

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
  const options = model ? chooseOptions(desk.host, { ...request, model }, {}) : null;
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
  decideFirst(surroundings.repository, plan, decision.type);
  return read(surroundings, plan.path, plan.text);
}

/** Whatever can be refused is refused before the lane's run is paused. */
async function commission(
  surroundings: Surroundings,
  request: PlanRequest,
  job: Commission,
): Promise<PlanReview> {
  const options = chooseOptions(surroundings.host, request, {});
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
  return {
    ...surroundings,
    sandbox,
    onActivity,
    signal,
    base: commit,
  };
}

/** One budget for the Planner and the judgement together. */
function accountFor({ repository }: Surroundings, limits: RunOptions): Account {
  return budgetAccount({ limits, onCall: callsOutsideRuns(repository).append });
}
