import { milestoneState, progressOf, type TaskState, type TaskView } from "../../src/protocol/milestone.ts";
import type { Question } from "../../src/protocol/run.ts";
import type { MilestoneSnapshot } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Icon, type Look, plural, Row, Section, Words } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { ActivityLog } from "./activity.tsx";
import { milestoneButtons } from "./buttons.ts";
import { Criteria } from "./criteria.tsx";
import { Header, stateLooks } from "./header.tsx";
import { QuestionCard } from "./question.tsx";
import { Todos } from "./todos.tsx";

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

/** Stops that the header and the questions already explain. */
const evidentStops = ["escalated", "idle", "paused"];

export function Milestone({ milestone, atWork, askingRuns }: MilestoneSnapshot) {
  const { name, tasks, reason, usage, branch, driven } = milestone;
  const isSplitting = driven && tasks.length === 0;
  return (
    <>
      <Header
        name={name}
        hint={milestone.plan ?? name}
        look={stateLooks[milestoneState(milestone, atWork?.run)]}
        detail={isSplitting ? "the Planner is writing the tasks" : progressOf(milestone)}
        buttons={milestoneButtons(milestone)}
      />
      {tasks.map(
        ({ id, question }) =>
          question && (
            <QuestionCard key={id} question={question} task={id}>
              {askingRuns.includes(id) ? null : <Escalation task={id} question={question} />}
            </QuestionCard>
          ),
      )}
      {reason && !evidentStops.includes(reason.code) && (
        <p class="card prose">
          <Words text={reason.message} />
        </p>
      )}
      {tasks.length > 0 && (
        <Section title="Tasks" summary="in dependency order">
          <ol>
            {tasks.map((task) => (
              <Task key={task.id} {...task} />
            ))}
          </ol>
        </Section>
      )}
      {atWork && <AtWork key={atWork.run.id} {...atWork} />}
      <footer class="quiet small">
        <p>
          {plural(usage.tokens, "token")} · {plural(usage.requests, "request")}
        </p>
        <p>{branch}</p>
      </footer>
    </>
  );
}

function Task({ id, objective, state, attempts, dependsOn, parent, verdict }: TaskView) {
  const { icon, tone, label } = state === "verified" && verdict?.proven ? proven : looks[state];
  const facts = [
    label,
    attempts > 0 && `attempt ${attempts} of 2`,
    dependsOn.length > 0 && `after ${dependsOn.join(", ")}`,
    parent && `part of ${parent}`,
  ];
  return (
    <Row icon={<Icon icon={icon} tone={tone} />}>
      <p class="task-id">{id}</p>
      <p>
        <Words text={objective} />
      </p>
      <p class="quiet small">{facts.filter(Boolean).join(" · ")}</p>
    </Row>
  );
}

function AtWork({ task, run, activity }: NonNullable<MilestoneSnapshot["atWork"]>) {
  return (
    <section aria-label="Task at work">
      <h2 class="card">
        <span class="task-id">{task}</span>
        <span class="quiet"> · {run.doing ?? run.state}</span>
      </h2>
      <Criteria run={run} />
      {run.todos.length > 0 && <Todos todos={run.todos} />}
      {activity.length > 0 && <ActivityLog activity={activity} />}
    </section>
  );
}

/** The dispatcher takes an approval, a rejection or a split. Its other choices are for the Owner to carry out. */
function Escalation({ task, question: { id, category, choices } }: { task: string; question: Question }) {
  const answering = (type: "approve" | "reject") => () =>
    send({ type: "answer", questionId: id, answer: { type } });
  const steps = choices.filter((choice) => choice !== "approve" && choice !== "reject");
  return (
    <>
      {steps.length > 0 && (
        <ul>
          {steps.map((step) => (
            <Row key={step} icon={<Icon icon="arrow-right" tone="quiet" />}>
              {step}
            </Row>
          ))}
        </ul>
      )}
      <div class="buttons">
        {choices.includes("approve") && (
          <Button primary onClick={answering("approve")}>
            Approve
          </Button>
        )}
        {choices.includes("reject") && <Button onClick={answering("reject")}>Reject…</Button>}
        {(category === "attempts" || category === "budget") && (
          <Button primary onClick={() => send({ type: "splitTask", task })}>
            Split the Task
          </Button>
        )}
      </div>
    </>
  );
}
