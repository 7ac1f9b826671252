import { existsSync, lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { approveAccess, maskGrants, pendingAccess } from "../../contract/access.ts";
import { readProfile } from "../../contract/profiles.ts";
import type { Executor, ToolRecord, Turn, TurnEnd } from "../../executor/executor.ts";
import type { Account } from "../../model/account.ts";
import { meter } from "../../model/meter.ts";
import { changedFiles, latestSubjects, listFiles } from "../../platform/commits.ts";
import { findFullFolder } from "../../platform/disk.ts";
import { unlessMissing } from "../../platform/files.ts";
import { unresolved } from "../../platform/merge.ts";
import type { Repository } from "../../platform/repository.ts";
import { type Shell, withOwnerLines, withReach, withRead } from "../../platform/shell.ts";
import { clipMiddle } from "../../platform/text.ts";
import { ensureWorktree, latestCommit } from "../../platform/worktree.ts";
import { type EvaluationCounts, noCounts } from "../../protocol/events.ts";
import { worded, wordsOf } from "../../protocol/next-steps.ts";
import type { ToolEvidence } from "../../verifier/evaluator/input.ts";
import { type Candidate, type Hearing, performStages } from "../../verifier/pipeline.ts";
import { laySubmodules, provisionWorktree } from "../../verifier/provision.ts";
import { runBaseline } from "../../verifier/verify.ts";
import { projectEnvironment, type Workbench } from "../../verifier/workbench.ts";
import { grantedReach, isApproved } from "../machine/approvals.ts";
import { headroom, maySend } from "../machine/budget.ts";
import { isChallengerSpent } from "../machine/challenge.ts";
import { subjectRequest, subjectsWanted } from "../machine/commit-message.ts";
import { isInFlight } from "../machine/machine.ts";
import { contextOf, prompts } from "../machine/prompts.ts";
import type { Run } from "../machine/state.ts";
import { lessonsBeyondTodos, objectionToCompletion, todosProblem } from "../machine/todos.ts";
import type { Fence, Result } from "../machine/transition.ts";
import { challengerShell, openLines, reportingDenials } from "../shells.ts";
import { withAsides } from "../store/asides.ts";
import { type Log, openLog, runFolder, sessionFolder } from "../store/run-store.ts";
import type { Controller } from "./controller.ts";
import { agentHome, type Equipment, openExecutor } from "./equipment.ts";
import { isAsItFailed, layKeptTests, removeSetAsideTests } from "./kept-tests.ts";
import { orientationOf } from "./orientation.ts";
import { previewChecks } from "./preview-checks.ts";
import { commitLeftovers, commitTurn, worktreeOf } from "./steer.ts";
import { diskFull } from "./trouble.ts";

/** Does the work that the state machine asks for, and decides nothing. */
export class Operations {
  readonly #repository: Repository;
  readonly #controller: Controller;
  readonly #equipment: Equipment;
  readonly #sessionDir: string;
  readonly #tools: ToolLog;
  readonly #closing = new AbortController();
  #executor: Executor | null = null;
  #baseline: Promise<void> | null = null;
  /** The candidate's closing prose. It is no evidence and must stay out of the journal, so a restart forgets it. */
  #claim: string | null = null;

  constructor(repository: Repository, controller: Controller, equipment: Equipment) {
    this.#repository = repository;
    this.#controller = controller;
    this.#equipment = equipment;
    this.#sessionDir = sessionFolder(repository, controller.run.id, controller.run);
    this.#tools = new ToolLog(this.#sessionDir);
  }

  async perform(fence: Fence, signal: AbortSignal): Promise<Result> {
    await maskGrants(this.#repository.root, this.#controller.run.contract);
    switch (this.#controller.run.operation?.kind) {
      case "prepare":
        return this.#prepare(fence, signal);
      case "work":
      case "answer":
        return this.#takeTurn(fence, signal);
      case "check":
        return performStages("check", this.#candidate("completion", fence, signal), null);
      case "challenge":
        return performStages(
          "challenge",
          this.#candidate("completion", fence, signal),
          this.#controller.run.evidence.verdict,
        );
      case "evaluate":
        return this.#evaluate("completion", fence, signal);
      case "diagnose":
        return this.#evaluate("stall", fence, signal);
      case undefined:
        return { kind: "aborted" };
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#baseline, this.#executor?.close()]);
    await Promise.all([this.#equipment.shell.close(), this.#equipment.verifierShell.close()]);
  }

  async #prepare(fence: Fence, signal: AbortSignal): Promise<Result> {
    const { run } = this.#controller;
    const access = pendingAccess(this.#repository, run.contract);
    if (!access.every((grant) => run.owner.approvals.includes(grant))) return { kind: "unapproved", access };
    approveAccess(this.#repository, run.contract);

    if (run.worktree.setupPaths && existsSync(run.worktree.path)) {
      await removeSetAsideTests(run);
      return {
        kind: "prepared",
        setupPaths: run.worktree.setupPaths,
        head: await commitLeftovers(this.#repository, run),
      };
    }
    if (run.worktree.setupPaths) this.#controller.dispatch({ type: "worktree_lost", fence });
    const worktree = worktreeOf(this.#repository, run);
    const head = await latestCommit(worktree, run.head);
    await ensureWorktree(worktree, head, { populated: false });
    await laySubmodules(this.#repository, head, run.worktree.path);
    const setup = await provisionWorktree(this.#workbench(signal), run.base, run.worktree.path);
    if (setup.ok) return { kind: "prepared", setupPaths: setup.paths, head };
    return { kind: "trouble", reason: { code: "setup_failed", ...worded(wordsOf(setup)) } };
  }

  async #takeTurn(fence: Fence, signal: AbortSignal): Promise<Result> {
    const turn = withAsides(turnFor(this.#controller, fence, this.#tools, signal), this.#sessionDir);
    const toolsBefore = this.#tools.lastNumber;
    if (turn.mode === "work") {
      this.#startBaseline();
      await removeSetAsideTests(this.#controller.run);
      await layKeptTests(this.#controller.run);
    }
    if (turn.mode === "answer") turn.prompt += await this.#subjectRequest();
    this.#executor ??= await this.#openExecutor();
    const end = await this.#runTurn(this.#executor, turn);
    this.#claim = end.kind === "replied" || end.kind === "claimed" ? end.text : null;
    const { run } = this.#controller;
    this.#controller.assertInCharge();
    const worked = this.#tools.lastNumber !== toolsBefore;
    // The final answer speaks of the verified commit, whatever has happened to the worktree since.
    if (turn.mode !== "work") return { kind: "turn", end, head: run.head, worked };
    const hasTampered = await layKeptTests(run);
    const head = await commitTurn(this.#repository, run);
    const leftFailing = !hasTampered && (await isAsItFailed(this.#repository, run, head));
    const conflicts = await unresolved(this.#repository, run.base, head, run.conflicts);
    return { kind: "turn", end, head, worked, leftFailing, conflicts };
  }

  async #subjectRequest(): Promise<string> {
    const { run } = this.#controller;
    if (subjectsWanted(run).length === 0) return "";
    return subjectRequest(run, await latestSubjects(this.#repository, run.base));
  }

  /** An agent may stop waiting for `run_checks`. Those checks end with its turn. */
  async #runTurn(executor: Executor, turn: Omit<Turn, "runChecks">): Promise<TurnEnd> {
    const ended = new AbortController();
    const bench = () => this.#workbench(AbortSignal.any([turn.signal, ended.signal, this.#closing.signal]));
    const previews: Promise<unknown>[] = [];
    const runChecks = () => {
      const preview = previewChecks(bench(), this.#controller.run);
      previews.push(preview);
      return preview;
    };
    try {
      return await executor.runTurn({ ...turn, runChecks });
    } finally {
      ended.abort();
      await Promise.allSettled(previews);
    }
  }

  async #evaluate(purpose: Hearing["purpose"], fence: Fence, signal: AbortSignal): Promise<Result> {
    const { evidence, head } = this.#controller.run;
    const soFar = evidence.verdict?.commit === head ? evidence.verdict : null;
    const counts = noCounts();
    const result = await performStages("evaluate", this.#candidate(purpose, fence, signal, counts), soFar);
    return result.kind === "evaluation" ? { ...result, counts } : result;
  }

  #candidate(
    purpose: Hearing["purpose"],
    fence: Fence,
    signal: AbortSignal,
    counts?: EvaluationCounts,
  ): Candidate {
    const { run } = this.#controller;
    const hearing = async (): Promise<Hearing> => ({
      purpose,
      profile: await readProfile(this.#repository, run.base, "evaluator"),
      ownerWords: run.conversation.ownerWords,
      todos: run.todos.items,
      lessons: lessonsBeyondTodos(run),
      previouslyUnmet: run.evidence.evaluation?.unmet ?? [],
      tools: await this.#tools.evidence(this.#repository, run),
      claim: this.#claim,
      challenger: {
        model: this.#equipment.judge,
        account: accountFor(this.#controller, fence),
        isSpent: isChallengerSpent(run),
        waitsForBudget: run.options.sharesBudget,
        // Nobody is there to approve its commands. Its tests run as the Executor's do.
        openShell: run.options.approveCommands
          ? null
          : () =>
              challengerShell(this.#repository, run.options.sandbox, {
                ...run.contract,
                reach: grantedReach(run),
              }),
        show: (note) => this.#controller.show(note),
      },
      judge: {
        model: meter(this.#equipment.judge, "evaluator", accountFor(this.#controller, fence)),
        sessionDir: runFolder(this.#repository, run.id),
        timeoutMs: run.options.settings.evaluationTimeoutMs,
        redact: run.options.settings.redact,
        counts,
        signal,
      },
    });
    const { base, head, owner } = run;
    return {
      ...this.#workbench(signal),
      base,
      commit: head,
      accepted: owner.approvals,
      approvedTests: owner.approvedTests,
      inRun: true,
      witnessed: run.carriedAt ? run.evidence.verdict?.witnesses : undefined,
      // An attempt gets one verdict, and its hand-off needs every failure.
      untilFailure: !run.policy.endsAtSetback,
      mutate: run.options.mutate === "auto" ? undefined : run.options.mutate,
      challenge: run.options.challenge,
      challenges: run.evidence.challenge.found,
      hearing,
    };
  }

  /** Runs the base while the Executor works. Any trouble comes up again in the check, which reports it. */
  #startBaseline(): void {
    const quiet = { ...this.#workbench(this.#closing.signal), onProgress: () => {}, onStatus: undefined };
    const { base, contract, policy } = this.#controller.run;
    // A task carries the checks of every task before it, of which few will be due.
    const likely = policy.task ? contract.checks.filter(({ when }) => when.length === 0) : undefined;
    this.#baseline ??= runBaseline(quiet, base, likely)
      .then((needs) => {
        if (needs.length > 0 && !quiet.signal.aborted)
          this.#controller.dispatch({ type: "needs_found", needs });
      })
      .catch(() => {});
  }

  async #openExecutor(): Promise<Executor> {
    const { run } = this.#controller;
    const { contract } = run;
    const worktree = run.worktree.path;
    return openExecutor(this.#equipment, {
      shell: this.#executorShell(),
      worktree,
      env: projectEnvironment(contract, worktree),
      sessionDir: this.#sessionDir,
      ...(await orientationOf(this.#repository, run, (note) => this.#controller.show(note))),
      home: agentHome(this.#repository, run),
      approvals: run.owner.approvals,
      isApproved: (command) => isApproved(this.#controller.run, command),
      onDenied: (hosts) => this.#onDenied(hosts),
    });
  }

  #executorShell(): Shell {
    const { run } = this.#controller;
    const shell = withOwnerLines(withRead(this.#equipment.shell, run.contract.read), openLines(run.contract));
    return reportingDenials(withReach(shell, grantedReach(run)), (hosts) => this.#onDenied(hosts));
  }

  #onDenied(hosts: string[]): void {
    if (hosts.length > 0) this.#controller.dispatch({ type: "hosts_denied", hosts });
  }

  #workbench(signal: AbortSignal): Workbench {
    return {
      repository: this.#repository,
      contract: this.#controller.run.contract,
      shell: withRead(
        withReach(this.#equipment.verifierShell, grantedReach(this.#controller.run)),
        this.#controller.run.contract.read,
      ),
      declined: this.#controller.run.owner.declined,
      inMilestone: this.#controller.run.policy.task !== null,
      signal,
      onProgress: (text) => this.#controller.show({ kind: "step", text }),
      onStatus: this.#controller.listener.onStatus,
    };
  }
}

/** Pays for one operation's requests out of the run's budget. */
export function accountFor(controller: Controller, fence: Fence): Account {
  return {
    headroom: () => headroom(controller.run),
    admit() {
      controller.readInbox();
      if (!isInFlight(controller.run, fence) || !maySend(controller.run)) return false;
      controller.dispatch({ type: "request_sent", fence });
      return true;
    },
    charge: (call) => controller.dispatch({ type: "charged", fence, call }),
  };
}

/** The run as the Executor sees it for the operation in flight. */
export function turnFor(
  controller: Controller,
  fence: Fence,
  tools: ToolLog,
  signal: AbortSignal,
): Omit<Turn, "runChecks"> {
  const { operation } = controller.run;
  const answering = operation?.kind === "answer";
  const answerPrompt = controller.run.reopened.followUp === null ? prompts.answer : prompts.reply;
  const account = accountFor(controller, fence);
  const isCurrent = (): boolean => {
    controller.readInbox();
    return controller.run.revision === fence.revision;
  };
  // A tool starts when the reply that called it, or the tool before it, has ended.
  let toolStartedAt = Date.now();

  return {
    prompt: answering ? answerPrompt : operation?.undelivered.map(({ text }) => text).join("\n\n") || null,
    ownerMessages: operation?.undelivered.flatMap(({ from, text }) => (from === "owner" ? text : [])),
    mode: answering ? "answer" : "work",
    signal,
    account: {
      ...account,
      charge(call) {
        account.charge(call);
        toolStartedAt = Date.now();
      },
    },
    context: () => contextOf(controller.run),
    writeTodos(todos) {
      const problem = isCurrent()
        ? todosProblem(todos)
        : "The objective has just changed, so this list was not saved.";
      if (problem) return { ok: false, text: problem };
      controller.dispatch({ type: "todos_written", fence, todos, lastToolCall: tools.lastNumber });
      return { ok: true, text: "Saved." };
    },
    objectionToCompletion: () => objectionToCompletion(controller.run),
    async recordTool(record) {
      tools.add(record, toolStartedAt);
      const { name, summary, result, ok } = record;
      controller.show({
        kind: "tool",
        text: `${name} ${summary}`.trim(),
        detail: clipMiddle(result, 2000),
        ok,
      });
      const fullFolder = !ok && findFullFolder([dirname(controller.run.worktree.path)], result);
      if (fullFolder) controller.dispatch({ type: "interrupted", reason: diskFull(fullFolder) });
      toolStartedAt = Date.now();
    },
    show(note) {
      if (isCurrent()) controller.show(note);
    },
  };
}

const recentCalls = 40;
const resultLength = 8000;

const toolCallSchema = z.object({
  number: z.number(),
  startedAt: z.number(),
  name: z.string(),
  summary: z.string(),
  result: z.string(),
  ok: z.boolean(),
  ranByAssay: z.boolean(),
});
type ToolCall = z.infer<typeof toolCallSchema>;

/** A session's tool calls with their results, kept for the evaluator. */
export class ToolLog {
  readonly #log: Log<ToolCall>;
  #lastNumber: number | null;

  constructor(sessionDir: string) {
    this.#log = openLog(join(sessionDir, "tools.jsonl"), toolCallSchema);
    this.#lastNumber = this.#log.latest(1)[0]?.number ?? null;
  }

  get lastNumber(): number | null {
    return this.#lastNumber;
  }

  add({ name, summary, result, ok, ranByAssay, since }: ToolRecord, startedAt: number): void {
    const number = (this.#lastNumber ?? 0) + 1;
    this.#log.append({
      number,
      startedAt: Math.min(startedAt, since ?? startedAt),
      name,
      summary,
      result: clipMiddle(result, resultLength),
      ok,
      ranByAssay,
    });
    this.#lastNumber = number;
  }

  /** The recent calls and those that an `Evidence:` note keeps, oldest first. */
  async evidence(repository: Repository, run: Run): Promise<ToolEvidence[]> {
    const pinned = run.todos.lessons.flatMap(({ toolCall }) => toolCall ?? []);
    const { changedAt, sparse } = await worktreeState(repository, run);
    const evidence: ToolEvidence[] = [];
    let edited = false;
    for (const { number, startedAt, ...call } of this.#log.newestFirst()) {
      if (evidence.length >= recentCalls && pinned.every((kept) => kept > number)) break;
      edited ||= call.ok && (call.name === "write" || call.name === "edit");
      if (evidence.length >= recentCalls && !pinned.includes(number)) continue;
      const stale = edited || startedAt < Math.floor(changedAt);
      evidence.push({ ...call, stale, sparse, pinned: pinned.includes(number) });
    }
    return evidence.reverse();
  }
}

/** When the candidate's files last changed, and whether any is absent. No command can set a change time back. */
async function worktreeState(repository: Repository, { base, head, worktree }: Run) {
  const [files, changes] = await Promise.all([
    listFiles(repository, head),
    changedFiles(repository, base, head),
  ]);
  const changeTime = (path: string) => unlessMissing(() => lstatSync(join(worktree.path, path)).ctimeMs) ?? 0;
  const times = files.map(changeTime);
  const emptied = changes.filter(({ change }) => change === "deleted").map(({ path }) => dirname(path));
  return {
    changedAt: [...times, ...emptied.map(changeTime)].reduce((latest, time) => Math.max(latest, time), 0),
    sparse: times.includes(0),
  };
}
