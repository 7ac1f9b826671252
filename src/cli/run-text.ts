import type { Activity } from "../protocol/events.ts";
import { costText, dollars, duration, grouped } from "../protocol/numbers.ts";
import { criterionLine, evidenceLines, type Line, type Tone } from "../protocol/receipt.ts";
import {
  type CommandName,
  type Question,
  type RunStatus,
  type RunView,
  replyNotice,
  spentLimit,
  type Todo,
} from "../protocol/run.ts";

export const statusTones: Record<RunStatus, Tone> = {
  active: "strong",
  paused: "attention",
  blocked: "attention",
  budget_limited: "attention",
  complete: "good",
};

const todoMarks: Record<Todo["status"], string> = {
  pending: "[ ]",
  in_progress: "[>]",
  completed: "[x]",
  blocked: "[!]",
};

/** How each of a run's commands is typed. */
const commandForms: Record<CommandName, string> = {
  pause: "pause",
  stop: "stop",
  resume: "resume",
  edit: "edit <objective>",
  ask: "ask <question>",
  say: "say <text>",
  clear: "clear",
  approve: "approve --resume",
  reject: "reject --resume <why>",
  diff: "diff",
  apply: "apply",
  publish: "publish",
  rewind: "rewind <turn>",
  fork: "fork <lane>",
};

/** Everything that the Owner needs in order to decide what to do next. */
export function runLines(run: RunView): Line[] {
  return [...standingLines(run), nextLine(run)];
}

/** The same, without the commands. */
export function standingLines(run: RunView): Line[] {
  return paragraphs([
    outcomeLines(run),
    run.status === "complete" ? [] : run.todos.map(todoLine),
    run.question ? questionLines(run.question) : [],
    lessonLines(run),
    factLines(run),
  ]);
}

/** Where the run stands and how that is known. */
export function outcomeLines(run: RunView): Line[] {
  const isStale = run.criteria.some(({ state }) => state === "stale");
  const evidence = run.verdict && !isStale ? evidenceLines(run.verdict, { forOwner: true }) : [];
  return paragraphs([
    [...stateLines(run), ...run.criteria.map(criterionLine), ...evidence, ...lastVerdictLines(run, isStale)],
    answerLines(run),
    run.confidence === null
      ? []
      : [
          {
            text: `The agent put its confidence at ${run.confidence}. That is its own word, and no evidence.`,
            tone: "muted",
          },
        ],
  ]);
}

function answerLines({ answer, answerTo }: RunView): Line[] {
  if (!answer) return [];
  return [...(answerTo === null ? [] : [{ text: replyNotice }]), { text: quoted(answer) }];
}

export function stateLines(run: RunView): Line[] {
  const { name, state, status, driven, doing, reason, question } = run;
  const abandoned = status === "active" && !driven;
  const explanation = abandoned ? "No process is driving this run." : (reason?.message ?? doing);
  return [
    { text: `${state.charAt(0).toUpperCase()}${state.slice(1)}: ${name}`, tone: statusTones[status] },
    ...(explanation && explanation !== question?.message ? [{ text: explanation, depth: 1 }] : []),
    ...(status === "budget_limited" ? [budgetLine(run)] : []),
  ];
}

function budgetLine(run: RunView): Line {
  const limit = spentLimit(run);
  const spent = limit === "cost" ? dollars(run.usage.costUsd ?? 0) : grouped(run.usage[limit]);
  return { text: `To go on, resume with a higher --${limit}: the new total, with ${spent} spent.`, depth: 1 };
}

export function nextLine(run: RunView): Line {
  const { commands, status, applied } = run;
  const forms = commands.flatMap((command) => {
    if (command === "resume" && status === "budget_limited") return `resume --${spentLimit(run)} <total>`;
    return command === "apply" && applied ? [] : commandForms[command];
  });
  return { text: `Next: assay ${addressOf(run)}${forms.join(" | ")}` };
}

/** The flag that points a command at the run, if it needs one. */
function addressOf({ id, lane, past }: RunView): string {
  if (past) return `--run ${id} `;
  return lane === "main" ? "" : `--lane ${lane} `;
}

/** Joins the groups that have lines, with an empty line between them. */
export function paragraphs(groups: Line[][]): Line[] {
  return groups
    .filter((group) => group.length > 0)
    .flatMap((group, index) => (index === 0 ? group : [{ text: "" }, ...group]));
}

export function tokenText({ usage, budget }: Pick<RunView, "usage"> & Partial<RunView>): string {
  const limit = budget?.tokens ? ` of ${grouped(budget.tokens)}` : "";
  const source = usage.selfReported ? ", self-reported" : "";
  return `${usage.estimated ? "about " : ""}${grouped(usage.tokens)}${limit} tokens${source}`;
}

/** The end of a line of usage. Empty when nothing has a price. */
export function costSuffix(...spending: Parameters<typeof costText>): string {
  const cost = costText(...spending);
  return cost ? ` · ${cost}` : "";
}

/** The last verdict, unless the evidence above it says the same. */
function lastVerdictLines({ history, status }: RunView, isStale: boolean): Line[] {
  const last = history.at(-1);
  if (!last || status === "complete" || (last.source === "checks" && !isStale)) return [];
  const label = last.source === "checks" ? "Last checks" : isStale ? "Last evaluation" : "Evaluator";
  return [{ text: `${label}: ${last.result}. ${last.reason}`, depth: 1 }];
}

export function todoLine({ status, content }: Todo): Line {
  return { text: `${todoMarks[status]} ${content}`, depth: 1 };
}

export function questionLines({ id, category, message, evidence, unverified, choices }: Question): Line[] {
  const details = [
    ...evidence,
    ...(unverified ? [`The agent says (unverified):\n${quoted(unverified)}`] : []),
    ...(choices.length > 0 ? [`Choices: ${choices.join(" | ")}`] : []),
  ];
  return [
    { text: `Question ${id} (${category})`, tone: "attention" },
    { text: message, tone: "strong", depth: 1 },
    ...details.map((text) => ({ text, depth: 1 })),
  ];
}

function lessonLines(run: RunView): Line[] {
  const { status, lessons, past } = run;
  if (status !== "complete" || past || lessons.length === 0) return [];
  const command = `assay ${addressOf(run)}remember`;
  return [
    { text: `The agent's lessons, which \`${command}\` adds to its profile:` },
    ...lessons.map((text) => ({ text: quoted(text), depth: 1 })),
  ];
}

function factLines(run: RunView): Line[] {
  const { usage } = run;
  const isShown = run.objective === run.name || run.criteria.some(({ text }) => text === run.objective);
  const application = run.applied ? ", applied" : run.status === "complete" ? ", not applied yet" : "";
  const shares = [usage.executorTokens, usage.evaluatorTokens].map(grouped);
  const challenger = usage.challengerTokens > 0 ? `, Challenger ${grouped(usage.challengerTokens)}` : "";
  const facts = [
    ...(isShown ? [] : [`${run.isPlan ? "Plan" : "Objective"}: ${run.objective}`]),
    `Branch: ${run.branch}${application}`,
    `Revision ${run.revision} · turn ${run.turn} · evaluations ${run.evaluations} · ${timeText(run)}`,
    `Used: ${tokenText(run)} (agent ${shares[0]}, evaluator ${shares[1]}${challenger}) · requests ${usage.requests}${costSuffix(usage, run.budget.costUsd) || (usage.unpriced ? " · cost unknown" : "")}`,
  ];
  return facts.map((text) => ({ text, tone: "muted" }));
}

/** A long step writes nothing to the journal, so the time since its last entry is added here. */
function timeText({ activeMs, checkingMs, setupMs, state, turn, updatedAt }: RunView): string {
  const plus = (spentMs: number, isGoingOn: boolean) =>
    spentMs + (isGoingOn ? Math.max(0, Date.now() - updatedAt) : 0);
  const setup = plus(setupMs, state === "running" && turn === 0);
  return [
    ...(setup >= 1000 ? [`setup ${duration(setup)}`] : []),
    `working ${duration(plus(activeMs, state === "running" && turn > 0))}`,
    `checking ${duration(plus(checkingMs, state === "checking"))}`,
  ].join(" · ");
}

/** A model's words are always quoted, so that they cannot pass for Assay's own. */
export function activityLine({ kind, text, heading = "Answer:", ok }: Activity): Line {
  switch (kind) {
    case "step":
      return { text };
    case "warning":
      return { text: `Warning: ${text}`, tone: "attention" };
    case "question":
      return { text: `Question:\n${quoted(text)}`, tone: "attention" };
    case "owner":
      return { text: `You: ${text}`, tone: "strong" };
    case "prose":
      return { text: quoted(text), depth: 1 };
    case "answer":
      return { text: `${heading}\n${quoted(text)}` };
    case "thinking":
      return { text: quoted(text), tone: "muted", depth: 1 };
    case "tool":
      return { text: ok === false ? `${text} (failed)` : text, tone: "muted", depth: 1 };
    case "verdict":
      return ok ? { text: `✓ ${text}`, tone: "good" } : { text: `✗ ${text}`, tone: "bad" };
  }
}

export function quoted(text: string): string {
  return text.trim().replace(/^/gm, "│ ");
}
