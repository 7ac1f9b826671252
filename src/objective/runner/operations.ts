import { existsSync } from "node:fs";
import { approveAccess, pendingAccess } from "../../contract/access.ts";
import { maskGrants } from "../../contract/needs.ts";
import { instructionsFor, readProfile } from "../../contract/profiles.ts";
import type { Executor } from "../../executor/executor.ts";
import { meter } from "../../model/meter.ts";
import type { Repository } from "../../platform/repository.ts";
import { type Shell, withOwnerLines, withReach, withRead } from "../../platform/shell.ts";
import { ensureWorktree, latestCommit } from "../../platform/worktree.ts";
import { worded, wordsOf } from "../../protocol/next-steps.ts";
import { type Candidate, type Hearing, performStages } from "../../verifier/pipeline.ts";
import { laySubmodules, provisionWorktree } from "../../verifier/provision.ts";
import { runBaseline } from "../../verifier/verify.ts";
import type { Workbench } from "../../verifier/workbench.ts";
import { projectEnvironment } from "../../verifier/workbench.ts";
import { grantedReach, isApproved } from "../machine/approvals.ts";
import type { Fence, Result } from "../machine/inputs.ts";
import { lessonsBeyondTodos } from "../machine/todos.ts";
import { openLines, reportingDenials } from "../shells.ts";
import { runFolder, sessionFolder } from "../store/run-store.ts";
import type { Controller } from "./controller.ts";
import { agentHome, type Equipment, openExecutor } from "./equipment.ts";
import { commitLeftovers, commitTurn, worktreeOf } from "./takeover.ts";
import { ToolLog } from "./tool-log.ts";
import { accountFor, turnFor } from "./turn.ts";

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
    const turn = turnFor(this.#controller, fence, this.#tools, signal);
    const toolsBefore = this.#tools.lastNumber;
    if (turn.mode === "work") this.#startBaseline();
    this.#executor ??= await this.#openExecutor();
    const end = await this.#executor.runTurn(turn);
    this.#claim = end.kind === "replied" || end.kind === "claimed" ? end.text : null;
    const { run } = this.#controller;
    this.#controller.assertInCharge();
    // The final answer speaks of the verified commit, whatever has happened to the worktree since.
    const head = turn.mode === "work" ? await commitTurn(this.#repository, run) : run.head;
    return { kind: "turn", end, head, worked: this.#tools.lastNumber !== toolsBefore };
  }

  #evaluate(purpose: Hearing["purpose"], fence: Fence, signal: AbortSignal): Promise<Result> {
    const { evidence, head } = this.#controller.run;
    const soFar = evidence.verdict?.commit === head ? evidence.verdict : null;
    return performStages("evaluate", this.#candidate(purpose, fence, signal), soFar);
  }

  #candidate(purpose: Hearing["purpose"], fence: Fence, signal: AbortSignal): Candidate {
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
      judge: {
        model: meter(this.#equipment.judge, "evaluator", accountFor(this.#controller, fence)),
        sessionDir: runFolder(this.#repository, run.id),
        timeoutMs: run.options.settings.evaluationTimeoutMs,
        redact: run.options.settings.redact,
        signal,
      },
    });
    const { base, head, owner } = run;
    return {
      ...this.#workbench(signal),
      base,
      commit: head,
      accepted: owner.approvals,
      inRun: true,
      hearing,
    };
  }

  /** Runs the base while the Executor works. Any trouble comes up again in the check, which reports it. */
  #startBaseline(): void {
    const quiet = { ...this.#workbench(this.#closing.signal), onProgress: () => {} };
    this.#baseline ??= runBaseline(quiet, this.#controller.run.base).catch(() => {});
  }

  async #openExecutor(): Promise<Executor> {
    const { run } = this.#controller;
    const { base, contract } = run;
    const worktree = run.worktree.path;
    const instructions = await instructionsFor(this.#repository, base, "executor");
    return openExecutor(this.#equipment, {
      shell: this.#executorShell(),
      worktree,
      env: projectEnvironment(contract, worktree),
      sessionDir: this.#sessionDir,
      instructions,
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
      signal,
      onProgress: (text) => this.#controller.show({ kind: "step", text }),
    };
  }
}
