// What a commit of the run's work says. It holds the work after the commit `since`: the base, or what was applied before.
import { isLeftOpen, plainFirstLine } from "../../contract/name.ts";
import { clip, oneLine } from "../../platform/text.ts";
import { withoutQuotedCode } from "../../protocol/comments.ts";
import type { Run } from "./state.ts";

const shortLength = 72;
/** A proposal that is somewhat too long is better whole than cut. */
const proposalLength = 100;
const leastClauseLength = 20;
const requestLength = 300;
/** For a request that starts with one long word, such as an address. The body then has it whole. */
const lastResort = "Make the requested change";

const wholeTag = "commit-subject";
const laterTag = "follow-up-subject";
/** With any marks that a model put around it. One that starts a line and is never closed ends with that line. */
const proposal =
  /[`*]*<(commit-subject|follow-up-subject)>\s*(.*?)\s*<\/\1>[`*]*|^<(commit-subject|follow-up-subject)>(.*)/gim;
/** The label and the fence that a proposal may have stood in. */
const emptyFrame = /(?:^[#* ]*(?:\w+ )?commit (?:subject|message)s?[:*\s]*)?(?:^```\w*\s*```)?(?![\s\S])/im;

/** `given` is the Owner's own message, which nothing is added to. */
export function commitMessage(run: Run, since: string, given?: string): string {
  if (given?.trim()) return `${given.trim()}\n`;
  const subject = subjectOf(run, since);
  const body = requestsSince(run, since).filter((text) => withoutStop(text) !== subject);
  return `${[subject, ...body].join("\n\n")}\n`;
}

/** For a milestone's work, by the rule for a run's. The body has whatever the subject lacks. */
export function messageFor(request: string, closing: string, proposed = ""): string {
  const subject = shortLine(request.trim()) || proposed || abridged(request);
  const body = withoutStop(request.trim()) === subject ? [] : [request.trim()];
  return `${[subject, ...body, closing].join("\n\n").trim()}\n`;
}

/** A whole line, sentence or clause if there is one. Only otherwise does it end in an ellipsis. */
function abridged(request: string): string {
  const [short = "", long = ""] = [shortLength, proposalLength].map((limit) => shortened(request, limit));
  return [short, long].find((each) => !each.endsWith("…")) || firstClause(long) || short || lastResort;
}

/** A comma alone is none, since it may stand in the middle of a list. */
const clauseEnd = /[:;] | [–—] |,? (?:so|which|such that|because|although|including) /g;

/** Up to the first place that parts a sentence, outside brackets and quotations. Empty when there is none. */
function firstClause(line: string): string {
  const ends = [...line.matchAll(clauseEnd)].map(({ index }) => index);
  return line.slice(0, ends.find((end) => end >= leastClauseLength && !isLeftOpen(line.slice(0, end))) ?? 0);
}

function subjectOf(run: Run, since: string): string {
  const proposed = (from: string) =>
    run.subjects.find((each) => each.since === from && each.head === run.head)?.text;
  const [later] = laterRequests(run, since);
  if (later) return proposed(since) || abridged(later);
  const { objective } = run.contract;
  const opening = run.planPath ? (/^#+ .*/m.exec(objective)?.[0] ?? fileName(run.planPath)) : objective;
  return shortObjective(run) || proposed(run.base) || abridged(opening);
}

/** The objective, where it is one short line and nothing was asked for after it. */
function shortObjective({ planPath, contract: { objective, criteria } }: Run): string | null {
  return planPath || criteria.some(({ since }) => since) ? null : shortLine(objective);
}

function shortLine(text: string): string | null {
  const line = withoutStop(plainFirstLine(text));
  return line.length <= shortLength && !/\n/.test(text) ? line : null;
}

/** What the Owner asked for, in order. */
export function requestsSince(run: Run, since: string): string[] {
  const later = laterRequests(run, since);
  if (later.length > 0) return later;
  const { objective, criteria } = run.contract;
  const followUps = criteria.filter(({ since, text }) => since && !objective.includes(text));
  return [
    run.planPath ? `Carries out ${fileName(run.planPath)}.` : objective,
    ...followUps.map(({ text }) => withoutQuotedCode(text)),
  ];
}

/** The criteria that were added once `since` was complete. None for the base. */
function laterRequests({ base, contract: { criteria } }: Run, since: string): string[] {
  const first = since === base ? -1 : criteria.findIndex((criterion) => criterion.since === since);
  return first < 0
    ? []
    : criteria.slice(first).flatMap((each) => (each.since ? withoutQuotedCode(each.text) : []));
}

/** A plan's path is absolute, and the folders of the Owner's machine are not for a commit's readers. */
function fileName(path: string): string {
  return path.replace(/^.*[\\/]/s, "");
}

function withoutStop(line: string): string {
  return line.replace(/(?<!\.)[.:]$/, "");
}

/** The first line, else its first sentence, else as many whole words as fit. Empty when not even one does. */
function shortened(text: string, limit: number): string {
  const line = withoutStop(plainFirstLine(text));
  if (line.length <= limit) return line;
  const start = line.slice(0, limit);
  const sentence = /^.{20,}?(?:[^.\s]{3}|\.[a-z]{2})(?=\. \p{Lu})|^.+?(?=。)/u.exec(start)?.[0];
  if (sentence) return sentence;
  const end = start.includes(" ") ? start.lastIndexOf(" ") : lastWordEnd(line, limit);
  return end > 0 ? `${line.slice(0, end).replace(/[\s,:;]+$/, "")}…` : "";
}

/** For scripts that put no spaces between words. Zero for any other. */
function lastWordEnd(line: string, limit: number): number {
  if (/^[ -~]*$/.test(line.slice(0, limit))) return 0;
  const words = new Intl.Segmenter(undefined, { granularity: "word" }).segment(line);
  return words.containing(limit - 1)?.index ?? 0;
}

/** The commits that the Executor is asked to propose a subject from, with its final answer. */
export function subjectsWanted(run: Run): string[] {
  if (run.reopened.followUp !== null || run.head === run.base) return [];
  const { applied } = run.delivery;
  const hasRest = applied !== null && applied !== run.head && laterRequests(run, applied).length > 0;
  return [...(shortObjective(run) ? [] : [run.base]), ...(hasRest ? [applied] : [])];
}

/** The end of the prompt for the final answer. `examples` are subjects from the repository's log. */
export function subjectRequest(run: Run, examples: string[]): string {
  const lines = subjectsWanted(run).map((since) => {
    if (since === run.base) return `<${wholeTag}>for your whole change, from its start</${wholeTag}>`;
    const asked = clip(oneLine(laterRequests(run, since).join(" ")), requestLength);
    return `<${laterTag}>for only what you did about: ${asked}</${laterTag}>`;
  });
  return [
    `\n\nAfter the answer, propose a git commit subject of at most ${shortLength} characters, in this form and with no other word about it:`,
    ...lines,
    ...(examples.length > 0 ? ["Follow the style of this repository's latest subjects:"] : []),
    ...examples.map((example) => `- ${clip(example, proposalLength)}`),
  ].join("\n");
}

/** A task has no final answer, so its Executor is asked beforehand. Its objective is the brief's first paragraph. */
export function taskSubjectRequest({ policy, contract }: Run): string[] {
  const [objective = ""] = contract.objective.split("\n\n", 1);
  if (policy.writesAnswer || shortLine(objective)) return [];
  return [
    `When you finish, end your reason or last message with <${wholeTag}>a git commit subject of at most ${shortLength} characters</${wholeTag}>.`,
  ];
}

/** git and forges obey these: they squash the commit, skip its CI, or link and close an issue. */
const directive = /^(?:fixup|squash|amend)!|\[(?:(?:skip|no)[ _-]\w+|\w+[ _-]skip)\]/i;
const issue = /(?:[\w.-]+\/[\w.-]+)?#\d+|\bGH-\d+|\S+\/(?:issues|pull)\/\d+/gi;

/** A model copies such things from the log. Empty when the line holds one that the Owner did not write. */
function inert(line: string, asked: string): string {
  const named: string[] = asked.match(issue) ?? [];
  const text = line.replace(/ \((#\d+)\)$/, (whole, number) => (named.includes(number) ? whole : ""));
  const isInvented = text.match(issue)?.some((each) => !named.includes(each));
  return isInvented || directive.test(text) ? "" : text;
}

/** Takes the proposed subjects out of a final answer, or out of a task's closing words. A reply to the Owner's message stays whole. */
export function splitAnswer(run: Run, text: string): { answer: string; subjects: Run["subjects"] } {
  if (run.reopened.followUp !== null) return { answer: text.trim(), subjects: run.subjects };
  const proposed = new Map<string, string>();
  for (const [, closed, inside, open = "", rest = ""] of text.matchAll(proposal))
    proposed.set(
      (closed ?? open).toLowerCase(),
      (inside ?? rest).trim().replace(/^(["'`])([^"'`]*)\1$/, "$2"),
    );
  const subjects = subjectsWanted(run).flatMap((since) => {
    const line = plainFirstLine(proposed.get(since === run.base ? wholeTag : laterTag) ?? "");
    const text = shortened(inert(line, requestsSince(run, since).join("\n")), proposalLength);
    return text ? { since, head: run.head, text } : [];
  });
  const answer = proposed.size > 0 ? text.replace(proposal, "").trim().replace(emptyFrame, "") : text;
  return { answer: answer.trim(), subjects };
}
