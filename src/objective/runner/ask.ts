import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { takePatiently } from "../../agent/loop.ts";
import { maskGrants } from "../../contract/access.ts";
import { builtinExecutor } from "../../executor/builtin.ts";
import type { Executor, Turn, TurnEnd } from "../../executor/executor.ts";
import { budgetAccount, type Spent } from "../../model/account.ts";
import type { Model } from "../../model/model.ts";
import { patch } from "../../platform/commits.ts";
import { mask } from "../../platform/masking.ts";
import type { Repository } from "../../platform/repository.ts";
import { hostShell } from "../../platform/shell.ts";
import { withTempFolder } from "../../platform/temp-folder.ts";
import { clip, clipMiddle } from "../../platform/text.ts";
import { layFiles } from "../../platform/worktree.ts";
import type { Answered, Driving, RunChoices } from "../../protocol/engine.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { ActivityNote } from "../../protocol/events.ts";
import { answerLength, asideNotice } from "../../protocol/run.ts";
import { budgetedTokens } from "../../protocol/usage.ts";
import type { Surroundings } from "../host.ts";
import { charge, tokensSpent } from "../machine/budget.ts";
import { contextOf, prompts } from "../machine/prompts.ts";
import { noUsage, type Run, usesBuiltin } from "../machine/state.ts";
import { textProblem } from "../machine/validity.ts";
import { chooseOptions, modelUnder, withRoute } from "../options.ts";
import { asidesOf, withAsides } from "../store/asides.ts";
import type { Keeper } from "../store/keeper.ts";
import type { LaneStore } from "../store/lane-store.ts";
import { sessionFolder } from "../store/run-store.ts";
import { orientationOf } from "./orientation.ts";
import { currentRun, rebuffError, worktreeOf } from "./steer.ts";

const readingTools = ["read", "list", "search", "get_objective"];
const standIn = { entries: 200, logLength: 8000, diffLength: 16_000 };

/**
 * Answers in a copy of the Executor's conversation, with only the tools that read. The machine hears only what that
 * cost, so it cannot change the work, and need not wait for it.
 */
export async function askAside(
  { repository, host }: Surroundings,
  { store, note }: Keeper,
  typed: string,
  choices: RunChoices,
  { signal = new AbortController().signal, onActivity }: Pick<Driving, "signal" | "onActivity">,
): Promise<Answered> {
  const problem = textProblem(typed, "message");
  if (problem) throw rebuffError(problem);
  const question = typed.trim();
  const run = currentRun(store);
  const options = {
    ...run.options,
    ...chooseOptions(host, choices, run.options, ["judgeModel", "plannerModel"]),
  };
  const model = await modelUnder(host, options);
  await maskGrants(repository.root, run.contract);

  const usage = noUsage();
  let charging = Promise.resolve();
  const stamped = (note: ActivityNote) => ({ at: Date.now(), turn: run.turn, ...note });
  const show = (note: ActivityNote) => onActivity?.(stamped(note));
  // Another agent runs its own tools, so nothing could keep it from changing files.
  const isOwn = usesBuiltin(run.options);
  const standInNotice = `${options.model} answers in place of ${run.options.executor}, from the run's log and files.`;
  const briefing = isOwn ? [] : [await briefingOn(repository, store, run)];
  const sessionDir = sessionFolder(repository, run.id, run);
  const turn: Turn = {
    prompt: [...briefing, prompts.aside(question, run.status.replace("_", " "))].join("\n\n"),
    mode: "work",
    onlyTools: readingTools,
    signal,
    account: budgetAccount({
      limits: options,
      spent: spentBefore(run, choices),
      signal,
      onCall(call) {
        usage.requests += 1;
        charge(usage, call);
        charging = charging
          .then(() => note(run, { type: "asked", call }))
          .catch((error) => store.warn(`The run's usage may lack this question. ${describeError(error)}`));
      },
    }),
    context: () => contextOf(run),
    recordTool: async ({ name, summary, ok }) => show({ kind: "tool", text: `${name} ${summary}`, ok }),
    writeTodos: () => ({ ok: false, text: "The Todos cannot change now." }),
    runChecks: async () => ({ ok: false, text: "No check can run now." }),
    objectionToCompletion: () => null,
    show,
  };
  const answer = await withTempFolder(async (folder) => {
    const reader = await openReader(repository, run, model, folder);
    return answerOf(reader, withAsides(turn, sessionDir), options.model).finally(reader.close);
  }).finally(() => charging);

  asidesOf(sessionDir).append({ question, answer });
  const log = store.activity(run.id);
  // The run may have gone on meanwhile.
  const { turn: now = run.turn } = log.latest(1)[0] ?? {};
  const notice = isOwn ? asideNotice : `${standInNotice} ${asideNotice}`;
  log.append({ ...stamped({ kind: "owner", text: clip(question, answerLength) }), turn: now });
  log.append({ ...stamped({ kind: "answer", heading: notice, text: answer }), turn: now });
  const { requests, costUsd, unpriced } = usage;
  const tokens = budgetedTokens(usage.byRole.executor);
  return { version: 1, answer, notice, usage: { tokens, requests, costUsd, unpriced } };
}

/** A limit that comes with the question is for that alone. Of any other, it has what the run has left. */
function spentBefore(run: Run, { tokens, requests, cost }: RunChoices): Spent {
  const { usage } = run.spending;
  return {
    tokens: tokens === undefined ? tokensSpent(run) : 0,
    requests: requests === undefined ? usage.requests : 0,
    costUsd: cost === undefined ? (usage.costUsd ?? 0) : 0,
  };
}

async function briefingOn(repository: Repository, store: LaneStore, run: Run): Promise<string> {
  const log = store
    .activity(run.id)
    .latest(standIn.entries)
    .map(({ kind, text }) => `${kind}: ${text}`);
  const diff = mask(await patch(repository, run.base, run.head));
  return prompts.standIn(clipMiddle(log.join("\n"), standIn.logLength), clipMiddle(diff, standIn.diffLength));
}

/** The built-in Executor as the run has it, so that the provider's cache of the conversation hits. */
async function openReader(repository: Repository, run: Run, model: Model, folder: string): Promise<Executor> {
  const sessionDir = join(folder, "session");
  const source = sessionFolder(repository, run.id, run);
  if (existsSync(source)) await cp(source, sessionDir, { recursive: true });
  const { path, setupPaths, stale } = run.worktree;
  const isLaid = setupPaths !== null && !stale && existsSync(path);
  return builtinExecutor({
    model,
    sessionDir,
    worktree: isLaid ? path : await layFiles(worktreeOf(repository, run), run.head, folder),
    ...(await orientationOf(repository, run, () => {})),
    shell: hostShell,
    env: {},
    isApproved: () => false,
  });
}

/** A model that keeps calling tools, or says nothing, is asked once more with none. */
async function answerOf(reader: Executor, turn: Turn, model: string): Promise<string> {
  const turns: Turn[] = [turn, { ...turn, mode: "answer", prompt: prompts.answerNow }];
  for (const each of turns) {
    const end = await takePatiently<TurnEnd>(each, ({ prompt, account }) =>
      withRoute(model, () => reader.runTurn({ ...each, prompt, account }), turn.signal),
    );
    turn.signal.throwIfAborted();
    if (end.kind === "replied" && end.text) return clip(end.text, answerLength);
    if (end.kind === "failure")
      throw new AssayError(end.code, `The question was not answered. ${end.message}`, "Then ask again.");
    if (end.kind === "refusal") {
      throw new AssayError(
        end.limit,
        `The question was not answered, since the run's budget pays for it. ${end.message}`,
        `Ask again with --${end.limit}, and as much as that question alone may take.`,
      );
    }
  }
  throw new AssayError(
    "unanswered",
    "The model gave no answer.",
    "Ask in other words, or ask another model.",
  );
}
