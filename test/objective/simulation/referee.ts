import { isDeepStrictEqual } from "node:util";
import type { Run } from "../../../src/objective/machine/state.ts";
import type { Fence, Input, Result } from "../../../src/objective/machine/transition.ts";
import type { Letter } from "../../../src/objective/store/lane-store.ts";
import { checkState, hold, newBooks, subjectOf } from "./invariants.ts";

/** What a result decides when it counts. */
const decided = ({
  status,
  reason,
  phase,
  owner,
  evidence: { verdict, evaluation },
  answer,
  guards,
  retry,
}: Run) => [status, reason, phase, owner.question, verdict, evaluation, answer, guards, retry];

/** Watches the disk, the provider and the Owner, and throws as soon as an invariant is broken. */
export class Referee {
  /** The last state that reached the disk whole. */
  stored: Run | null = null;
  /** Every input that was stored, and every fault, in order. */
  readonly trace: (Input | { type: string })[] = [];
  /** The situations that came up, which show that the simulation reaches what it claims to. */
  readonly seen = new Set<string>();
  #books = newBooks();
  #input: Input;
  #inputIsStored = false;
  /** Billed by the provider a moment ago, and due in the next write. */
  #bill = 0;
  readonly #letters = new Map<string, Letter & { carriedOut: boolean }>();

  onFault(fault: string): void {
    this.trace.push({ type: fault });
    this.seen.add(fault);
  }

  onInput(input: Input): void {
    this.#input = input;
    this.#inputIsStored = false;
    if ("fence" in input && input.fence !== this.#books.flight?.fence) this.seen.add("duplicate result");
  }

  onEffect(): void {
    hold("state is on disk before its effect", this.#inputIsStored);
  }

  onPerform(fence: Fence): void {
    this.onEffect();
    this.#books.flight = { fence, kind: this.stored.operation.kind, edited: false, overtaken: false };
    this.seen.add(this.stored.operation.kind);
  }

  onPosted(letter: Letter): void {
    this.#letters.set(letter.id, { ...letter, carriedOut: false });
  }

  onRemoved(id: string): void {
    const { runId, carriedOut } = this.#letters.get(id);
    hold(
      "a command leaves the inbox only once it is in the journal",
      carriedOut || runId !== this.stored?.id,
    );
    this.#letters.delete(id);
  }

  onPrompt(prompt: string | null): void {
    this.#books.conversation += prompt ?? "";
  }

  onRequest(mostTokens: number): void {
    const books = this.#books;
    const { status, options } = this.stored;
    const { usage } = this.stored.spending;
    hold("no request starts unless the run is active", status === "active");
    hold(
      "no request starts once the Owner has stepped in",
      !books.flight.overtaken && this.#letters.size === 0,
    );
    hold("a request is on disk before it is sent", this.#inputIsStored && usage.requests === books.requests);
    if (books.flight.kind !== "answer") {
      hold("no request can pass the token budget", books.tokens + mostTokens <= (options.tokens ?? Infinity));
      hold("no request passes the request limit", books.requests <= (options.requests ?? Infinity));
    }
    if (books.flight.kind === "challenge") {
      const { fence } = books.flight;
      books.rounds = [...books.rounds.filter(({ revision }) => revision === fence.revision), fence];
      hold("the Challenger is paid at most twice in a revision", books.rounds.length <= 2);
    }
    if (books.flight.kind !== "work") return;
    hold(
      "the Owner's words reach the Executor next",
      books.unheard.every((words) => books.conversation.includes(words)),
    );
    books.unheard = [];
  }

  onBilled(tokens: number): void {
    this.#bill = tokens;
  }

  /** A bill that the disk would not take cannot be counted. */
  onWriteLost(): void {
    this.#bill = 0;
    this.onFault("lost write");
  }

  onReplayed(run: Run | null): void {
    hold("replay gives the last whole state", isDeepStrictEqual(run, this.stored));
  }

  onPolled(working: boolean, now: number): void {
    hold("every bill is charged", this.#bill === 0);
    if (this.stored?.status !== "active") return;
    hold("an active run works, or waits for a named time", working || this.stored.retry?.at > now);
    if (!working) this.seen.add("timed wait");
  }

  onStored(run: Run | null, line: string): void {
    const before = this.stored;
    this.stored = run;
    if (!run) {
      hold("a run is cleared only after its work has settled", before.ending && !before.operation);
      this.seen.add("cleared");
      this.#books = newBooks();
      return;
    }
    this.#inputIsStored = true;
    this.trace.push(this.#input);
    this.seen.add(run.status);
    if (run.reason) this.seen.add(run.status === "blocked" ? `asked: ${run.reason.code}` : run.reason.code);
    this.#follow(this.#input, before, run);
    if (before?.reopened.followUp && run.status === "complete") this.seen.add("reply");
    if (this.#input.type !== "rewound" && before?.reopened.followUp && run.head !== before.head) {
      this.seen.add("follow-up criterion");
      const { since } = run.contract.criteria.at(-1);
      hold("a follow-up is a criterion once a file changes", since === before.head && !run.reopened.followUp);
      this.#books.mayJustify = false;
    }
    this.#books.tokens += this.#bill;
    this.#bill = 0;
    checkState(this.#books, before, run, line);
  }

  #follow(input: Input, before: Run, run: Run): void {
    const books = this.#books;
    if ("fence" in input)
      hold("a result of an ended operation changes nothing", input.fence === books.flight?.fence);
    switch (input.type) {
      case "command":
        this.#onCommand(input, before, run);
        break;
      case "request_sent":
        books.requests += 1;
        break;
      case "todos_written":
        hold(
          "Todos for an old revision are refused",
          !books.flight.edited || isDeepStrictEqual(before.todos.items, run.todos.items),
        );
        break;
      case "settled":
        this.#onSettled(input.result, before, run);
        books.flight = null;
        break;
      case "recovered":
        books.flight = null;
        break;
      case "rewound": {
        const mayJustify =
          input.moment.conversation.justifying || input.moment.conversation.justification !== null;
        this.#books = { ...newBooks(), tokens: books.tokens, requests: books.requests, mayJustify };
        if (input.moment.reopened.followUp) this.#books.passed = this.#books.accepted = subjectOf(run);
        break;
      }
    }
  }

  #onCommand({ id, command }, before: Run, run: Run): void {
    const books = this.#books;
    const letter = this.#letters.get(id);
    const repeated = letter.carriedOut;
    letter.carriedOut = true;
    if (repeated || run.owner.acknowledgements.at(-1).rebuff) {
      const essence = (state: Run) => ({
        ...state,
        owner: { ...state.owner, acknowledgements: null },
        spending: { ...state.spending, activeMs: null, checkingMs: null, setupMs: null },
        updatedAt: null,
      });
      hold("a repeated or refused command changes nothing", isDeepStrictEqual(essence(before), essence(run)));
      return;
    }
    if (command.type === "pause" || command.type === "stop")
      hold("a pause is stored at once", run.status !== "active");
    const rejectsWork = command.type === "reject" && before.reason.code !== "requests";
    if (!rejectsWork && !["edit", "say", "todos"].includes(command.type)) return;

    const edited = command.type === "edit";
    hold("only a new contract makes a new revision", run.revision === before.revision + Number(edited));
    const verdictStands = !edited && (before.status === "complete" || before.reopened.followUp !== null);
    if (!verdictStands) books.passed = books.accepted = null;
    books.mayJustify &&= !edited;
    if (command.text ?? command.why) books.unheard.push(command.text ?? command.why);
    if (!books.flight || books.flight.kind === "prepare") return;
    books.flight.overtaken = true;
    books.flight.edited ||= edited;
  }

  #onSettled(result: Result, before: Run, run: Run): void {
    const books = this.#books;
    if (books.flight.overtaken) {
      this.seen.add(`late ${result.kind}`);
      hold("a late result decides nothing", isDeepStrictEqual(decided(before), decided(run)));
    } else if (result.kind === "verdict") {
      books.passed = result.verdict.outcome === "pass" ? subjectOf(before) : null;
      books.mayJustify ||= result.verdict.outcome === "review";
    } else if (result.kind === "evaluation") {
      books.accepted =
        books.flight.kind === "evaluate" && result.answer.verdict === "met" ? subjectOf(before) : null;
    }
  }
}
