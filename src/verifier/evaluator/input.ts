import type { Contract, Criterion } from "../../contract/contract.ts";
import type { Todo } from "../../protocol/run.ts";
import type { Verdict } from "../../protocol/verdict.ts";

export interface ToolEvidence {
  name: string;
  summary: string;
  result: string;
  ok: boolean;
  /** Assay ran it after the last change to the files. */
  citable: boolean;
  /** An Evidence note keeps it. */
  pinned: boolean;
}

export interface EvaluationInput {
  /** `stall` asks only whether the objective is impossible. */
  purpose: "completion" | "stall";
  contract: Contract;
  /** The Owner's instructions for the evaluator, from the base. */
  profile?: string;
  verdict: Verdict | null;
  diff: string;
  todos: Todo[];
  lessons: string[];
  previouslyUnmet: string[];
  /** Oldest first. */
  tools: ToolEvidence[];
  /** The Executor's closing prose. It is sent, and never stored. */
  claim: string | null;
}

/** Human checks are the Owner's. */
export function criteriaToJudge({ criteria }: Contract): Criterion[] {
  return criteria.filter(({ human }) => !human);
}
