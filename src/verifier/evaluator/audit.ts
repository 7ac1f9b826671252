import type { Contract } from "../../contract/contract.ts";
import { clip, oneLine } from "../../platform/text.ts";
import type { CitedEvidence, Evaluation, EvaluationEntry } from "../../protocol/evaluation.ts";
import type { Answer, AnswerEntry } from "./answer.ts";
import { criteriaToJudge, type EvaluationInput } from "./input.ts";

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
  /\b(update_objective|get_objective|todo_write)\b/,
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
  const unmet = [
    ...checks.filter(({ met }) => !met).map(({ requirement }) => requirement),
    ...(purpose === "completion" ? unanswered.map(({ text }) => brief(text)) : []),
  ];

  const overruled = answer.verdict === "met" && (purpose === "stall" || unmet.length > 0);
  const verdict = overruled ? "continue" : answer.verdict;
  const standIn = verdict === "met" ? "Every criterion is met." : (unmet[0] ?? brief(contract.objective));
  const reason = (overruled ? null : aboutTheTask(answer.reason, contract)) ?? standIn;
  return { verdict, reason, checks, unmet: [...new Set(unmet)], failure: null };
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
function labelsIn(text: string, letter: "C" | "E"): string[] {
  return text.toUpperCase().match(new RegExp(`\\b${letter}\\d+\\b`, "g")) ?? [];
}

/** The text without asides such as `(E1)`. Null if it speaks of the protocol in words that the task never uses. */
function aboutTheTask(text: string, contract: Contract): string | null {
  const plain = brief(text)
    .replace(/ ?[[(](see )?E\d{1,2}(, ?E\d{1,2})*[\])]/g, "")
    .trim();
  const task = [contract.objective, ...contract.criteria.map((criterion) => criterion.text)].join("\n");
  return plain === "" || protocolTerms.some((term) => term.test(plain) && !term.test(task)) ? null : plain;
}

function brief(text: string): string {
  return clip(oneLine(text), 1000);
}
