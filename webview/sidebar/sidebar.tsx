import type { RunView } from "../../src/protocol/run.ts";
import type { ActivityView, LaneSummary, SidebarSnapshot } from "../../src/protocol/webview.ts";
import { Words } from "../parts.tsx";
import { TakenDrafts } from "./drafts.ts";
import { RunHeader } from "./header.tsx";
import { Lanes } from "./lanes.tsx";
import { MessageBox } from "./message-box.tsx";
import { Milestone } from "./milestone.tsx";
import { QuestionCard } from "./question.tsx";
import { RunSections } from "./run-sections.tsx";
import { Invitation, Unavailable } from "./welcome.tsx";

export function Sidebar(snapshot: SidebarSnapshot) {
  return (
    <TakenDrafts.Provider value={snapshot.takenDrafts}>
      <Shown {...snapshot} />
    </TakenDrafts.Provider>
  );
}

function Shown({ shown, lanes }: SidebarSnapshot) {
  switch (shown.kind) {
    case "opening":
      return null;
    case "unavailable":
      return (
        <>
          <Unavailable {...shown} />
          <Lanes lanes={lanes} />
        </>
      );
    case "empty":
      return (
        <>
          <Invitation />
          <Lanes lanes={lanes} />
        </>
      );
    case "milestone":
      return <Milestone key={shown.milestone.id} {...shown} lanes={lanes} />;
    case "run":
      return <Run key={shown.run.id} {...shown} lanes={lanes} />;
  }
}

function Run({ run, activity, lanes }: { run: RunView; activity: ActivityView; lanes: LaneSummary[] }) {
  const notice = run.state === "waiting" ? run.doing : run.reason?.message;
  return (
    <>
      <RunHeader run={run} />
      {run.question && <QuestionCard question={run.question} runId={run.id} verdict={run.verdict} />}
      {!run.question && notice && (
        <p class="card prose">
          <Words text={notice} />
        </p>
      )}
      <Lanes lanes={lanes} folded />
      <RunSections run={run} activity={activity} />
      <MessageBox run={run} />
    </>
  );
}
