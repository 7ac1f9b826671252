import type { TurnEnd } from "../../../src/executor/executor.ts";
import type { Account, Refusal } from "../../../src/model/account.ts";
import { decideAllowance } from "../../../src/model/meter.ts";
import type { Failure } from "../../../src/model/model.ts";
import { isChallengerSpent } from "../../../src/objective/machine/challenge.ts";
import type { Run } from "../../../src/objective/machine/state.ts";
import type { Fence, Result } from "../../../src/objective/machine/transition.ts";
import type { Controller } from "../../../src/objective/runner/controller.ts";
import { accountFor, turnFor } from "../../../src/objective/runner/operations.ts";
import { withinShare } from "../../../src/verifier/challenger/challenger.ts";
import { unjudged } from "../../../src/verifier/challenger/counter-examples.ts";
import {
  counterExample,
  evaluationOf,
  failure,
  foundIn,
  modelCall,
  ruling,
  todo,
  verdictOn,
} from "../story.ts";
import { closingProse } from "./invariants.ts";
import type { World } from "./world.ts";

/** Each `yield` stands for an `await`: anything else in the world can happen there. */
export type Work<Value> = Generator<void, Value>;

const wantedOutputTokens = 1000;
const providerFailures = [
  failure("server_error"),
  failure("stream_cut"),
  failure("bad_key"),
  { ...failure("server_error"), outage: true },
  failure("quota", 3_600_000),
  failure("rate_limited"),
  failure("rate_limited", 30_000),
];

/** Stands in for the Executor, the checks, the Challenger and the evaluator. Their accounts and their view of the run are real. */
export function* perform(
  world: World,
  controller: Controller,
  fence: Fence,
  signal: AbortSignal,
): Work<Result> {
  const { run } = controller;
  switch (run.operation.kind) {
    case "prepare":
      return prepare(world, run);
    case "check":
      return signal.aborted && world.dice.chance(50) ? { kind: "aborted" } : check(world, run);
    case "challenge": {
      const { verdict, challenge } = run.evidence;
      if (isChallengerSpent(run)) return { kind: "verdict", verdict };
      const account = withinShare({ account: accountFor(controller, fence), model: {} }, 0);
      const stopped = yield* request(world, account, "challenger", signal);
      if (signal.aborted) return { kind: "aborted" };
      if (stopped?.limit === "held") return { kind: "evaluation", answer: stopped };
      if (stopped || !world.strikes("verifier")) return { kind: "verdict", verdict };
      const example = { ...counterExample, file: world.unique("test") };
      const found = foundIn(example, (challenge.found?.tests ?? 0) + 1);
      return { kind: "verdict", verdict: { ...verdict, challenge: found } };
    }
    case "evaluate":
    case "diagnose": {
      const stopped = yield* request(world, accountFor(controller, fence), "evaluator", signal);
      const [example] = run.phase === "evaluate" ? unjudged(run.evidence.verdict.challenge) : [];
      if (example) return { kind: "evaluation", answer: stopped ?? ruling(example, world.dice.chance(70)) };
      const verdict = world.strikes("verifier")
        ? world.dice.pick(["continue", "impossible", "unavailable"])
        : "met";
      return { kind: "evaluation", answer: stopped ?? evaluationOf(verdict) };
    }
    default: {
      const turn = turnFor(controller, fence, { lastNumber: null }, signal);
      const { failing } = run.evidence.challenge;
      const mayTalk = run.reopened.followUp !== null || (failing !== null && world.strikes("executor"));
      const end = yield* takeTurn(world, turn, mayTalk && world.dice.chance(50));
      const worked = world.files !== run.head;
      // A reply to a follow-up closes no work, and is kept.
      const replies = run.reopened.followUp !== null && !worked && "text" in end;
      return {
        kind: "turn",
        end: replies ? { ...end, text: "It does already." } : end,
        head: world.files,
        worked,
        leftFailing: failing?.commit === world.files,
      };
    }
  }
}

function prepare(world: World, { owner: { approvals }, contract }: Run): Result {
  const access = contract.env.map((name) => `env ${name}`).filter((grant) => !approvals.includes(grant));
  if (access.length > 0) return { kind: "unapproved", access };
  if (!world.strikes("verifier") || world.dice.chance(85))
    return { kind: "prepared", setupPaths: [], head: world.files };
  return {
    kind: "trouble",
    reason: { code: "setup_failed", message: "Setup failed. Put it right, then resume." },
  };
}

function check(world: World, run: Run): Result {
  const outcome = world.strikes("verifier")
    ? world.dice.pick(["fail", "review", "review", "inconclusive"])
    : "pass";
  const finding = {
    id: `finding on ${run.head}`,
    kind: "test-removed",
    message: "A test is gone.",
    severity: "review",
  };
  const verdict = verdictOn(run, outcome, { findings: outcome === "review" ? [finding] : [] });
  return { kind: "verdict", verdict };
}

function* takeTurn(world: World, turn: ReturnType<typeof turnFor>, onlyTalks: boolean): Work<TurnEnd> {
  const { dice } = world;
  world.referee.onPrompt(turn.prompt);
  do {
    const stopped = yield* request(world, turn.account, "executor", turn.signal);
    if (stopped) return turn.signal.aborted ? { kind: "aborted" } : stopped;
    if (turn.mode === "answer")
      return { kind: "replied", text: world.strikes("executor") ? " " : "It adds now." };

    if (!onlyTalks && !world.strikes("executor")) world.files = world.unique("commit");
    if (world.strikes("executor")) {
      if (dice.chance(30)) turn.writeTodos([todo("1", dice.pick(["pending", "in_progress", "blocked"]))]);
    } else if (turn.objectionToCompletion()) turn.writeTodos([todo("1", "completed", "Decision: add")]);
  } while (world.strikes("executor") && dice.chance(30));

  if (!world.strikes("executor")) return { kind: "replied", text: closingProse };
  return dice.pick<TurnEnd>([
    { kind: "replied", text: closingProse },
    { kind: "claimed", text: closingProse, confidence: 1 },
    { kind: "asked", question: "Which way?", choices: [], category: "decision" },
    { kind: "looped" },
    { kind: "exhausted" },
  ]);
}

export const usdPerToken = 1 / 1024;
export const price = ({ input, cacheWrite, output }) => (input + cacheWrite + output) * usdPerToken;
export const pricedCall = (tokens: number, role: string) => ({
  ...modelCall(tokens, role),
  costUsd: tokens * usdPerToken,
});

/** The meter's steps around its real decision. Null when the model has replied. */
function* request(
  world: World,
  account: Account,
  role: string,
  signal: AbortSignal,
): Work<Refusal | Failure | null> {
  const promptTokens = 100 + world.dice.below(900);
  const allowance = decideAllowance(promptTokens, wantedOutputTokens, account.headroom(), price);
  if (signal.aborted) return failure("cancelled");
  if (allowance.kind === "refusal") return allowance;
  if (!account.admit()) return { kind: "refusal", limit: "held", message: "Held." };
  world.referee.onRequest(promptTokens + allowance.outputTokens);

  yield;
  const failed = world.strikes("provider") ? world.dice.pick(providerFailures) : null;
  const tokens =
    failed && failed.code !== "stream_cut" ? 0 : promptTokens + world.dice.below(allowance.outputTokens + 1);
  world.referee.onBilled(tokens);
  account.charge(pricedCall(tokens, role));
  return signal.aborted ? failure("cancelled") : failed;
}
