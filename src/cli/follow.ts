import type { Driving } from "../protocol/engine.ts";
import { activityLine } from "./activity-text.ts";
import type { Progress } from "./progress.ts";
import { todoLine, tokenText } from "./run-text.ts";

/** Shows what a run does as it happens. */
export function follow(progress: Progress): Driving {
  let shownTodos = new Set<string>();
  return {
    onActivity: (activity) => progress.print([activityLine(activity)]),
    onChange(view) {
      const todos = view.todos.map(todoLine);
      progress.print(todos.filter(({ text }) => !shownTodos.has(text)));
      shownTodos = new Set(todos.map(({ text }) => text));
      progress.show(`${view.doing ?? view.state} · ${tokenText(view)}`);
    },
  };
}
