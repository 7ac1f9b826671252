import { contractHash } from "../../../src/contract/contract.ts";
import type { Run } from "../../../src/objective/machine/state.ts";
import type { Fence } from "../../../src/objective/machine/transition.ts";

export const closingProse = "Everything works, trust me.";

export function hold(invariant: string, holds: unknown): void {
  if (!holds) throw new Error(`Broken: ${invariant}.`);
}

/** What a verdict or an evaluation is about. */
export const subjectOf = ({ id, revision, head, contract }: Run) =>
  [id, revision, head, contractHash(contract)].join();

/** What the referee has seen happen to one run. It takes none of this from the run's own state. */
export const newBooks = () => ({
  tokens: 0,
  requests: 0,
  /** The subjects that the checks passed and that the evaluator accepted. */
  passed: null as string | null,
  accepted: null as string | null,
  /** The Executor has been told of a finding in this revision, so its reply may be stored. */
  mayJustify: false,
  /** The operations in which the Challenger was paid, each with its revision. */
  rounds: [] as Fence[],
  /** `edited` and `overtaken`: the Owner has stepped in since it began. */
  flight: null as { fence: Fence; kind: string; edited: boolean; overtaken: boolean } | null,
  /** The Owner's words that no request has carried yet, and the prompts that the next one will carry. */
  unheard: [] as string[],
  conversation: "",
});
type Books = ReturnType<typeof newBooks>;

/** What must be true of every state that reaches the journal. `line` is its text there. */
export function checkState(books: Books, before: Run | null, run: Run, line: string): void {
  const { byRole, requests } = run.spending.usage;
  hold(
    "counted tokens are those billed",
    Object.values(byRole).reduce((sum, { input }) => sum + input, 0) === books.tokens,
  );
  hold("counted requests are those admitted", requests === books.requests);

  const waiting = [...run.conversation.queue, ...(run.operation?.undelivered ?? [])];
  const isKept = (words: string) =>
    books.conversation.includes(words) || waiting.some(({ text }) => text.includes(words));
  hold("no message of the Owner is lost", books.unheard.every(isKept));

  const excused = [run.conversation.justification, run.owner.question?.unverified].filter(
    (text) => text === closingProse,
  );
  const justifies = run.conversation.justification !== null && before.conversation.justification === null;
  hold("closing prose stays out of the journal", line.split(closingProse).length - 1 === excused.length);
  hold("only the reply to a finding is kept as a justification", !justifies || books.mayJustify);

  const stopped = run.status !== "active" && run.status !== "complete";
  hold("a run has a reason exactly when it has stopped", stopped === Boolean(run.reason?.message));
  hold("a question blocks the run", !run.owner.question || run.status === "blocked");
  if (run.status === "complete") checkCompletion(books, run);
}

function checkCompletion({ passed, accepted, unheard }: Books, run: Run): void {
  const subject = subjectOf(run);
  hold("complete means that this commit, contract and revision passed", passed === subject);
  hold("complete means that the evaluator accepted them", accepted === subject);
  hold("complete means that the Owner has been heard", unheard.length === 0);
  hold(
    "complete means that no counter-example stands",
    !run.evidence.verdict.challenge?.counterExamples.some(({ upheld }) => upheld),
  );
  hold("only a task is complete without a final answer", run.answer || run.policy.task);
  hold(
    "complete means that no Todo is open",
    run.todos.items.every(({ status }) => status === "completed"),
  );
}
