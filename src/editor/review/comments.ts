import * as vscode from "vscode";
import { messageFrom } from "../../protocol/comments.ts";
import { AssayError } from "../../protocol/errors.ts";
import { sayTo } from "../commands/steer.ts";
import { about, notify } from "../notifications.ts";
import { commandButtons } from "../remedies.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { type RunDiffs, runFileUri, runScheme } from "./diffs.ts";
import { type Note, quoteOf, withText } from "./notes.ts";

const notesKey = "comments";

/** Comments on the lines of runs. Each is stored from when it is added until the run's journal has it. */
export class Comments implements vscode.Disposable {
  readonly #controller = vscode.comments.createCommentController("assay.comments", "Assay");
  readonly #workspace: Workspace;
  readonly #diffs: RunDiffs;
  readonly #notes = new Map<vscode.CommentThread, Note>();
  readonly #sending = new Set<Note>();
  readonly #subscriptions: vscode.Disposable;

  constructor(workspace: Workspace, diffs: RunDiffs) {
    this.#workspace = workspace;
    this.#diffs = diffs;
    this.#controller.options = {
      prompt: "Add to this comment",
      placeHolder: "What should the agent change here?",
    };
    this.#controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        uri.scheme === runScheme ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    this.#subscriptions = vscode.Disposable.from(
      this.#controller,
      diffs.onDidChange(() => this.#offerSending()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.#offerSending()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.#offerSending()),
    );
    for (const note of workspace.context.workspaceState.get<Note[]>(notesKey, [])) {
      const range = new vscode.Range(note.line - 1, 0, note.lastLine - 1, 0);
      this.#draw(this.#controller.createCommentThread(runFileUri(note.runId, note.path), range, []), note);
    }
    this.#offerSending();
  }

  async add(given: unknown): Promise<void> {
    if (!isReply(given) || !given.text.trim()) return;
    const { thread, text } = given;
    const note = this.#notes.get(thread) ?? emptyNote(thread);
    this.#draw(thread, withText(note, text.trim()));
    await this.#store();
  }

  edit(given: unknown): void {
    const found = this.#find(given);
    if (!found) return;
    found.comment.mode = vscode.CommentMode.Editing;
    this.#draw(found.thread, found.note);
  }

  /** The editor has put what was typed into the comment's body. */
  async endEdit(given: unknown, how: "save" | "cancel"): Promise<void> {
    const found = this.#find(given);
    if (!found) return;
    const { thread, note, comment, index } = found;
    const typed = how === "save" && typeof comment.body === "string" && comment.body.trim();
    comment.mode = vscode.CommentMode.Preview;
    this.#draw(thread, typed ? { ...note, texts: note.texts.with(index, typed) } : note);
    await this.#store();
  }

  async delete(given: unknown): Promise<void> {
    this.#remove(([thread]) => thread === given);
    await this.#store();
  }

  /** Sends all comments on one run, with the one that is being written. */
  async send(given: unknown): Promise<void> {
    await this.add(given);
    const thread = isReply(given) ? given.thread : [...this.#notes.keys()].find((each) => each === given);
    const runId = thread?.uri.query ?? (await this.#chooseRun());
    if (runId === undefined) return;
    const { run } = await this.#workspace.runFor({ runId });
    if (run.past) {
      throw new AssayError(
        "past_run",
        `"${run.name}" has left its lane, so its agent cannot be told.`,
        "Your comments are kept. Apply the change, and start an objective with them.",
      );
    }
    const notes = [...this.#notes.values()].filter(
      (note) => note.runId === runId && !this.#sending.has(note),
    );
    if (notes.length === 0) return;
    if (
      [...this.#notes].some(([thread, note]) => notes.includes(note) && thread.comments.some(isBeingEdited))
    )
      throw new AssayError("unsaved", "You are editing a comment.", "Save or cancel that, then send again.");
    const onTaken = () => {
      this.#remove(([, note]) => notes.includes(note));
      void this.#store();
      if (run.status === "active" || run.status === "complete" || run.question) return;
      const buttons = about(runId, commandButtons.resume);
      notify("Information", `The agent reads your comments when "${run.name}" goes on.`, ...buttons);
    };
    for (const note of notes) this.#sending.add(note);
    try {
      await sayTo(this.#workspace, run, messageFrom(notes), onTaken);
    } finally {
      for (const note of notes) this.#sending.delete(note);
    }
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  get #runIds(): string[] {
    return [...new Set([...this.#notes.values()].map(({ runId }) => runId))];
  }

  async #chooseRun(): Promise<string | undefined> {
    const ids = this.#runIds;
    if (ids.length < 2) return ids[0];
    const inFront = ids.find((id) => id === this.#diffs.activeRunId);
    if (inFront) return inFront;
    const nameOf = (id: string) =>
      this.#workspace.runs.find((run) => run.id === id)?.name ?? "An earlier run";
    const items = ids.map((id) => ({ label: withoutIcons(nameOf(id)), description: id }));
    const options = { title: "Send Comments", placeHolder: "Which run's comments?" };
    return (await vscode.window.showQuickPick(items, options))?.description;
  }

  #find(given: unknown) {
    for (const [thread, note] of this.#notes)
      for (const [index, comment] of thread.comments.entries())
        if (comment === given) return { thread, note, comment, index };
    return null;
  }

  #draw(thread: vscode.CommentThread, note: Note): void {
    this.#notes.set(thread, note);
    thread.label = "Not sent yet";
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    // The editor knows a comment by its object, and keeps its edit in progress. A string is never read as Markdown.
    const blank = { author: { name: "You" }, mode: vscode.CommentMode.Preview };
    thread.comments = note.texts.map((body, index) =>
      Object.assign(thread.comments[index] ?? { ...blank }, { body }),
    );
  }

  #remove(isMeant: (entry: [vscode.CommentThread, Note]) => boolean): void {
    for (const [thread] of [...this.#notes].filter(isMeant)) {
      this.#notes.delete(thread);
      thread.dispose();
    }
  }

  async #store(): Promise<void> {
    this.#offerSending();
    await this.#workspace.context.workspaceState.update(notesKey, [...this.#notes.values()]);
  }

  #offered = "";

  #offerSending(): void {
    const ids = this.#runIds;
    const isInFront = ids.some((id) => id === this.#diffs.activeRunId);
    const offered = isInFront ? "here" : ids.length > 0 ? "elsewhere" : "";
    if (offered !== this.#offered)
      void vscode.commands.executeCommand("setContext", "assay.comments", offered);
    this.#offered = offered;
  }
}

const isBeingEdited = ({ mode }: vscode.Comment) => mode === vscode.CommentMode.Editing;

function isReply(given: unknown): given is vscode.CommentReply {
  return typeof given === "object" && given !== null && "thread" in given && "text" in given;
}

function emptyNote({ uri, range = new vscode.Range(0, 0, 0, 0) }: vscode.CommentThread): Note {
  const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
  const lines = document?.getText(new vscode.Range(range.start.line, 0, range.end.line + 1, 0)) ?? "";
  return {
    runId: uri.query,
    path: uri.path.slice(1),
    line: range.start.line + 1,
    lastLine: range.end.line + 1,
    quote: quoteOf(lines),
    texts: [],
  };
}
