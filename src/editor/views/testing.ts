import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { counterWords } from "../../protocol/beyond-tests.ts";
import { openCauses } from "../../protocol/causes.ts";
import { failureWords, summaryOf } from "../../protocol/receipt.ts";
import type { CheckResult } from "../../protocol/verdict.ts";
import { reportingErrors } from "../notifications.ts";
import { following, type Result, type Results } from "../review/results.ts";
import { withoutIcons } from "../text.ts";
import { locate, locateExample, locateFinding } from "./evidence.ts";

type Verifier = (token: vscode.CancellationToken) => Promise<void>;

const workingTree = { id: "working-tree", label: "Working tree" };
const runId = "run";
/** A run's checks are the run's to start, so only the working tree's rows have a play button. */
const verifiable = new vscode.TestTag("verifiable");

/** Check results in the Testing view. Assay stays out of that view until it has a verdict to show. */
export class TestingView implements vscode.Disposable {
  readonly #verifier: Verifier;
  readonly #subscriptions: vscode.Disposable;
  readonly #checks = new WeakMap<vscode.TestItem, CheckResult>();
  #controller: vscode.TestController | undefined;

  constructor(results: Results, verifier: Verifier) {
    this.#verifier = verifier;
    this.#subscriptions = vscode.Disposable.from(
      following(
        results,
        () => results.workingTree,
        (result) =>
          result
            ? this.#publish(workingTree.id, workingTree.label, result)
            : this.#controller?.items.add(this.#emptyWorkingTree(this.#controller)),
      ),
      following(
        results,
        () => results.run,
        (result) =>
          result ? this.#publish(runId, result.run.name, result) : this.#controller?.items.delete(runId),
      ),
    );
  }

  checkOf(item: unknown): CheckResult | undefined {
    return this.#checks.get(item as vscode.TestItem);
  }

  dispose(): void {
    this.#subscriptions.dispose();
    this.#controller?.dispose();
  }

  #open(): vscode.TestController {
    if (this.#controller) return this.#controller;
    const controller = vscode.tests.createTestController("assay", "Assay");
    controller.items.add(this.#emptyWorkingTree(controller));
    // All checks run, whichever row's button was pressed.
    const verify = (_: vscode.TestRunRequest, token: vscode.CancellationToken) =>
      reportingErrors(() => this.#verifier(token));
    controller.createRunProfile("Verify", vscode.TestRunProfileKind.Run, verify, true, verifiable);
    this.#controller = controller;
    return controller;
  }

  #emptyWorkingTree(controller: vscode.TestController): vscode.TestItem {
    return Object.assign(controller.createTestItem(workingTree.id, workingTree.label), {
      tags: [verifiable],
    });
  }

  async #publish(id: string, label: string, result: Result): Promise<void> {
    const tree = await testTree(id, label, result);
    const controller = this.#open();
    const made = new Map<TestNode, vscode.TestItem>();
    const make = (node: TestNode, index: number): vscode.TestItem => {
      const item = controller.createTestItem(node.id, withoutIcons(node.label), node.location?.uri);
      item.range = node.location?.range;
      item.sortText = String(index).padStart(4, "0");
      item.tags = id === workingTree.id ? [verifiable] : [];
      item.children.replace(node.children.map(make));
      if (node.check) this.#checks.set(item, node.check);
      made.set(node, item);
      return item;
    };
    const root = make(tree, 0);
    controller.items.add(root);
    const run = controller.createTestRun(new vscode.TestRunRequest([root]), tree.label, false);
    // The view only dims an outdated result, which leaves a pass green.
    for (const [node, item] of made)
      report(run, result.isStale && node.state === "passed" ? { ...node, state: "skipped" } : node, item);
    run.end();
    if (result.isStale) controller.invalidateTestResults(root);
  }
}

function report(run: vscode.TestRun, node: TestNode, item: vscode.TestItem) {
  const { state, check, location } = node;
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
  location?: vscode.Location | null;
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

/** A verdict, its checks with the tests that each names, its open findings and its counter-examples. */
async function testTree(id: string, label: string, result: Result): Promise<TestNode> {
  const { verdict, isStale } = result;
  const { outcome, proven, checks } = verdict;
  const checksShowIt = outcome === "pass" || checks.some((check) => check.outcome === outcome);
  const said = outcome === "pass" ? `pass, ${proven ? "proven" : "not proven"}` : outcome;
  return {
    id,
    label: `${label}: ${isStale ? `stale (was ${said})` : said}`,
    state: checksShowIt ? null : states[outcome],
    message: summaryOf(verdict),
    children: [
      ...(await Promise.all(checks.map((check) => checkNode(check, result)))),
      ...(await findingNodes(result)),
      ...exampleNodes(result),
    ],
  };
}

function findingNodes({ project, verdict }: Result): Promise<TestNode[]> {
  return Promise.all(
    openCauses(verdict).map(async ({ id, sentences, findings: [first] }) => ({
      id: `finding:${id}`,
      label: `To review: ${sentences[0]}`,
      state: states.review,
      message: sentences.join(" "),
      location: first && (await locateFinding(project, verdict, first, "own")),
      children: [],
    })),
  );
}

function exampleNodes({ verdict }: Result): TestNode[] {
  return (verdict.challenge?.counterExamples ?? []).map((example, index) => ({
    id: `example:${index}:${example.test}`,
    label: `${example.upheld ? "Counter-example" : "Dismissed"}: ${example.test} ${counterWords[example.kind]}`,
    state: example.upheld ? "failed" : "skipped",
    message: example.failure,
    location: locateExample(verdict, example),
    children: [],
  }));
}

async function checkNode(check: CheckResult, { project, verdict }: Result): Promise<TestNode> {
  const failures = await Promise.all(
    check.failures.map(async (failure) => ({
      label: `${failure.test} ${failureWords[failure.change]}`,
      state: "failed" as const,
      message: failure.message || `It ${failureWords[failure.change]}.`,
      location: await locate(project, verdict, failure),
    })),
  );
  const proofs = verdict.witnesses
    .filter((witness) => witness.check === check.id)
    .map(({ test }) => ({
      label: `${test} failed before, passes now`,
      state: "passed" as const,
      message: "",
    }));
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
