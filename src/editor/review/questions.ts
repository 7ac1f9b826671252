import { posix } from "node:path";
import * as vscode from "vscode";
import { counterWords } from "../../protocol/beyond-tests.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Question } from "../../protocol/run.ts";
import type { Answer } from "../../protocol/webview.ts";
import { answerQuestion } from "../commands/steer.ts";
import { locateExample, locateFinding } from "../views/evidence.ts";
import { commitFileUri, registerReadOnlyFiles } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";
import { filesToReview } from "./lines.ts";

const questionScheme = "assay-question";
const mostTabs = 10;

/** A document's address holds the question that it was opened for, so its buttons can answer no other. */
interface Asked {
  runId: string;
  questionId: string;
  /** Absent for the document that has the question's own evidence. */
  commit?: string;
}

function askedUri(path: string, asked: Asked): vscode.Uri {
  return vscode.Uri.from({
    scheme: questionScheme,
    path: `/${path}`,
    query: `${new URLSearchParams({ ...asked })}`,
  });
}

function askedIn(uri: unknown): Asked | null {
  if (!(uri instanceof vscode.Uri) || uri.scheme !== questionScheme) return null;
  const { runId, questionId, commit } = Object.fromEntries(new URLSearchParams(uri.query));
  return runId && questionId ? { runId, questionId, commit } : null;
}

function uriOf({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

/** Opens what a run asks about in the editor's own diff, and its counter-examples as tests. */
export class Questions implements vscode.Disposable {
  readonly #controller = vscode.comments.createCommentController("assay.remarks", "Assay");
  readonly #remarks = new Map<string, vscode.CommentThread>();
  readonly #workspace: Workspace;
  readonly #subscriptions: vscode.Disposable;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#subscriptions = vscode.Disposable.from(
      this.#controller,
      registerReadOnlyFiles(questionScheme, (uri) => this.#read(uri)),
      workspace.onDidChange(() => this.#closeAnswered()),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        const open = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map((tab) => `${uriOf(tab)}`));
        for (const key of closed.map((tab) => `${uriOf(tab)}`)) if (!open.includes(key)) this.#forget(key);
      }),
    );
  }

  async review(given: unknown): Promise<void> {
    const { project, run } = await this.#workspace.runFor(given);
    const { question, verdict } = run;
    if (!question)
      throw new AssayError("stale_question", "That question is no longer open.", "See the run's status.");
    if (question.category !== "approval")
      return void (await vscode.commands.executeCommand("assay.showStatus"));
    const asked = { runId: run.id, questionId: question.id };
    const isAboutFiles = verdict && run.reason?.code === "review";
    const files = isAboutFiles
      ? filesToReview(verdict, await project.changedFiles(verdict.base, verdict.commit))
      : [];
    if (!verdict || files.length === 0)
      return void (await vscode.window.showTextDocument(askedUri("Assay Question.txt", asked), {
        preview: false,
      }));
    const paths = files.map(({ path }) => path);
    // The first file is opened last, so that it is in front.
    for (const { path, change } of files.slice(0, mostTabs).reverse()) {
      const after = askedUri(path, { ...asked, commit: verdict.commit });
      const before =
        change === "added"
          ? askedUri(path, { ...asked, commit: verdict.base })
          : commitFileUri(verdict.base, path);
      const finding = verdict.findings.find(({ file, severity }) => file === path && severity === "review");
      const found =
        finding && change !== "deleted" && (await locateFinding(project, verdict, finding, "commit"));
      const range = found ? found.range : new vscode.Range(0, 0, 0, 0);
      const title = `${posix.basename(path)} (needs your review)`;
      await vscode.commands.executeCommand("vscode.diff", before, after, title, {
        preview: false,
        selection: range,
      });
      this.#remark(new vscode.Location(after, range), "Your approval is needed", remarksOn(question, paths));
    }
  }

  /** `given` is the document whose button was pressed. From the palette it is the one in front. */
  async answer(given: unknown, answer: Answer): Promise<void> {
    const { activeTab } = vscode.window.tabGroups.activeTabGroup;
    const asked = askedIn(given) ?? askedIn(activeTab && uriOf(activeTab));
    if (asked) await answerQuestion(this.#workspace, asked.runId, asked.questionId, answer);
  }

  async showCounterExample(given: unknown): Promise<void> {
    const { verdict } = (await this.#workspace.runFor(given)).run;
    const index = typeof given === "object" && given !== null && "index" in given ? Number(given.index) : 0;
    const example = verdict?.challenge?.counterExamples[index];
    const location = verdict && example && locateExample(verdict, example);
    if (!example || !location) {
      throw new AssayError(
        "no_location",
        "The run no longer has that test's source.",
        "See its evidence in the sidebar.",
      );
    }
    await vscode.window.showTextDocument(location.uri, { selection: location.range });
    const { test, kind, upheld, failure, why } = example;
    this.#remark(location, upheld ? "Counter-example" : "Dismissed counter-example", [
      ["Assay", `"${test}" ${counterWords[kind]}:\n\n${failure}`],
      ["The ruling", why],
    ]);
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  async #read(uri: vscode.Uri): Promise<Uint8Array | null> {
    const asked = askedIn(uri);
    if (!asked) return null;
    const { project, run } = await this.#workspace.runFor(asked);
    if (asked.commit) return (await project.readFile(asked.commit, uri.path.slice(1))) ?? new Uint8Array();
    if (run.question?.id !== asked.questionId) return Buffer.from("That question is no longer open.");
    const { message, evidence, unverified } = run.question;
    const claim = unverified ? [`${unverifiedLabel}:\n${unverified}`] : [];
    return Buffer.from([message, ...evidence, ...claim].join("\n\n"));
  }

  /** Also when the answer came from the sidebar or a terminal. */
  #closeAnswered(): void {
    for (const tab of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
      const asked = askedIn(uriOf(tab));
      if (!asked || !this.#workspace.project) continue;
      const run = this.#workspace.runs.find(({ id }) => id === asked.runId);
      // The tab may be closing already.
      if (run?.question?.id !== asked.questionId)
        vscode.window.tabGroups.close(tab, true).then(undefined, () => {});
    }
  }

  /** Words under a line, each part with its author. A string is shown as it is, never as Markdown. */
  #remark({ uri, range }: vscode.Location, label: string, parts: Remark[]): void {
    const comments = parts.flatMap(([name, body]) =>
      body ? { author: { name }, body, mode: vscode.CommentMode.Preview } : [],
    );
    this.#forget(`${uri}`);
    const thread = this.#controller.createCommentThread(uri, range, comments);
    Object.assign(thread, {
      label,
      canReply: false,
      collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
    });
    this.#remarks.set(`${uri}`, thread);
  }

  #forget(key: string): void {
    this.#remarks.get(key)?.dispose();
    this.#remarks.delete(key);
  }
}

type Remark = [author: string, text: string | null | undefined];

const unverifiedLabel = "The agent says, unverified";

function remarksOn({ message, unverified }: Question, paths: string[]): Remark[] {
  const where =
    paths.length > mostTabs ? `The first ${mostTabs} are open, and Show Changes has all` : "Each has a tab";
  const scope =
    paths.length > 1
      ? `\n\nYour answer covers ${paths.length} files. ${where}: ${paths.slice(0, mostTabs).join(", ")}.`
      : "";
  return [
    ["Assay", message + scope],
    [unverifiedLabel, unverified],
  ];
}
