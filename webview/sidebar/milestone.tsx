import type { StopCode } from "../../src/protocol/codes.ts";
import { finalVerdict, milestoneState, progressOf, type TaskView } from "../../src/protocol/milestone.ts";
import { dollars } from "../../src/protocol/numbers.ts";
import type { Question, RunView } from "../../src/protocol/run.ts";
import type { CheckedCommit } from "../../src/protocol/verdict.ts";
import type { ListedRun, MilestoneSnapshot } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Action, Icon, plural, Row, Words } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { milestoneOffers } from "./buttons.ts";
import { CheckRow } from "./evidence.tsx";
import { Header, nowOf, stateLooks } from "./header.tsx";
import { MessageBox } from "./message-box.tsx";
import { QuestionCard } from "./question.tsx";
import { Remedies } from "./remedies.tsx";
import { RunSections } from "./run-sections.tsx";
import { Runs } from "./runs.tsx";
import { Setback, Tasks, taskLook } from "./tasks.tsx";

/** Stops that the header and the questions already explain. */
const evidentStops: StopCode[] = ["escalated", "idle", "paused"];

export function Milestone({
  milestone,
  atWork,
  askingRuns,
  remedies,
  runs,
}: MilestoneSnapshot & { runs: ListedRun[] }) {
  const { name, tasks, reason, usage, branch, driven } = milestone;
  const beginning = milestone.plan ? "the Planner is writing the tasks" : "checking the tasks";
  return (
    <>
      <Header
        runId={null}
        name={name}
        hint={milestone.plan ?? name}
        look={stateLooks[milestoneState(milestone, atWork?.run)]}
        detail={driven && tasks.length === 0 ? beginning : progressOf(milestone)}
        now={atWork ? nowOf(atWork.run, atWork.activity) : {}}
        segments={tasks.filter(({ state }) => state !== "split").map((task) => taskLook(task).tone)}
        offers={milestoneOffers(milestone)}
      />
      {tasks.map((task) => (
        <TaskQuestion key={task.id} task={task} isOfRun={askingRuns.includes(task.id)} />
      ))}
      {reason && (driven || !evidentStops.includes(reason.code)) && (
        <section class="card stack" aria-label="Why it stopped">
          <p class="prose">
            <Words text={reason.message} />
          </p>
          {failingChecks(finalVerdict(milestone))}
          <Remedies runId={null} remedies={remedies} />
        </section>
      )}
      <Runs runs={runs} />
      {tasks.length > 0 && <Tasks tasks={tasks} />}
      {atWork && <AtWork {...atWork} tasks={tasks} />}
      <div class="totals quiet small">
        <p>
          In all: {plural(usage.tokens, "token")} · {plural(usage.requests, "request")}
          {usage.costUsd !== null && ` · ${dollars(usage.costUsd)}`}
        </p>
        <p>{branch}</p>
      </div>
      {atWork && !isOver(atWork.run) && <MessageBox run={atWork.run} />}
    </>
  );
}

/** An attempt that has ended can be read, but no longer told anything. */
function isOver({ status, reason }: RunView): boolean {
  return status === "complete" || reason?.code === "attempt_failed";
}

function failingChecks(verdict: CheckedCommit | null) {
  const failing = verdict?.checks.filter(({ outcome }) => outcome === "fail") ?? [];
  if (!verdict || failing.length === 0) return null;
  return (
    <ul>
      {failing.map((check) => (
        <CheckRow key={check.id} verdict={verdict} check={check} />
      ))}
    </ul>
  );
}

function TaskQuestion({ task, isOfRun }: { task: TaskView; isOfRun: boolean }) {
  const { id, question, runId, verdict, failedAttempts } = task;
  if (!question) return null;
  const last = failedAttempts.at(-1);
  // This question's own evidence is what a next attempt would be told.
  const observed =
    question.category === "attempts" && (failingChecks(verdict) ?? (last && <Setback {...last} />));
  return (
    <QuestionCard question={question} runId={runId} verdict={verdict} task={id} observed={observed}>
      {isOfRun ? null : <Escalation task={id} question={question} />}
    </QuestionCard>
  );
}

/** One task's run, under a button for each task that is at work beside it. */
function AtWork({
  task,
  run,
  activity,
  tasks,
}: NonNullable<MilestoneSnapshot["atWork"]> & { tasks: TaskView[] }) {
  const choices = tasks.filter(({ id, state }) => id === task || state === "running");
  return (
    <section aria-label="Task at work">
      <div class="card stack">
        {choices.length > 1 && (
          <p class="task-choices">
            {choices.map((each) => (
              <button
                key={each.id}
                type="button"
                aria-pressed={each.id === task}
                onClick={() => send({ type: "showTask", task: each.id })}
              >
                <Icon {...taskLook(each)} />
                {each.id}
              </button>
            ))}
          </p>
        )}
        <h2>
          Task <span class="task-id">{task}</span>
          <span class="quiet"> · {isOver(run) ? "its attempt is over" : (run.doing ?? run.state)}</span>
        </h2>
        <p class="links small">
          <Action onClick={() => send({ type: "command", command: "showChanges", runId: run.id })}>
            Show This Task's Changes
          </Action>
        </p>
      </div>
      <RunSections key={run.id} run={run} activity={activity} />
    </section>
  );
}

/** The dispatcher takes an approval, a rejection or a split. Its other choices are for the user to carry out. */
function Escalation({
  task,
  question: { id, category, choices, steps },
}: {
  task: string;
  question: Question;
}) {
  const answering = (type: "approve" | "reject") => () =>
    send({ type: "answer", runId: null, questionId: id, answer: { type } });
  const splits = steps?.findIndex((piece) => typeof piece !== "string" && piece.step === "split_task");
  const advice = choices.filter(
    (choice, index) => index !== splits && choice !== "approve" && choice !== "reject",
  );
  return (
    <>
      {advice.length > 0 && (
        <ul>
          {advice.map((step) => (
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
