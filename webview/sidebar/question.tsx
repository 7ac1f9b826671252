import type { ComponentChildren } from "preact";
import type { Question, QuestionCategory } from "../../src/protocol/run.ts";
import type { Answer } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Block, Words } from "../parts.tsx";
import { Button } from "../toolkit.tsx";

const titles: Record<QuestionCategory, string> = {
  approval: "Your approval is needed",
  decision: "Your decision is needed",
  contradiction: "The requirements conflict",
  attempts: "The attempts are used up",
  budget: "The budget is used up",
  environment: "The environment needs you",
};

interface CardProps {
  question: Question;
  task?: string;
  /** In place of the usual answers. */
  children?: ComponentChildren;
}

export function QuestionCard({ question, task, children }: CardProps) {
  const evidence = question.evidence.join("\n");
  return (
    <section class="card question stack" aria-label={task ? `Question of ${task}` : "Question"}>
      <h2>
        {titles[question.category]}
        {task && <span class="quiet"> · {task}</span>}
      </h2>
      <p class="prose">
        <Words text={question.message} />
      </p>
      {evidence && (
        <div class={/^@@ /m.test(evidence) ? "diffs" : undefined}>
          <p class="quiet small">Assay observed</p>
          <Block text={evidence} />
        </div>
      )}
      {question.unverified && (
        <div>
          <p class="quiet small">The Executor says, unverified</p>
          <p class="prose claim">{question.unverified}</p>
        </div>
      )}
      {children ?? <Answers question={question} />}
    </section>
  );
}

function Answers({ question }: { question: Question }) {
  const answering = (answer: Answer) => () => send({ type: "answer", questionId: question.id, answer });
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
