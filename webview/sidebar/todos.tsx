import type { Todo } from "../../src/protocol/run.ts";
import { Icon, type Look, Row, Section } from "../parts.tsx";

/** A ticked Todo is a claim, so it is never green. */
const looks: Record<Todo["status"], Look> = {
  pending: { icon: "circle", tone: "quiet", label: "Pending" },
  in_progress: { icon: "circle-filled", tone: "busy", label: "In progress" },
  completed: { icon: "check", tone: "quiet", label: "Claimed done" },
  blocked: { icon: "circle-slash", tone: "attention", label: "Blocked" },
};

export function Todos({ todos }: { todos: Todo[] }) {
  const claimed = todos.filter(({ status }) => status === "completed").length;
  return (
    <Section title="Todos" summary={`${claimed} of ${todos.length} claimed done`}>
      <ul>
        {todos.map(({ id, content, status, note }) => (
          <Row key={id} icon={<Icon {...looks[status]} />}>
            <p>{content}</p>
            {note && <p class="quiet small">{note}</p>}
          </Row>
        ))}
      </ul>
    </Section>
  );
}
