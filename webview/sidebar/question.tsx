import type { ComponentChildren } from "preact";
import type { Question, QuestionCategory } from "../../src/protocol/run.ts";
import type { Rewrites, Verdict } from "../../src/protocol/verdict.ts";
import type { Answer } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Block, Fold, plural, Words } from "../parts.tsx";
import { Button } from "../toolkit.tsx";
import { OpenCounterExample } from "./evidence.tsx";

const titles: Record<QuestionCategory, string> = {
  approval: "Your approval is needed",
  decision: "Your decision is needed",
  contradiction: "The requirements conflict",
  attempts: "The attempts are used up",
  budget: "The budget is used up",
  environment: "The environment needs you",
};

const rewriteLimit = 2;

interface CardProps {
  question: Question;
  /** The run that it is about. Null for a task that has none. */
  runId: string | null;
  verdict: Verdict | null;
  task?: string;
  /** In place of the question's own evidence. */
  observed?: ComponentChildren;
  /** In place of the usual answers. */
  children?: ComponentChildren;
}

export function QuestionCard({ question, runId, verdict, task, observed, children }: CardProps) {
  return (
    <section class="card question stack" aria-label={task ? `Question of ${task}` : "Question"}>
      <h2>
        {titles[question.category]}
        {task && <span class="quiet"> · {task}</span>}
      </h2>
      <Message text={question.message} />
      {observed || <Observed question={question} runId={runId} verdict={verdict} />}
      {question.unverified && (
        <div>
          <p class="quiet small">The agent says, unverified</p>
          <p class="prose claim">{question.unverified}</p>
        </div>
      )}
      {children ?? <Answers question={question} runId={runId} />}
    </section>
  );
}

/** The points that end a message are a list, unless there is only one. */
function Message({ text }: { text: string }) {
  const [lead = "", ...points] = text.split("\n- ");
  return (
    <div class="prose">
      <p>
        <Words text={points.length > 1 ? lead : [lead, ...points].join("\n")} />
      </p>
      {points.length > 1 && (
        <ul class="points">
          {points.map((point, index) => (
            <li key={index}>
              <Words text={point} />
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

/** A diff is read in the editor's own, so only its first lines are here. */
function Observed({ question, runId, verdict }: Pick<CardProps, "question" | "runId" | "verdict">) {
  const diffStart = /^diff --git /m;
  if (runId !== null && question.evidence.some((item) => diffStart.test(item))) {
    const rest = question.evidence.flatMap((item) => item.split(diffStart, 1).join().trim() || []);
    return (
      <>
        {verdict?.rewrites && <RewrittenLines {...verdict.rewrites} />}
        {rest.length > 0 && (
          <Fold title="What Assay observed">
            <Block text={rest.join("\n")} />
          </Fold>
        )}
        <Button onClick={() => send({ type: "command", command: "reviewQuestion", runId })}>
          Review in the Diff
        </Button>
      </>
    );
  }
  if (question.evidence.length === 0) return null;
  return (
    <div class="observed">
      <p class="quiet small">Assay observed</p>
      {question.evidence.map((item) =>
        item.includes("\n") ? (
          <Block key={item} text={item} />
        ) : (
          <p key={item}>
            <Words text={item} />
          </p>
        ),
      )}
      {verdict?.challenge?.counterExamples.map(
        ({ test, file }, index) =>
          question.message.includes(test) && (
            <OpenCounterExample key={`${file} ${test}`} verdict={verdict} index={index} />
          ),
      )}
    </div>
  );
}

function RewrittenLines({ lines, count }: Rewrites) {
  const listed = lines.slice(0, rewriteLimit);
  return (
    <>
      {listed.map(({ file, line, before, after }, index) => (
        <div key={index} class="rewrite">
          <p class="quiet small">{`${file}:${line}`}</p>
          {before && <del>{before}</del>}
          {after && <ins>{after}</ins>}
        </div>
      ))}
      {count > listed.length && (
        <p class="quiet small">and {plural(count - listed.length, "more changed line")}</p>
      )}
    </>
  );
}

function Answers({ question, runId }: Pick<CardProps, "question" | "runId">) {
  const answering = (answer: Answer) => () =>
    send({ type: "answer", runId, questionId: question.id, answer });
  return question.category === "approval" ? (
    <div class="buttons">
      <Button primary onClick={answering({ type: "approve" })}>
        Approve
      </Button>
      <Button onClick={answering({ type: "reject" })}>Reject…</Button>
    </div>
  ) : (
    <div class="buttons choices">
      {question.choices.map((text) => (
        <Button key={text} primary onClick={answering({ type: "choice", text })}>
          {text}
        </Button>
      ))}
      <Button onClick={answering({ type: "other" })}>Write an Answer…</Button>
    </div>
  );
}
