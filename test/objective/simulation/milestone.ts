// One milestone's life under a seed: a storm of faults and of the Owner's doings, then calm, in which it has to come
// to rest. The ledger's sums, the standings, the schedule, the launch gate's rule and each task's run are the real ones.
import {
  afterEnd,
  afterStart,
  entryAfter,
  type Flight,
  type Limits,
  limitsFor,
  newCrew,
  nextFlight,
  nextLaunch,
  ranShort,
  type Stopped,
  taskOf,
} from "../../../src/milestone/dispatch/schedule.ts";
import type { Packet } from "../../../src/milestone/packet/packet.ts";
import { addUp, type Entry } from "../../../src/milestone/state/history.ts";
import { type Situation, situationOf } from "../../../src/milestone/state/situation.ts";
import type { Standing } from "../../../src/milestone/state/standing.ts";
import { escalations } from "../../../src/milestone/state/standing.ts";
import { viewOf } from "../../../src/milestone/state/view.ts";
import { type Account, budgetAccount } from "../../../src/model/account.ts";
import { decideAllowance } from "../../../src/model/meter.ts";
import type { Outcome as Ending } from "../../../src/objective/attempts.ts";
import { SimulatedAttempt, type Steps, type Terms } from "./attempt.ts";
import { calm, Dice, storm, type Weather } from "./dice.ts";
import { crash, fullDisk } from "./disk.ts";
import { hold } from "./invariants.ts";
import type { Outcome } from "./simulate.ts";
import { price, pricedCall, usdPerToken } from "./work.ts";

const movesPerDispatch = 60;

export function simulateMilestone(seed: number): Outcome {
  const milestone = new Milestone(seed);
  const { dice, trace, seen } = milestone;
  try {
    for (let rounds = dice.pick([1, 4, 10]); rounds > 0; rounds--) {
      milestone.dispatch();
      for (let acts = dice.below(3); acts > 0; acts--) milestone.survive(() => ownerActs(milestone));
    }
    milestone.comeToRest();
    return { trace, seen, failure: null };
  } catch (error) {
    return { trace, seen, failure: error.message };
  }
}

/** Stands in for git and the checkpoints. It holds each move against its own books, and not against the standings. */
class Milestone {
  readonly dice: Dice;
  weather: Weather;
  readonly trace: Outcome["trace"] = [];
  readonly seen = new Set<string>();
  readonly packets: Packet[] = [];
  readonly attempts: SimulatedAttempt[] = [];
  entries: Entry[] = [{ type: "started", name: "Jobs", base: "base", plan: null, inherited: [] }];
  tip = "base";
  limits: Limits;
  readonly #landed = new Set<string>();
  readonly #judged = { tokens: 0, requests: 0 };
  /** By task: the most that its request in flight may cost, and what it had spent before. */
  readonly #promised = new Map<string, { before: number; mostTokens: number }>();
  #names = 0;

  constructor(seed: number) {
    const dice = new Dice(seed);
    this.dice = dice;
    this.weather = storm(dice);
    this.limits = {
      tokens: dice.pick([null, 1000 + dice.below(20_000)]),
      requests: dice.pick([null, null, 1 + dice.below(20)]),
      costUsd: dice.pick([null, null, 1 + dice.below(20)]),
    };
    // The ids are in no order, so that the order of work can come only from the dependencies.
    for (const id of ["c", "a", "d", "b"].slice(dice.below(4)))
      this.addPacket(id, { dependsOn: this.packets.filter(() => dice.chance(40)).map((each) => each.id) });
  }

  addPacket(id: string, fields: Partial<Packet>): void {
    const plain = {
      id,
      file: `${id}.yaml`,
      hash: this.unique("packet"),
      dependsOn: [],
      pins: [],
      parent: null,
    };
    this.packets.push({ ...plain, ...fields } as Packet);
  }

  unique(kind: string): string {
    return `${kind}-${++this.#names}`;
  }

  note(type: string): void {
    this.trace.push({ type });
    this.seen.add(type);
  }

  get situation(): Situation {
    const backlog = { packets: this.packets, record: [], findings: [] };
    const attempts = this.attempts.map((attempt) => attempt.read());
    return situationOf(
      { history: addUp(this.entries), tip: this.tip, sources: {}, backlog, attempts },
      65_536,
    );
  }

  /** The process may die on either side of the write. */
  append(entry: Entry): void {
    if (this.dice.chance(this.weather.crash)) throw crash;
    this.entries.push(entry);
    this.trace.push(entry);
    this.seen.add(entry.type === "stopped" ? `milestone ${entry.status}` : entry.type);
    if ("tip" in entry) this.tip = entry.tip;
    if (entry.type === "verified") this.#landed.add(entry.task);
    if (entry.type === "turned_down") this.#landed.delete(entry.task);
    if (entry.type === "charged") {
      this.#judged.tokens += entry.call.tokens.input;
      this.#judged.requests += 1;
    }
    if (this.dice.chance(this.weather.crash)) throw crash;
  }

  survive(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (error !== crash && error !== fullDisk) throw error;
      this.note(error.message);
    }
  }

  /** One `milestone run`. */
  dispatch(): void {
    this.survive(() => {
      this.append({ type: "dispatching", choices: {}, checksFinal: true });
      for (const { run } of this.situation.tasks) if (run?.inFlight) run.reclaim();
      this.#promised.clear();
      const stop = this.#flyAll();
      if (stop) this.append(stop);
    });
  }

  /** The dispatcher's loop. The dice say which flight takes the next step, and a crash ends them all. */
  #flyAll(): Stopped | null {
    const parallel = this.dice.pick([1, 2, 3, 3]);
    const steps = new Map<Flight, Steps<Entry | null>>();
    let crew = newCrew(parallel, false);
    for (let moves = 0; ; moves++) {
      hold("a dispatch ends", moves < movesPerDispatch);
      const { situation } = this;
      const next = () => nextFlight(situation, crew, () => this.limits);
      for (let flight = next(); flight; flight = next()) {
        crew = afterStart(crew, flight);
        steps.set(flight, this.#make(situation, flight));
      }
      if (steps.size === 0) return crew.stop;
      const tasks = crew.flights.map(({ move }) => taskOf(move));
      hold("no more tasks are at work than were allowed", tasks.length <= parallel);
      hold("a task makes one move at a time", new Set(tasks).size === tasks.length);
      if (tasks.length > 1) this.seen.add("side by side");

      const [flight, entry] = this.#race(steps);
      const stop = entry?.type === "stopped" ? entry : null;
      if (entry && !stop) this.append(entry);
      if (ranShort(flight, stop)) this.seen.add("ran short");
      steps.delete(flight);
      this.#promised.delete(taskOf(flight.move));
      crew = afterEnd(crew, flight, stop);
    }
  }

  #race(steps: Map<Flight, Steps<Entry | null>>): [Flight, Entry | null] {
    try {
      for (;;) {
        const [flight, work] = this.dice.pick([...steps]);
        const step = work.next();
        if (step.done) return [flight, step.value];
      }
    } catch (error) {
      if (error === crash && steps.size > 1) this.seen.add("crash side by side");
      throw error;
    }
  }

  comeToRest(): void {
    this.weather = calm;
    this.limits = { tokens: null, requests: null, costUsd: null };
    // A command that a crash left in an inbox may still stop one dispatch.
    for (const attempt of this.attempts) attempt.reclaim();
    this.dispatch();
    const { status, tasks } = viewOf({ id: "m", branch: "milestone" }, this.situation, false);
    this.seen.add(`ends ${status}`);
    for (const { question } of tasks) if (question) this.seen.add(`ends asking: ${question.category}`);
    const asks = status === "blocked" && tasks.some(({ question }) => question);
    hold("once faults stop, the milestone is complete or has a question", status === "complete" || asks);
    for (const { id, state, question, dependsOn } of tasks) {
      const waits = question || state === "split" || !dependsOn.every((other) => this.#isDone(other));
      hold("a blocked task holds up only those that depend on it", this.#isDone(id) || waits);
    }
    if (status !== "complete") return;
    const final = this.entries.findLast(({ type }) => type === "final_check")?.final;
    hold(
      "complete means that the final commit passed",
      final?.commit === this.tip && final.outcome === "pass",
    );
    hold(
      "complete means that every task has landed",
      this.packets.every(({ id }) => this.#isDone(id)),
    );
  }

  #isDone(id: string): boolean {
    const parts = this.packets.filter(({ parent }) => parent === id);
    return this.#landed.has(id) || (parts.length > 0 && parts.every((part) => this.#isDone(part.id)));
  }

  /** `situation` is as the dispatcher read it, and may be out of date by now. */
  *#make(situation: Situation, { move, share }: Flight): Steps<Entry | null> {
    yield;
    if (move.kind === "conclude") {
      const outcome = this.dice.chance(this.weather.verifier) ? "inconclusive" : "pass";
      return { type: "final_check", final: { commit: this.tip, outcome, checks: [], failures: [] } };
    }
    const { task } = move;
    const { packet, run } = task;
    if (move.kind === "turn_down") {
      if (!run) this.seen.add("lost run");
      const setback = { failure: run?.failure ?? "Lost.", candidate: null, verdict: null };
      return { type: "turned_down", task: packet.id, setback };
    }
    hold(
      "no task goes on before its dependencies are verified",
      packet.dependsOn.every((id) => this.#isDone(id)),
    );
    if (move.kind === "land") {
      const { verdict, head, status } = move.run;
      hold("only accepted work lands", status === "complete");
      const passedHere = verdict.outcome === "pass" && verdict.base === this.tip && verdict.commit === head;
      hold("a task lands only on a tip that it was verified on", passedHere);
      const acceptance = { packet: packet.hash, verdict };
      return { type: "verified", task: packet.id, tip: this.unique("landing"), acceptance };
    }
    const onCall = (call) => this.append({ type: "charged", call });
    const account = budgetAccount({ limits: share, onCall });
    if (task.next !== "land" && !task.history.grants.includes(task.binding)) {
      const judged = this.#judge(task, account);
      if (judged.type !== "granted") return judged;
      this.append(judged);
      yield;
    }
    const terms = (attempt: number) => ({
      task: { milestone: "m", id: packet.id, attempt, binding: task.binding, outputCap: null },
      base: situation.tip,
      limits: limitsFor(account.headroom(), run),
    });
    if (move.kind === "launch") return entryAfter(task, yield* this.#launch(task, terms));
    const isCarried = task.next === "land" && run.base !== situation.tip;
    if (isCarried) this.seen.add(run.status === "complete" ? "verified again" : "overtaken");
    const attempt = this.attempts.find((each) => each.read().runId === run.runId);
    const ending = yield* attempt.resume(terms(task.history.attempts));
    hold("the tip stands still for a task that is verified again", !isCarried || this.tip === situation.tip);
    return entryAfter(task, ending);
  }

  #judge({ packet, binding }: Standing, account: Account): Entry {
    const allowance = decideAllowance(300, 500, account.headroom(), price);
    if (allowance.kind === "refusal")
      return {
        type: "stopped",
        status: "budget_limited",
        reason: { code: allowance.limit, message: "Spent." },
      };
    this.#onRequest(packet.id, 300 + allowance.outputTokens, 1);
    this.#promised.delete(packet.id);
    account.admit();
    account.charge(pricedCall(300 + this.dice.below(allowance.outputTokens + 1), "evaluator"));
    if (!this.dice.chance(this.weather.verifier / 4))
      return { type: "granted", task: packet.id, grant: binding };
    const escalation = { question: escalations.doubted(packet, []), binding, grants: binding };
    return { type: "escalated", task: packet.id, escalation };
  }

  /** `uncounted`: a run has stored its request before it sends it, and the judge has not. */
  #onRequest(task: string, mostTokens: number, uncounted = 0): void {
    const read = this.attempts.map((attempt) => attempt.read());
    const spent = (what: "tokens" | "requests", id?: string) =>
      read.reduce((sum, each) => sum + (id && each.task.id !== id ? 0 : each.usage[what]), 0);
    // A promise lapses with the first charge after it.
    for (const [id, { before }] of this.#promised)
      if (spent("tokens", id) > before) this.#promised.delete(id);
    this.#promised.set(task, { before: spent("tokens", task), mostTokens });
    const most = [...this.#promised.values()].reduce((sum, each) => sum + each.mostTokens, spent("tokens"));
    const { tokens, requests, costUsd } = this.limits;
    hold(
      "the requests in flight cannot pass the milestone's tokens",
      most + this.#judged.tokens <= (tokens ?? Infinity),
    );
    hold(
      "the requests in flight cannot pass the milestone's cost",
      (most + this.#judged.tokens) * usdPerToken <= (costUsd ?? Infinity),
    );
    const sent = spent("requests") + this.#judged.requests + uncounted;
    hold("no request passes the milestone's limit", sent <= (requests ?? Infinity));
  }

  *#launch(task: Standing, terms: (attempt: number) => Terms): Steps<Ending> {
    const { id } = task.packet;
    const earlier = this.attempts.filter((attempt) => attempt.read().task.id === id);
    hold("no task gets a third launch", earlier.length < 2);
    const number = nextLaunch(addUp(this.entries), task);
    const runId = this.unique("run");
    const estimate = { overhead: 0, packet: 0, inputs: 0, growth: 0, response: 0 };
    for (const attempt of earlier) attempt.replaced = true;
    this.append({ type: "launched", task: id, attempt: number, launch: { runId, estimate } });
    if (number === 2) this.seen.add("retry");
    const attempt = new SimulatedAttempt(this, (mostTokens) => this.#onRequest(id, mostTokens));
    return yield* attempt.launch(runId, terms(number));
  }
}

/** Between two dispatches: an answer to a task's question, or a change to the packets, the branch or the budget. */
function ownerActs(milestone: Milestone): void {
  const { dice, limits, packets } = milestone;
  const { tasks } = milestone.situation;
  const asking = tasks.filter(({ question }) => question);
  const { packet, state, history, run, question } = dice.pick(
    asking.length > 0 && dice.chance(70) ? asking : tasks,
  );
  const task = packet.id;
  const setback = { failure: "It was rejected in review.", candidate: null, verdict: null };
  const acts: Record<string, false | (() => void)> = {
    "raised budget": () => {
      if (limits.tokens !== null) limits.tokens += dice.below(8000);
      if (limits.requests !== null) limits.requests += dice.below(8);
      if (limits.costUsd !== null) limits.costUsd += dice.below(8);
    },
    "commit by hand": () => {
      milestone.tip = milestone.unique("commit by hand");
    },
    "edited packet":
      state !== "verified" &&
      (() => {
        packet.hash = milestone.unique("packet");
      }),
    split:
      state === "blocked" &&
      (() => milestone.addPacket(`${task}${packets.length}`, { parent: task, dependsOn: packet.dependsOn })),
    "rejected landing":
      state === "verified" &&
      (() => milestone.append({ type: "turned_down", task, setback, tip: milestone.unique("withdrawal") })),
    "approved packet":
      question &&
      history.escalation?.grants &&
      (() => milestone.append({ type: "granted", task, grant: history.escalation.grants })),
    "answered task":
      run?.question &&
      (() =>
        run.steer(
          dice.pick([{ type: "approve" }, { type: "reject", why: "No" }, { type: "say", text: "Yes" }]),
        )),
    "vanished launch":
      run &&
      (() => {
        milestone.entries = milestone.entries.filter((entry) => entry.launch?.runId !== run.runId);
      }),
  };
  const [name, act] = dice.pick(Object.entries(acts).filter(([, possible]) => possible));
  milestone.note(name);
  act();
}
