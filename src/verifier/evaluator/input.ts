import type { Contract, Criterion } from "../../contract/contract.ts";
import { changedFiles, listFiles, patch } from "../../platform/commits.ts";
import { tryGit } from "../../platform/git.ts";
import { mask } from "../../platform/masking.ts";
import type { Repository } from "../../platform/repository.ts";
import type { OwnerWords, Todo } from "../../protocol/run.ts";
import type { CounterExample, Verdict, Witness } from "../../protocol/verdict.ts";
import { unjudged } from "../challenger/counter-examples.ts";
import type { Range } from "../change/blobs.ts";
import { isTestPath, languageOf } from "../change/paths.ts";
import { reachedFrom } from "../change/reach.ts";

export interface ToolEvidence {
  name: string;
  summary: string;
  result: string;
  ok: boolean;
  ranByAssay: boolean;
  /** It began before the last change to the files. */
  stale: boolean;
  /** Its worktree holds only some of the project's files. */
  sparse: boolean;
  /** An Evidence note keeps it. */
  pinned: boolean;
}

export interface EvaluationInput {
  /** `stall` asks only whether the objective is impossible. */
  purpose: "completion" | "stall";
  contract: Contract;
  /** Set when nobody gave an objective: the messages of the change's commits, or "". */
  intent?: string;
  /** The Owner's instructions for the evaluator, from the base. */
  profile?: string;
  /** Only a run has them. */
  ownerWords?: OwnerWords;
  verdict: Verdict | null;
  diff: string;
  /** The changed files that the witnesses reach, nearest first. */
  reached: string[];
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

/** They are labelled in this order. */
export function examplesToJudge({ purpose, verdict }: EvaluationInput): CounterExample[] {
  return purpose === "completion" ? unjudged(verdict?.challenge) : [];
}

/** A patch that shows each changed file whole, else each changed function, where that adds few enough characters. */
export async function patchInContext(
  repository: Repository,
  { base, commit }: Range,
  { paths = [], maxAddedChars }: { paths?: string[]; maxAddedChars: number },
): Promise<string> {
  const withFlags = (...flags: string[]) => patch(repository, base, commit, paths, flags);
  const [plain, ...wider] = await Promise.all([
    withFlags(),
    withFlags("--unified=200"),
    withFlags("--function-context"),
  ]);
  return mask(wider.find(({ length }) => length - plain.length <= maxAddedChars) ?? plain);
}

/** The diff, and which of its files matter most should it not fit. */
export async function changeToJudge(
  repository: Repository,
  { base, commit }: Range,
  verdict: Verdict | null,
): Promise<Pick<EvaluationInput, "diff" | "reached">> {
  const [diff, changes] = await Promise.all([
    patchInContext(repository, { base, commit }, { maxAddedChars: 4000 }),
    changedFiles(repository, base, commit),
  ]);
  const changed = new Set(changes.map(({ path }) => path));
  if (changed.size < 2) return { diff, reached: [] };

  const files = (await listFiles(repository, commit)).filter((path) => languageOf(path));
  const tests = files.filter(isTestPath);
  const witnesses = verdict?.witnesses ?? [];
  const holders = await filesHolding(repository, commit, witnesses);
  // A whole check is a witness under the name of its command.
  const starts = [...holders, ...files.filter((path) => witnesses.some(({ test }) => test.includes(path)))];
  const changedTests = tests.filter((path) => changed.has(path));
  const first = [starts, changedTests, tests].find((paths) => paths.length > 0) ?? [];
  const reached = await reachedFrom(repository, commit, files, first);
  const wanted = [...reached].filter((path) => changed.has(path));
  return { diff, reached: wanted.toSorted((a, b) => Number(isTestPath(a)) - Number(isTestPath(b))) };
}

/** The test files that spell out a witness's own name, without its suites and parameters. */
async function filesHolding(repository: Repository, commit: string, witnesses: Witness[]): Promise<string[]> {
  const names = witnesses
    .map(({ test }) => /(?:.*(?: [>›] |::|\.(?=test)))?([^[\n\0]*)/.exec(test)?.[1]?.trim())
    .filter(Boolean);
  if (names.length === 0) return [];
  const { stdout } = await tryGit(repository, ["grep", "-lzIF", "-f", "-", commit], {
    input: names.join("\n"),
  });
  const paths = stdout
    .toString()
    .split("\0")
    .map((found) => found.slice(commit.length + 1));
  return paths.filter((path) => isTestPath(path) || path.endsWith(".rs"));
}
