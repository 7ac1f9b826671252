import { parsePlan } from "../../contract/plan.ts";
import { assertOwner, type Surroundings } from "../../objective/host.ts";
import { applyChange, diffOf, messageFor } from "../../objective/ship/change.ts";
import { subjectOf } from "../../platform/commits.ts";
import { git } from "../../platform/git.ts";
import { counted, oneLine, someOf } from "../../platform/text.ts";
import type { Applied, ApplyOptions, Diff } from "../../protocol/engine.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import { nextStep, type Warn } from "../../protocol/next-steps.ts";
import { readSources } from "../backlog.ts";
import { type Ledger, tipOf } from "../state/ledger.ts";
import { isComplete, readSituation, type Situation } from "../state/situation.ts";
import { digestsOf } from "./intake.ts";

function warner({ host }: Surroundings): Warn {
  return (...warning) => host.onWarning?.(...warning);
}

/** All that a merge of the branch would bring. */
export async function diffMilestone(
  surroundings: Surroundings,
  ledger: Ledger,
  paths: string[],
): Promise<Diff> {
  const { repository } = surroundings;
  const change = { base: ledger.read().base, head: await tipOf(repository, ledger) };
  return diffOf(repository, change, paths, warner(surroundings), "milestone");
}

/** Brings the branch's files into the working tree. The verdicts come too: by them, a commit ends the milestone. */
export async function applyMilestone(
  surroundings: Surroundings,
  ledger: Ledger,
  options: ApplyOptions,
): Promise<Applied> {
  assertOwner();
  const { repository } = surroundings;
  const situation = await readSituation(surroundings, ledger);
  const { history, tip, attempts } = situation;
  if (!isComplete(situation) && !options.force) {
    throw new AssayError(
      "unfinished_work",
      "The milestone is not complete, so its change has not been accepted.",
      nextStep("apply_unfinished"),
    );
  }
  const commits = (await git(repository, ["rev-list", "--reverse", `${history.base}..${tip}`])).split("\n");
  const given = options.message?.trim();
  const warn = warner(surroundings);
  const change = {
    base: history.base,
    head: tip,
    ...history.delivery,
    branch: ledger.branch,
    message: (since: string) =>
      given ? `${given}\n` : messageOf(situation, commits.slice(commits.indexOf(since) + 1)),
    sawMasks: attempts.some(({ sawMasks }) => sawMasks),
    // The branch took these packets and this record from the working tree, and has only added to them.
    async supersededIn(tree: string) {
      const held = digestsOf(await readSources(repository, tree));
      return Object.keys(held).filter(
        (path) => path in situation.sources && held[path] === history.seen?.[path],
      );
    },
  };
  const applied = await applyChange(repository, change, options, warn);
  try {
    ledger.append({ type: "applied", commit: tip, committed: options.commit ?? false });
  } catch (error) {
    warn(`The change is applied, but the milestone's ledger does not say so. ${describeError(error)}`);
  }
  return applied.commit ? { ...applied, subject: await subjectOf(repository, applied.commit) } : applied;
}

/** For one commit of the tasks that landed among `commits`. */
function messageOf({ history: { plan, name }, tasks, attempts }: Situation, commits: string[]): string {
  const landed = tasks.filter(({ history }) => commits.includes(history.acceptance?.verdict.commit ?? ""));
  const packets = landed.map(({ packet }) => packet);
  const [only] = packets;
  if (only && packets.length === 1) {
    const attempt = attempts.find(({ runId }) => runId === landed[0]?.history.launch?.runId);
    return messageFor(only.objective, `Task: ${only.id}`, attempt?.subject);
  }
  const list = packets.map(({ id, objective }) => `- ${id}: ${oneLine(objective)}`).join("\n");
  if (!only) return messageFor(`Update the milestone ${name}`, list);
  const ids = packets.map(({ id }) => id);
  const counting = `Finish ${counted(ids.length, "task")}: ${someOf(ids, 3)}`;
  return messageFor(plan ? parsePlan(plan.text, plan.path).title : counting, list);
}
