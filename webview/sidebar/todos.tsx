import { useLayoutEffect, useRef } from "preact/hooks";
import type { RunView, Todo } from "../../src/protocol/run.ts";
import { send } from "../host.ts";
import { Icon, IconButton, type Look, Section } from "../parts.tsx";
import { useDraft } from "./drafts.ts";

/** A ticked Todo is a claim, so it is never green. */
const looks: Record<Todo["status"], Look> = {
  pending: { icon: "circle", tone: "quiet", label: "Pending" },
  in_progress: { icon: "circle-filled", tone: "busy", label: "In progress" },
  completed: { icon: "check", tone: "quiet", label: "Claimed done" },
  blocked: { icon: "circle-slash", tone: "attention", label: "Blocked" },
};

export function Todos({ run }: { run: RunView }) {
  const { id: runId, todos } = run;
  const [kept, keep] = useDraft("todo", runId);
  // An edit would close the pending question, unanswered.
  const isEditable =
    run.reason?.code !== "attempt_failed" &&
    !run.past &&
    run.status !== "complete" &&
    (!run.question || run.reason?.code === "todos_blocked");
  const draft = isEditable ? kept : null;
  const edited = todos.find(({ id }) => id === draft?.seen?.id);
  const list = useFocusReturn(draft !== null);
  if (todos.length === 0 && !isEditable) return null;

  const change = (seen: Todo[], next: Todo[], draftId: string = crypto.randomUUID()) =>
    send({ type: "editTodos", runId, draftId, seen, todos: next });
  const save = () => {
    const content = draft?.text.trim();
    if (!draft || !content || content === draft.seen?.content) return keep(null);
    // Rewording keeps a status that the agent has set meanwhile.
    const seen = edited && edited.content === draft.seen?.content ? edited : draft.seen;
    const blank: Todo = { id: `owner-${draft.id.slice(0, 6)}`, content, status: "pending" };
    change(seen ? [seen] : [], [{ ...(seen ?? blank), content }], draft.id);
  };
  const field = draft && (
    <TodoField
      text={draft.text}
      onInput={(text) => keep({ ...draft, text })}
      onSave={save}
      onCancel={() => keep(null)}
    />
  );
  const claimed = todos.filter(({ status }) => status === "completed").length;
  return (
    <Section title="Todos" summary={todos.length > 0 && `${claimed} of ${todos.length} claimed done`}>
      <ul ref={list}>
        {todos.map((todo) => (
          <li key={todo.id} class="row todo">
            {isEditable ? (
              <Tick todo={todo} onChange={(status) => change([todo], [{ ...todo, status }])} />
            ) : (
              <Icon {...looks[todo.status]} />
            )}
            {todo === edited ? (
              field
            ) : (
              <div>
                <p>{todo.content}</p>
                {todo.note && <p class="quiet small">{todo.note}</p>}
              </div>
            )}
            {isEditable && todo !== edited && (
              <span class="row-actions">
                <IconButton
                  icon="edit"
                  label={`Edit: ${todo.content}`}
                  onClick={() => keep({ seen: todo, text: todo.content })}
                />
                <IconButton
                  icon="close"
                  label={`Remove: ${todo.content}`}
                  onClick={() => {
                    change([todo], []);
                    focusAdd(list.current);
                  }}
                />
              </span>
            )}
          </li>
        ))}
        {isEditable && (
          <li class="row">
            <Icon icon="add" tone="quiet" />
            {draft && !edited ? (
              field
            ) : (
              <button type="button" class="action add-todo" onClick={() => keep({ seen: null, text: "" })}>
                Add a Todo
              </button>
            )}
          </li>
        )}
      </ul>
    </Section>
  );
}

function Tick({
  todo: { content, status },
  onChange,
}: {
  todo: Todo;
  onChange(status: Todo["status"]): void;
}) {
  const { icon, tone, label } = looks[status];
  const isDone = status === "completed";
  const verb = isDone ? "Reopen" : "Mark done";
  return (
    <button
      type="button"
      class="tick"
      aria-label={`${label}. ${verb}: ${content}`}
      title={`${label}. ${verb}`}
      onClick={() => onChange(isDone ? "pending" : "completed")}
    >
      <Icon icon={icon} tone={tone} />
    </button>
  );
}

interface FieldProps {
  text: string;
  onInput(text: string): void;
  onSave(): void;
  onCancel(): void;
}

function TodoField({ text, onInput, onSave, onCancel }: FieldProps) {
  return (
    <input
      aria-label="Todo. Enter saves, Escape cancels."
      placeholder="Enter saves, Escape cancels"
      maxLength={500}
      ref={focusIfAskedFor}
      value={text}
      onInput={({ currentTarget }) => onInput(currentTarget.value)}
      onKeyDown={({ key, isComposing }) => {
        if (isComposing) return;
        if (key === "Enter") onSave();
        if (key === "Escape") onCancel();
      }}
    />
  );
}

/** A draft that comes back with the page must not take the focus from the editor. */
function focusIfAskedFor(field: HTMLInputElement | null): void {
  if (document.hasFocus()) queueMicrotask(() => field?.focus());
}

function focusAdd(list: HTMLElement | null): void {
  list?.querySelector<HTMLElement>(".add-todo")?.focus();
}

/** When the field closes, the keyboard stays in the list. */
function useFocusReturn(isEditing: boolean) {
  const list = useRef<HTMLUListElement>(null);
  const wasEditing = useRef(isEditing);
  useLayoutEffect(() => {
    const isAdrift = document.hasFocus() && document.activeElement === document.body;
    if (wasEditing.current && !isEditing && isAdrift) focusAdd(list.current);
    wasEditing.current = isEditing;
  }, [isEditing]);
  return list;
}
