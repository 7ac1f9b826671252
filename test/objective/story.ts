import { contractHash } from "../../src/contract/contract.ts";
import { step } from "../../src/objective/machine/machine.ts";
import { newRun } from "../../src/objective/machine/state.ts";
import { viewOf } from "../../src/objective/view.ts";
import { readSettings } from "../../src/protocol/settings.ts";
import { testContract } from "../support/contract.ts";

const testOptions = (fields = {}) => ({
  model: "openai-compatible/scripted",
  judgeModel: null,
  plannerModel: null,
  baseUrl: null,
  executor: "builtin",
  sandbox: false,
  require: null,
  approveCommands: false,
  mutate: "off",
  challenge: false,
  requireTodos: false,
  contextCeiling: null,
  tokens: null,
  requests: null,
  effort: null,
  costUsd: null,
  settings: readSettings({}).settings,
  ...fields,
});

export const testRun = (options = {}, id = "run1") =>
  newRun(
    {
      id,
      name: "Make sum add",
      planPath: null,
      contract: testContract(),
      options: testOptions(options),
      base: "base",
      worktree: "/w",
    },
    0,
  );

export const todo = (id, status, note?) => ({ id, content: `Item ${id}`, status, ...(note && { note }) });

export const failure = (code, retryAfterMs = null) => ({
  kind: "failure",
  code,
  message: code,
  httpStatus: 500,
  retryAfterMs,
});

export const modelCall = (input, role = "executor") => ({
  role,
  provider: "openai-compatible",
  model: "scripted",
  tokens: { input, cacheRead: 0, cacheWrite: 0, output: 0 },
  estimated: false,
  costUsd: null,
  context: input,
  durationMs: 1,
  failure: null,
  httpStatus: 200,
});

export function verdictOn(run, outcome, { failing = ["adds"], findings = [], ...fields } = {}) {
  const failures =
    outcome === "fail" ? failing.map((test) => ({ test, change: "regressed", message: "wrong" })) : [];
  const tests = { passed: 1, failed: failures.length, skipped: 0 };
  return {
    version: 1,
    outcome,
    proven: outcome === "pass",
    base: run.base,
    commit: run.head,
    contract: contractHash(run.contract),
    criteria: run.contract.criteria.map(({ id, text }) => ({
      id,
      text,
      state: outcome === "fail" ? "failed" : "proven",
    })),
    checks: [
      {
        id: "test",
        command: "npm test",
        outcome,
        summary: outcome,
        coverage: "all",
        tests,
        failures,
        output: "",
        log: null,
      },
    ],
    witnesses: outcome === "fail" ? [] : [{ check: "test", test: "adds", origin: "base" }],
    lines: null,
    challenge: null,
    findings,
    gaps: [],
    sandboxed: false,
    timing: { totalMs: 1, commandMs: 1 },
    ...fields,
  };
}

export const evaluationOf = (verdict, unmet = []) => ({
  verdict,
  reason: `It is ${verdict}.`,
  checks: [],
  unmet,
  failure: null,
});

export const counterExample = {
  test: "adds ones",
  file: "test/ones.test.js",
  check: "test",
  kind: "unmet" as const,
  upheld: true,
  failure: "3 is not 2",
};

/** What a verdict holds when the Challenger has found `example`. */
export const foundIn = (example, tests = 1) => ({
  tests,
  counterExamples: [example],
  files: [{ path: example.file, text: "assert.equal(sum(1, 1), 2);" }],
});

export const ruling = ({ test, file }, upheld) => ({
  ...evaluationOf(upheld ? "continue" : "met"),
  challenges: [{ test, file, upheld, why: "So the objective says." }],
});

/** A started run with the pure machine as its only part. After each verb, the next operation is in flight. */
export function story(options = {}, fields = {}) {
  let commands = 0;
  const it = {
    run: { ...testRun(options), ...fields },
    now: 0,
    effects: [],
    fence: null,
    send(input) {
      const next = step(it.run, input, it.now);
      it.run = next.run;
      it.effects.push(...next.effects);
      it.fence = next.effects.find(({ type }) => type === "perform")?.fence ?? it.fence;
      return it;
    },
    advance() {
      it.send({ type: "advance" });
      return it.doing === "prepare" ? it.settle({ kind: "prepared", setupPaths: [], head: it.run.head }) : it;
    },
    wait(ms) {
      it.now += ms;
      return it.advance();
    },
    settle: (result) => it.send({ type: "settled", fence: it.fence, result }).advance(),
    command: (type, fields = {}) =>
      it.send({ type: "command", id: `c${++commands}`, command: { type, ...fields } }).advance(),
    resume: (changes = {}) =>
      it.send({ type: "resume", options: { ...it.run.options, ...changes } }).advance(),
    writeTodos: (...todos) => it.send({ type: "todos_written", fence: it.fence, todos, lastToolCall: 7 }),
    spend: (tokens) =>
      it
        .send({ type: "request_sent", fence: it.fence })
        .send({ type: "charged", fence: it.fence, call: modelCall(tokens) }),
    endTurn: (end, { worked = true } = {}) =>
      it.settle({ kind: "turn", end, worked, head: worked ? `head${it.run.turn}` : it.run.head }),
    reply: (text = "All tests pass.", turn = {}) => it.endTurn({ kind: "replied", text }, turn),
    checks: (outcome, fields = {}) =>
      it.settle({ kind: "verdict", verdict: verdictOn(it.run, outcome, fields) }),
    evaluator: (verdict, unmet?) => it.settle({ kind: "evaluation", answer: evaluationOf(verdict, unmet) }),
    finish: () => it.reply().checks("pass").evaluator("met").reply("Done.", { worked: false }),
    get doing() {
      return it.run.operation?.kind ?? null;
    },
    get prompt() {
      return it.run.operation.undelivered.map(({ text }) => text).join("\n");
    },
    get view() {
      return viewOf(it.run, "main", true);
    },
    get events() {
      return it.effects.flatMap(({ event }) => event?.type ?? []);
    },
  };
  return it.send({ type: "started" }).advance();
}
