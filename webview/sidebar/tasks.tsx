import type { FailedAttempt, TaskState, TaskView } from "../../src/protocol/milestone.ts";
import { dollars } from "../../src/protocol/numbers.ts";
import { send } from "../host.ts";
import { Action, FoldedRow, Icon, type Look, Row, Section, Words } from "../parts.tsx";
import { VerdictRows } from "./evidence.tsx";
import { compact } from "./usage.tsx";

const looks: Record<TaskState, Look> = {
  pending: { icon: "circle-large-outline", tone: "quiet", label: "Pending" },
  ready: { icon: "circle-large-outline", tone: "busy", label: "Ready" },
  running: { icon: "loading", tone: "busy", label: "Running" },
  paused: { icon: "debug-pause", tone: "quiet", label: "Paused" },
  blocked: { icon: "question", tone: "attention", label: "Blocked" },
  verified: { icon: "pass", tone: "quiet", label: "Verified, not proven" },
  stale: { icon: "history", tone: "attention", label: "Stale" },
  split: { icon: "type-hierarchy-sub", tone: "quiet", label: "Split" },
};
const proven: Look = { icon: "verified-filled", tone: "good", label: "Verified" };

export function taskLook({ state, verdict }: TaskView): Look {
  return state === "verified" && verdict?.proven ? proven : looks[state];
}

export function Tasks({ tasks }: { tasks: TaskView[] }) {
  return (
    <Section title="Tasks" summary="in dependency order">
      <ol>
        {tasks.map((task) => (
          <Task key={task.id} task={task} tasks={tasks} />
        ))}
      </ol>
    </Section>
  );
}

/** It opens on the tasks that it needs, its latest evidence, and what it has cost. */
function Task({ task, tasks }: { task: TaskView; tasks: TaskView[] }) {
  const { id, objective, state, attempts, dependsOn, parent, verdict, usage } = task;
  const { icon, tone, label } = taskLook(task);
  const facts = [
    label,
    attempts > 0 && `attempt ${attempts} of 2`,
    dependsOn.length > 0 && `after ${dependsOn.join(", ")}`,
    parent && `part of ${parent}`,
  ];
  const spent = [
    `${compact(usage.tokens)} tokens`,
    `peak context ${compact(usage.peakContext)}`,
    usage.costUsd !== null && dollars(usage.costUsd),
  ];
  const head = (
    <>
      <p>
        <span class="task-id">{id}</span> <Words text={objective} />
      </p>
      <p class="quiet small">
        {facts.filter(Boolean).flatMap((fact, index) => [
          index > 0 && " · ",
          <span key={fact} class="fact">
            {fact}
          </span>,
        ])}
      </p>
      {task.failedAttempts.map((failed) => (
        <Setback key={failed.attempt} {...failed} />
      ))}
    </>
  );
  return (
    <FoldedRow icon={<Icon icon={icon} tone={tone} />} head={head}>
      <ul>
        {tasks
          .filter((other) => dependsOn.includes(other.id))
          .map((other) => (
            <Row key={other.id} icon={<Icon {...taskLook(other)} />}>
              Needs <span class="task-id">{other.id}</span>
            </Row>
          ))}
      </ul>
      {verdict && <VerdictRows verdict={verdict} stale={state === "stale"} />}
      <p class="quiet small">{attempts > 0 ? spent.filter(Boolean).join(" · ") : "Not started."}</p>
      {task.runId && (
        <p class="small">
          <Action onClick={() => send({ type: "showTask", task: id })}>Show the Run of {id}</Action>
        </p>
      )}
    </FoldedRow>
  );
}

const namedFailures = 2;

export function Setback({ attempt, why, failures }: FailedAttempt) {
  const named = failures.slice(0, namedFailures).map(({ test }) => `“${test}”`);
  const others = failures.length > named.length ? " and more" : "";
  return (
    <p class="setback prose small">
      <strong>Attempt {attempt}:</strong> <Words text={why} />
      {named.length > 0 && ` Failing: ${named.join(", ")}${others}.`}
    </p>
  );
}
