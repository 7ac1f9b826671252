import { type RunView, replyNotice } from "../../src/protocol/run.ts";
import type { ActivityView } from "../../src/protocol/webview.ts";
import { Section, Words } from "../parts.tsx";
import { ActivityLog } from "./activity.tsx";
import { Criteria } from "./criteria.tsx";
import { Evidence } from "./evidence.tsx";
import { Todos } from "./todos.tsx";
import { Usage } from "./usage.tsx";
import { Verdicts } from "./verdicts.tsx";

/** What Assay knows comes before what the agent says, and what it has cost comes last. */
export function RunSections({ run, activity }: { run: RunView; activity: ActivityView }) {
  return (
    <>
      <Criteria run={run} />
      {run.verdict && <Evidence verdict={run.verdict} stale={run.verdictStale} />}
      {run.answer && (
        <Section title="Answer" summary="the agent's words">
          {run.answerTo !== null && <p class="prose quiet">{replyNotice}</p>}
          <p class="prose">
            <Words text={run.answer} />
          </p>
        </Section>
      )}
      <Todos run={run} />
      <ActivityLog activity={activity} />
      {run.history.length > 0 && <Verdicts history={run.history} />}
      <Usage run={run} />
    </>
  );
}
