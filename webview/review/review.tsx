import type { ReviewSnapshot } from "../../src/protocol/webview.ts";
import { Section, Words } from "../parts.tsx";
import { Commands, Contract } from "./contract.tsx";
import { Decision } from "./decision.tsx";
import { Findings } from "./findings.tsx";
import { Markdown } from "./markdown.tsx";

export function Review({ document, review, failure, refusal, busy, hasPlannotator }: ReviewSnapshot) {
  if (!review) return failure ? <Alert text={failure} /> : <header class="quiet">Reading the plan…</header>;
  const doing = busy?.reviewId === review.id ? busy : null;
  return (
    <>
      <Decision document={document} review={review} busy={doing} hasPlannotator={hasPlannotator}>
        {refusal && <Alert text={refusal} />}
      </Decision>
      <Findings review={review} />
      {review.contract && <Contract contract={review.contract} />}
      {review.contract && (
        <Commands review={review} commands={review.contract.commands} isBusy={doing !== null} />
      )}
      <Section title="Plan">
        <Markdown text={review.text} />
      </Section>
    </>
  );
}

function Alert({ text }: { text: string }) {
  return (
    <p class="card refusal prose" role="alert">
      <Words text={text} />
    </p>
  );
}
