import { Fragment } from "preact";
import type { ListedRun, SidebarSnapshot, Snapshot } from "../../src/protocol/webview.ts";
import { Words } from "../parts.tsx";
import { TakenDrafts } from "./drafts.ts";
import { RunHeader } from "./header.tsx";
import { MessageBox } from "./message-box.tsx";
import { Milestone } from "./milestone.tsx";
import { QuestionCard } from "./question.tsx";
import { Remedies } from "./remedies.tsx";
import { RunSections } from "./run-sections.tsx";
import { Runs } from "./runs.tsx";
import { Invitation, Unavailable } from "./welcome.tsx";

export function Sidebar(snapshot: SidebarSnapshot) {
  return (
    <TakenDrafts.Provider value={snapshot.takenDrafts}>
      <Shown {...snapshot} />
    </TakenDrafts.Provider>
  );
}

function Shown({ shown, runs }: SidebarSnapshot) {
  switch (shown.kind) {
    case "opening":
      return null;
    case "unavailable":
      return (
        <>
          <Unavailable {...shown} />
          <Runs runs={runs} />
        </>
      );
    case "empty":
      return (
        <>
          <Invitation />
          <Runs runs={runs} />
        </>
      );
    case "milestone":
      return <Milestone key={shown.milestone.id} {...shown} runs={runs} />;
    case "run":
      return <Run {...shown} runs={runs} />;
  }
}

type RunProps = Extract<Snapshot, { kind: "run" }> & { runs: ListedRun[] };

/** The list outlasts a change of run, and so keeps the focus. What is the run's own starts afresh. */
function Run({ run, activity, remedies, runs }: RunProps) {
  const notice = run.state === "waiting" ? run.doing : run.reason?.message;
  return (
    <>
      <RunHeader run={run} activity={activity} />
      {run.question && <QuestionCard question={run.question} runId={run.id} verdict={run.verdict} />}
      {!run.question && notice && (
        <div class="card stack">
          <p class="prose">
            <Words text={notice} />
          </p>
          <Remedies runId={run.id} remedies={remedies} />
        </div>
      )}
      <Runs runs={runs} />
      <Fragment key={run.id}>
        <RunSections run={run} activity={activity} />
        {!run.past && <MessageBox run={run} />}
      </Fragment>
    </>
  );
}
