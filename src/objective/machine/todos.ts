import { clip, oneLine } from "../../platform/text.ts";
import type { Todo } from "../../protocol/run.ts";
import type { Lesson, Run } from "./state.ts";
import { ask, show, type Transition } from "./transition.ts";

const limits = { todos: 100, contentLength: 500, noteLength: 1000, lessons: 5, lessonLength: 300 };

/** Why a list cannot be taken, or null. */
export function todosProblem(todos: Todo[]): string | null {
  if (todos.length > limits.todos) return `A list holds at most ${limits.todos} Todos. Merge some.`;
  const repeated = todos.find(({ id }, index) => todos.findIndex((other) => other.id === id) < index);
  return repeated ? `Two Todos have the id ${repeated.id}. Give each its own.` : null;
}

/** The Todo gate: why the work cannot be a candidate yet, or null. */
export function objectionToCompletion({ todos, revision, options }: Run): string | null {
  if (todos.items.length === 0) {
    return options.requireTodos
      ? "There is no Todo list. Write one with todo_write and settle every item."
      : null;
  }
  if (todos.revision !== revision) {
    return "The Todo list was written for an earlier objective. Bring it up to date with todo_write.";
  }
  const open = todos.items.filter(({ status }) => status !== "completed");
  if (open.length === 0) return null;
  return `These Todos are still open: ${open.map(({ id, content }) => `${id} (${content})`).join("; ")}.`;
}

/** Blocks the run when every open Todo is blocked, and says whether it did. */
export function askIfStuck(transition: Transition): boolean {
  const { todos, revision } = transition.run;
  const open = todos.items.filter(({ status }) => status !== "completed");
  if (todos.revision !== revision || open.length === 0 || open.some(({ status }) => status !== "blocked"))
    return false;
  const items = open.map(({ content, note }) => `- ${content}${note ? `: ${note}` : ""}`);
  const message = ["All the work that remains is blocked. How should it go on?", ...items].join("\n");
  ask(transition, "todos_blocked", { category: "decision", message });
  return true;
}

export function onTodosWritten(transition: Transition, todos: Todo[], lastToolCall: number | null): void {
  const { run } = transition;
  if (run.operation?.revision !== run.revision) return;
  const before = run.todos.items;
  replaceTodos(run, todos, lastToolCall);
  if (run.todos.held) holdOwnerTodos(transition, mergeTodos(before, run.todos.held, run.todos.items));
  if (!run.operation.superseded) askIfStuck(transition);
}

/** The list after the Owner's edit of the items `seen`, by default all of them. */
export function editedTodos(run: Run, todos: Todo[], seen: Todo[] | undefined): MergedTodos {
  return seen ? mergeTodos(seen, todos, run.todos.held ?? run.todos.items) : { todos, overruled: [] };
}

export function takeOwnerTodos(transition: Transition, todos: Todo[], seen: Todo[] | undefined): void {
  holdOwnerTodos(transition, editedTodos(transition.run, todos, seen));
  if (!transition.run.operation) adoptOwnerTodos(transition);
}

function holdOwnerTodos(transition: Transition, { todos, overruled }: MergedTodos): void {
  transition.run.todos.held = todos;
  for (const { content, status, note } of overruled) {
    const theirs = `"${content}" (${status.replace("_", " ")}${note ? `; ${note}` : ""})`;
    const text = `You and the agent changed the same Todo. Your edit stands; its version was ${theirs}.`;
    show(transition, { kind: "warning", text });
  }
}

export function adoptOwnerTodos({ run }: Transition): void {
  if (run.todos.held) replaceTodos(run, run.todos.held, null);
  run.todos.held = null;
}

function replaceTodos(run: Run, written: Todo[], lastToolCall: number | null): void {
  const todos = written.map((todo) => bounded(todo, run.todos.items));
  const newlySettled = todos.filter(
    (todo) =>
      !run.todos.items.some(
        ({ id, status, note }) => id === todo.id && status === todo.status && note === todo.note,
      ),
  );
  for (const lesson of newlySettled.flatMap((todo) => lessonsOf(todo, lastToolCall))) {
    run.todos.lessons = [...run.todos.lessons.filter(({ text }) => text !== lesson.text), lesson].slice(
      -limits.lessons,
    );
  }
  run.todos.items = todos;
  run.todos.revision = run.revision;
}

/** An item that is written again without its note keeps it. */
function bounded({ id, content, status, note }: Todo, earlier: Todo[]): Todo {
  const kept = note?.trim() || earlier.find((todo) => todo.id === id && todo.status === status)?.note;
  return {
    id: clip(id, 64),
    content: clip(oneLine(content), limits.contentLength),
    status,
    ...(kept && { note: clip(kept, limits.noteLength) }),
  };
}

/** One lesson for each prefixed part of a settled Todo's note. */
function lessonsOf({ status, note }: Todo, lastToolCall: number | null): Lesson[] {
  if (!note || (status !== "completed" && status !== "blocked")) return [];
  return note.split(/(?=\b(?:decision|evidence|dead[- ]?end):)/i).flatMap((part) => {
    const [, prefix, rest = ""] = /^(?:(decision|evidence|dead[- ]?end):)?(.*)$/is.exec(part) ?? [];
    const kind = kindOf(prefix?.toLowerCase(), status);
    const text = clip(oneLine(rest), limits.lessonLength);
    return text ? [{ kind, text, toolCall: kind === "Evidence" ? lastToolCall : null }] : [];
  });
}

function kindOf(prefix: string | undefined, status: "completed" | "blocked"): Lesson["kind"] {
  if (prefix === "evidence") return "Evidence";
  return prefix === "decision" || (!prefix && status === "completed") ? "Decision" : "Dead-end";
}

/** For a reader who has the Todos and their notes already. */
export function lessonsBeyondTodos({ todos: { items, lessons } }: Run): string[] {
  const notes = items.map(({ note }) => oneLine(note ?? ""));
  const isNoted = ({ text }: Lesson) => notes.some((note) => note.includes(text.replace(/…$/, "")));
  return lessonLines(lessons.filter((lesson) => !isNoted(lesson)));
}

export function lessonLines(lessons: Lesson[]): string[] {
  return lessons.map(({ kind, text }) => `${kind}: ${text}`);
}

interface MergedTodos {
  todos: Todo[];
  /** The Executor's versions of the items that both sides changed. */
  overruled: Todo[];
}

/** Lays what the Owner changed since `seen` over the Executor's list. Where both changed an item, the Owner wins. */
function mergeTodos(seen: Todo[], owners: Todo[], executors: Todo[]): MergedTodos {
  const find = (list: Todo[], id: string) => list.find((todo) => todo.id === id);
  const isEdited = ({ id }: Todo) => !isSame(find(seen, id), find(owners, id));
  const kept = executors.flatMap((todo) => (isEdited(todo) ? (find(owners, todo.id) ?? []) : todo));
  const added = owners.filter((todo) => isEdited(todo) && !find(executors, todo.id));
  const overruled = executors.filter(
    (todo) => isEdited(todo) && !isSame(todo, find(seen, todo.id)) && !isSame(todo, find(owners, todo.id)),
  );
  return { todos: [...kept, ...added], overruled };
}

function isSame(a: Todo | undefined, b: Todo | undefined): boolean {
  return a?.content === b?.content && a?.status === b?.status && a?.note === b?.note;
}
