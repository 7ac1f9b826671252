import type { Todo } from "../../protocol/run.ts";

export interface MergedTodos {
  todos: Todo[];
  /** The Executor's versions of the items that both sides changed. */
  overruled: Todo[];
}

/** Lays what the Owner changed since `seen` over the Executor's list. Where both changed an item, the Owner wins. */
export function mergeTodos(seen: Todo[], owners: Todo[], executors: Todo[]): MergedTodos {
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
