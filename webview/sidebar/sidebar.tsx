import type { Activity } from "../../src/protocol/activity.ts";
import type { RunView } from "../../src/protocol/run.ts";
import type { Snapshot } from "../../src/protocol/webview.ts";
import { Section, Words } from "../parts.tsx";
import { ActivityLog } from "./activity.tsx";
import { Criteria } from "./criteria.tsx";
import { RunHeader } from "./header.tsx";
import { Milestone } from "./milestone.tsx";
import { QuestionCard } from "./question.tsx";
import { Todos } from "./todos.tsx";
import { Usage } from "./usage.tsx";
import { Verdicts } from "./verdicts.tsx";
import { Invitation, Unavailable } from "./welcome.tsx";

export function Sidebar({ snapshot }: { snapshot: Snapshot }) {
  switch (snapshot.kind) {
    case "opening":
      return null;
    case "unavailable":
      return <Unavailable {...snapshot} />;
    case "empty":
      return <Invitation />;
    case "milestone":
      return <Milestone key={snapshot.milestone.id} {...snapshot} />;
    case "run":
      return <Run key={snapshot.run.id} run={snapshot.run} activity={snapshot.activity} />;
  }
}

function Run({ run, activity }: { run: RunView; activity: Activity[] }) {
  return (
    <>
      <RunHeader run={run} />
      {run.question && <QuestionCard question={run.question} />}
      {!run.question && run.reason && (
        <p class="card prose">
          <Words text={run.reason.message} />
        </p>
      )}
      <Criteria run={run} />
      {run.answer && (
        <Section title="Answer" summary="the Executor's words">
          <p class="prose">
            <Words text={run.answer} />
          </p>
        </Section>
      )}
      {run.todos.length > 0 && <Todos todos={run.todos} />}
      {run.history.length > 0 && <Verdicts history={run.history} />}
      {activity.length > 0 && <ActivityLog activity={activity} />}
      <Usage run={run} />
    </>
  );
}
