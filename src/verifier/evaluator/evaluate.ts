import type { Contract } from "../../contract/contract.ts";
import type { Refusal } from "../../model/account.ts";
import { cancelled, type Failure, type Message, type Reply } from "../../model/model.ts";
import { deservesQuickRetry, waitCause } from "../../model/patience.ts";
import { exceeds } from "../../model/tokens.ts";
import { withRetries } from "../../platform/retry.ts";
import { clip, clipMiddle, oneLine } from "../../platform/text.ts";
import { noCounts } from "../../protocol/events.ts";
import type { CitedEvidence, Evaluation, EvaluationEntry } from "../../protocol/verdict.ts";
import { requirementOf } from "../challenger/counter-examples.ts";
import {
  type Answer,
  type AnswerEntry,
  answerIn,
  callJudge,
  type Inquiry,
  type Judge,
  RedactionFailure,
  redactInput,
  requestFor,
  screened,
  storeCall,
  withText,
} from "./call.ts";
import { criteriaToJudge, type EvaluationInput, examplesToJudge } from "./input.ts";
import { unavailable } from "./judge.ts";
import { buildPrompt, correction } from "./prompt.ts";

/** What may change from one call to the next. */
interface Attempt {
  scale: number;
  /** A malformed reply and its correction, once there has been one. */
  followUp: Message[];
}

const maxOutputTokens = 8000;
const minScale = 1 / 64;

/** A Failure comes back only when it was cancelled or a wait may mend it. Any other trouble is `unavailable`. */
export async function evaluate(
  input: EvaluationInput,
  judge: Judge,
): Promise<Evaluation | Refusal | Failure> {
  if (!judge.redact) return consult(input, judge);
  try {
    const redacted = await redactInput(input);
    const result = await consult(redacted.input, judge);
    return "kind" in result ? result : redacted.restore(result);
  } catch (error) {
    if (!(error instanceof RedactionFailure)) throw error;
    return unavailable(
      "redaction",
      `Redaction failed, so the evaluator was not asked. ${error.message} Make the change smaller, or start again without the setting redact.`,
    );
  }
}

async function consult(input: EvaluationInput, judge: Judge): Promise<Evaluation | Refusal | Failure> {
  const attempt: Attempt = { scale: await fittingScale(input, judge), followUp: [] };
  const { counts = noCounts() } = judge;
  const sendCounted = async () => {
    const sent = await send(input, attempt, judge);
    if (sent.kind !== "refusal") counts.requests += 1;
    return sent;
  };
  for (;;) {
    const outcome = await withRetries(sendCounted, deservesQuickRetry, judge.signal);
    if (outcome.kind === "refusal") return outcome;

    if (outcome.kind === "reply") {
      const { text } = outcome.message;
      const parsed = answerIn(outcome);
      if ("answer" in parsed) return audit(parsed.answer, input, buildPrompt(input, attempt.scale).evidence);
      if (attempt.followUp.length > 0) {
        return unavailable(
          "malformed",
          `The evaluator's reply was unusable twice: ${parsed.fault}. Try again, or choose another judge model.`,
        );
      }
      counts.corrections += 1;
      attempt.followUp = [
        {
          role: "assistant",
          text: clipMiddle(await screened(text.trim(), judge), 1000) || "(empty)",
          toolCalls: [],
        },
        { role: "user", text: correction(await screened(parsed.fault, judge), input) },
      ];
    } else if (judge.signal.aborted) {
      return cancelled;
    } else if (waitCause(outcome, true)) {
      return outcome;
    } else if (outcome.code === "cancelled") {
      // The caller did not abort, so the deadline did.
      counts.timeouts += 1;
      if (counts.timeouts > 1) {
        return unavailable(
          "timeout",
          `The evaluator twice gave no answer in ${judge.timeoutMs / 1000} s. Try again, or raise evaluationTimeoutMs.`,
        );
      }
    } else if (outcome.code === "context_overflow" && attempt.scale > minScale) {
      // The server's window is smaller than the model's name suggests.
      attempt.scale /= 4;
    } else {
      return unavailable(outcome.code, outcome.message);
    }
  }
}

/** The whole prompt passes through here, whether it is counted, sent or stored. */
function inquiryFor(input: EvaluationInput, { scale, followUp }: Attempt): Inquiry {
  const { system, text } = buildPrompt(input, scale);
  return { system, messages: [{ role: "user", text }, ...followUp], maxOutputTokens };
}

/** Leaves a quarter of the window for the reply, and some for a correction and for another tokenizer's count. */
async function fittingScale(input: EvaluationInput, judge: Judge): Promise<number> {
  const limitTokens = Math.floor(judge.model.contextWindow * 0.6);
  let scale = 1;
  while (
    scale > minScale &&
    (await exceeds(requestFor(judge, inquiryFor(input, { scale, followUp: [] })), limitTokens))
  ) {
    scale *= 0.7;
  }
  return scale;
}

/** Every call is stored, and none with the Executor's claim. */
async function send(
  input: EvaluationInput,
  attempt: Attempt,
  judge: Judge,
): Promise<Reply | Failure | Refusal> {
  const sent = await callJudge(judge, inquiryFor(input, attempt));
  if (sent.kind === "refusal") return sent;

  const stored = inquiryFor({ ...input, claim: input.claim && withheldClaim }, attempt);
  if (sent.kind === "failure") {
    storeCall(judge, input.purpose, stored, sent);
    return sent;
  }
  const text = withoutEcho(sent.message.text, input.claim);
  storeCall(judge, input.purpose, stored, withText(sent, await screened(text, judge)));
  return withText(sent, text);
}

const withheldClaim = "(closing message withheld)";

/** Shorter claims, such as "Done.", are ordinary words that any reply may hold. */
const minEchoChars = 16;

/** A reply that repeats the Executor's claim would carry it to the disk and the screen. */
function withoutEcho(reply: string, claim: string | null): string {
  const said = claim?.trim() ?? "";
  if (said.length < minEchoChars) return reply;
  return reply.replaceAll(said, withheldClaim).replaceAll(JSON.stringify(said).slice(1, -1), withheldClaim);
}

const noFailureMode =
  /^\P{L}*(none( (found|known|identified))?|n\/?a|no|nothing|null|unknown|tbd|not applicable|no (\w+ )?failure([ _]modes?)?|how it could be wrong)?\P{L}*$/iu;

const protocolTerms = [
  /failure[_ ]mode/i,
  /evidence[_ ](id|label|ref|array|field)/i,
  /\bE\d{1,2}\b/,
  /\b(cit(e[sd]?|ing|able|ations?)|uncited)\b/i,
  /(?<![.\w])json (reply|verdict|answer|format)|\b(reply|respond|answer)\w* (\w+ ){0,4}json\b/i,
  /\b(verdict|evaluator)\b/i,
  /\bprotocol\b/i,
  /\bchecks (array|field|list|entr)/i,
  /\b(update_objective|get_objective|run_checks|todo_write)\b/,
];

/** Holds the answer to the evidence that was really offered. A `met` that does not stand is `continue`. */
export function audit(answer: Answer, input: EvaluationInput, offered: CitedEvidence[]): Evaluation {
  const { contract, purpose } = input;
  const criteria = criteriaToJudge(contract);
  const isHuman = (id: string) =>
    contract.criteria.some((criterion) => criterion.id === id && criterion.human);
  const checks = answer.checks
    .map((entry) => auditEntry(entry, input, offered))
    .filter(({ criterion }) => !isHuman(criterion));
  const unanswered = criteria.filter(({ id }) => !checks.some(({ criterion }) => criterion === id));
  const challenges = rulingsIn(answer, input);
  const unmet = [
    ...challenges.filter(({ upheld }) => upheld).map(requirementOf),
    ...checks.filter(({ met }) => !met).map(({ requirement }) => requirement),
    ...(purpose === "completion" ? unanswered.map(({ text }) => brief(text)) : []),
  ];

  const overruled = answer.verdict === "met" && (purpose === "stall" || unmet.length > 0);
  const verdict = overruled ? "continue" : answer.verdict;
  const standIn = verdict === "met" ? "Every criterion is met." : (unmet[0] ?? brief(contract.objective));
  const reason = (overruled ? null : aboutTheTask(answer.reason, contract)) ?? standIn;
  const ruled = challenges.length > 0 && { challenges };
  return { verdict, reason, checks, ...ruled, unmet: [...new Set(unmet)], failure: null };
}

/** A counter-example stands unless it is dismissed with a reason, and nowhere upheld. */
function rulingsIn(answer: Answer, input: EvaluationInput): NonNullable<Evaluation["challenges"]> {
  return examplesToJudge(input).map(({ test, file }, index) => {
    const said =
      answer.challenges?.filter((each) => labelsIn(each.test, "T").includes(`T${index + 1}`)) ?? [];
    const upholding = said.find(({ upheld, why }) => upheld !== false || why === "");
    const upheld = said.length === 0 || upholding !== undefined;
    return { test, file, upheld, why: clip(oneLine((upholding ?? said[0])?.why ?? ""), 500) };
  });
}

function auditEntry(
  entry: AnswerEntry,
  { contract, todos }: EvaluationInput,
  offered: CitedEvidence[],
): EvaluationEntry {
  const criterion = labelsIn(entry.criterion, "C")[0] ?? clip(entry.criterion, 40);
  const cited = entry.evidence.flatMap((citation) => labelsIn(citation, "E"));
  const evidence = offered.filter(({ id }) => cited.includes(id));
  const todosAreKnown = entry.todos.every((named) =>
    todos.some(({ id, content }) => [id, content].includes(named)),
  );
  const criterionText = contract.criteria.find(({ id }) => id === criterion)?.text ?? contract.objective;
  const failureMode = brief(entry.failure_mode);
  return {
    criterion,
    requirement: aboutTheTask(entry.requirement, contract) ?? brief(criterionText),
    met: entry.met === true && !noFailureMode.test(failureMode) && evidence.length > 0 && todosAreKnown,
    failureMode,
    evidence,
  };
}

/** Models write `E1` as `[E1]`, `e1` or `E1, E2` too. */
function labelsIn(text: string, letter: "C" | "E" | "T"): string[] {
  return text.toUpperCase().match(new RegExp(`\\b${letter}\\d+\\b`, "g")) ?? [];
}

/** The text without asides such as `(E1)`. Null if it speaks of the protocol in words that the task never uses. */
function aboutTheTask(text: string, contract: Contract): string | null {
  const plain = brief(text)
    .replace(/ ?[[(](see )?[ET]\d{1,2}(, ?[ET]\d{1,2})*[\])]/g, "")
    .trim();
  const task = [contract.objective, ...contract.criteria.map((criterion) => criterion.text)].join("\n");
  return plain === "" || protocolTerms.some((term) => term.test(plain) && !term.test(task)) ? null : plain;
}

function brief(text: string): string {
  return clip(oneLine(text), 1000);
}
