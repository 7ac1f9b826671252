import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import { failureWords, summaryOf } from "../../protocol/receipt.ts";
import type { CheckResult, TestFailure, Verdict } from "../../protocol/verdict.ts";
import { reportingErrors } from "../notifications.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { LooseLineProblems } from "./diagnostics.ts";
import { locate } from "./evidence.ts";

type Verifier = (project: Project, token: vscode.CancellationToken) => Promise<Verdict | undefined>;
type Locations = Map<TestNode, vscode.Location | null>;

const workingTree = { id: "working-tree", label: "Working tree" };
const runId = "run";
/** A run's checks are the run's to start, so only the working tree's rows have a play button. */
const verifiable = new vscode.TestTag("verifiable");

/** Check results in the Testing view, and loose lines among the Problems. Assay stays out of that view until it has a verdict to show. */
export class TestingView implements vscode.Disposable {
  readonly #workspace: Workspace;
  readonly #verifier: Verifier;
  readonly #subscription: vscode.Disposable;
  readonly #checks = new WeakMap<vscode.TestItem, CheckResult>();
  readonly #loose = { workingTree: new LooseLineProblems(), run: new LooseLineProblems() };
  #controller: vscode.TestController | undefined;
  #root: string | null = null;
  #shownKey = "";
  /** One update at a time, so that a slow one never overwrites a later one. */
  #updates = Promise.resolve();

  constructor(workspace: Workspace, verifier: Verifier) {
    this.#workspace = workspace;
    this.#verifier = verifier;
    this.#subscription = workspace.onDidChange(() => {
      this.#updates = this.#updates.then(() => reportingErrors(() => this.#followRun()));
    });
  }

  checkOf(item: unknown): CheckResult | undefined {
    return this.#checks.get(item as vscode.TestItem);
  }

  async showWorkingTree(project: Project, verdict: Verdict, request?: vscode.TestRunRequest): Promise<void> {
    const tree = testTree(workingTree.id, workingTree.label, verdict);
    const locations = await locateAll(project, verdict, tree);
    if (project.root !== this.#workspace.root) return;
    this.#publish(tree, locations, request);
    await this.#loose.workingTree.show(project, verdict);
  }

  dispose(): void {
    this.#subscription.dispose();
    this.#controller?.dispose();
    for (const problems of Object.values(this.#loose)) problems.dispose();
  }

  async #followRun(): Promise<void> {
    const { root } = this.#workspace;
    if (root !== null && root !== this.#root) {
      this.#root = root;
      this.#loose.workingTree.clear();
      this.#controller?.items.replace([this.#emptyWorkingTree(this.#controller)]);
    }
    const run = this.#workspace.shownRun;
    const key = JSON.stringify([run?.id, run?.verdictStale, run?.verdict?.timing, run?.verdict?.outcome]);
    if (key === this.#shownKey) return;
    this.#shownKey = key;
    this.#loose.run.clear();
    if (!run?.verdict) return this.#controller?.items.delete(runId);
    const { project } = await this.#workspace.open();
    const tree = testTree(runId, run.name, run.verdict);
    if (run.verdictStale) tree.label += ", stale";
    const item = this.#publish(tree, await locateAll(project, run.verdict, tree));
    if (run.verdictStale) this.#controller?.invalidateTestResults(item);
    else await this.#loose.run.show(project, run.verdict);
  }

  #open(): vscode.TestController {
    if (this.#controller) return this.#controller;
    const controller = vscode.tests.createTestController("assay", "Assay");
    controller.items.add(this.#emptyWorkingTree(controller));
    const verify = (request: vscode.TestRunRequest, token: vscode.CancellationToken) =>
      reportingErrors(async () => {
        const { project } = await this.#workspace.open();
        const verdict = await this.#verifier(project, token);
        if (verdict) await this.showWorkingTree(project, verdict, request);
      });
    controller.createRunProfile("Verify", vscode.TestRunProfileKind.Run, verify, true, verifiable);
    this.#controller = controller;
    return controller;
  }

  #emptyWorkingTree(controller: vscode.TestController): vscode.TestItem {
    return Object.assign(controller.createTestItem(workingTree.id, workingTree.label), {
      tags: [verifiable],
    });
  }

  /** All checks ran, whichever row's button was pressed. */
  #publish(tree: TestNode, locations: Locations, asked?: vscode.TestRunRequest): vscode.TestItem {
    const controller = this.#open();
    const made = new Map<TestNode, vscode.TestItem>();
    const make = (node: TestNode, index: number): vscode.TestItem => {
      const location = locations.get(node);
      const item = controller.createTestItem(node.id, withoutIcons(node.label), location?.uri);
      item.range = location?.range;
      item.sortText = String(index).padStart(4, "0");
      item.tags = tree.id === workingTree.id ? [verifiable] : [];
      item.children.replace(node.children.map(make));
      if (node.check) this.#checks.set(item, node.check);
      made.set(node, item);
      return item;
    };
    const root = make(tree, 0);
    controller.items.add(root);
    const request = new vscode.TestRunRequest([root], undefined, asked?.profile, false, asked?.preserveFocus);
    const run = controller.createTestRun(request, tree.label, false);
    for (const [node, item] of made) report(run, node, item, locations.get(node));
    run.end();
    return root;
  }
}

async function locateAll(project: Project, verdict: Verdict, tree: TestNode): Promise<Locations> {
  const locations: Locations = new Map();
  for (const node of tree.children.flatMap(({ children }) => children)) {
    if (node.failure) locations.set(node, await locate(project, verdict, node.failure));
  }
  return locations;
}

function report(
  run: vscode.TestRun,
  node: TestNode,
  item: vscode.TestItem,
  location?: vscode.Location | null,
) {
  const { state, check } = node;
  if (check && node.id.startsWith("check:")) {
    const output = stripVTControlCharacters(`$ ${check.command}\n${check.summary}\n${check.output}\n`);
    run.appendOutput(output.replace(/\r?\n/g, "\r\n"), undefined, item);
  }
  if (state === "passed" || state === "skipped") run[state](item);
  if (state === "failed" || state === "errored") {
    // A string is shown as it is, never as Markdown.
    const message = new vscode.TestMessage(node.message);
    message.location = location ?? undefined;
    run[state](item, message);
  }
}

/** One row of the Testing view. */
interface TestNode {
  id: string;
  /** All of the row's words: a screen reader is given a description in place of the label, not after it. */
  label: string;
  /** Null for a row that takes its children's. */
  state: "passed" | "failed" | "errored" | "skipped" | null;
  message: string;
  check?: CheckResult;
  failure?: TestFailure;
  children: TestNode[];
}

/** The view has no state for "undecided", and any but `errored` would let a passing child turn it green. */
const states = {
  pass: "passed",
  fail: "failed",
  review: "errored",
  inconclusive: "errored",
  skipped: "skipped",
} as const;

/** A verdict, its checks, and under each the tests that it names: failures and witnesses. */
function testTree(id: string, label: string, verdict: Verdict): TestNode {
  const { outcome, proven, checks } = verdict;
  const checksShowIt = outcome === "pass" || checks.some((check) => check.outcome === outcome);
  return {
    id,
    label: `${label}: ${outcome === "pass" ? `pass, ${proven ? "proven" : "not proven"}` : outcome}`,
    state: checksShowIt ? null : states[outcome],
    message: summaryOf(verdict),
    children: checks.map((check) => checkNode(check, verdict)),
  };
}

function checkNode(check: CheckResult, { witnesses }: Verdict): TestNode {
  const failures = check.failures.map((failure) => ({
    label: `${failure.test} ${failureWords[failure.change]}`,
    state: "failed" as const,
    message: failure.message || `It ${failureWords[failure.change]}.`,
    failure,
  }));
  const proofs = witnesses
    .filter((witness) => witness.check === check.id)
    .map(({ test }) => ({ label: `${test} is a witness`, state: "passed" as const, message: "" }));
  // The view counts every row that has a state as a test.
  const testsShowIt =
    check.outcome === "pass" ? proofs.length > 0 : check.outcome === "fail" && failures.length > 0;
  return {
    id: `check:${check.id}`,
    label: `${check.id}: ${check.summary}`,
    state: testsShowIt ? null : states[check.outcome],
    message: check.summary,
    check,
    // Two tests can have one name.
    children: [...failures, ...proofs].map((test, index) => ({
      ...test,
      id: `test:${index}:${test.label}`,
      check,
      children: [],
    })),
  };
}
