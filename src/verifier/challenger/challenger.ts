import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { type Agent, type AgentEnd, type AgentTurn, openAgent } from "../../agent/loop.ts";
import { adapted, defineTool, failed, succeeded } from "../../agent/tool.ts";
import { edit, read, write } from "../../agent/tools/files.ts";
import { list, search } from "../../agent/tools/find.ts";
import { shell } from "../../agent/tools/shell.ts";
import type { Workspace } from "../../agent/workspace.ts";
import type { Check } from "../../contract/contract.ts";
import type { Account } from "../../model/account.ts";
import type { Model } from "../../model/model.ts";
import { planWait, waitNote } from "../../model/patience.ts";
import { listFiles } from "../../platform/commits.ts";
import { errnoOf } from "../../platform/files.ts";
import { git } from "../../platform/git.ts";
import { mask } from "../../platform/masking.ts";
import type { Shell } from "../../platform/shell.ts";
import { withTempFolder } from "../../platform/temp-folder.ts";
import { clip, oneLine } from "../../platform/text.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { ActivityNote } from "../../protocol/events.ts";
import { noTokens } from "../../protocol/usage.ts";
import type { TestFile } from "../../protocol/verdict.ts";
import { isTestPath } from "../change/paths.ts";
import { openCheckout } from "../checkout/prepare.ts";
import { planCheckout } from "../checkout/recipe.ts";
import { projectEnvironment } from "../workbench.ts";
import { maxFiles } from "./prompt.ts";
import { type Range, type Reading, runOnChange } from "./trials.ts";

/** The model that writes tests, and on whose terms. */
export interface Challenger {
  model: Model;
  account: Account;
  /** Why it may not work, as the end of a sentence. */
  barred?: string;
  /** It has had its rounds. Tests that it has handed in are still tried. */
  isSpent?: boolean;
  /** More of the budget will come free, so it waits for that and is not cut short. */
  waitsForBudget?: boolean;
  /** Null where a model's commands may not run unasked. It then has the file tools alone. */
  openShell: (() => Promise<Shell>) | null;
  show(note: ActivityNote): void;
}

interface Assignment {
  system: string;
  prompt: string;
  checks: Check[];
  /** Paths that earlier tests of the Challenger have. */
  taken: string[];
  /** What the evaluator will need of the budget. */
  reservedTokens: number;
  timeoutMs: number;
}

type HandedIn = { kind: "handed_in" };
export type Ending = HandedIn | AgentEnd | { kind: "unprepared"; cause: string };

interface Added {
  files: TestFile[];
  /** A clause for each new test file that is not among them. */
  refused: string[];
}
export type Written = Added & { end: Ending };

export const maxRequests = 12;
/** A run's journal holds the files of its counter-examples. */
export const maxBytes = { file: 10_000, all: 20_000 };
/** After so many returns, whatever is handed in is taken as it is. */
const maxReturns = 2;

/** Lets the model loose on a throwaway copy of the commit. The test files that it has added are all that comes back. */
export async function writeTests(
  range: Range,
  challenger: Challenger,
  assignment: Assignment,
): Promise<Written> {
  try {
    return await writeInCopy(range, challenger, assignment);
  } catch (error) {
    range.signal.throwIfAborted();
    // It may have wrecked its copy, and the verdict can do without it.
    if (!(error instanceof AssayError) && !errnoOf(error)) throw error;
    return unprepared(describeError(error));
  }
}

const unprepared = (cause: string): Written => ({
  files: [],
  refused: [],
  end: { kind: "unprepared", cause },
});

async function writeInCopy(
  range: Range,
  challenger: Challenger,
  { system, prompt, checks, taken, reservedTokens, timeoutMs }: Assignment,
): Promise<Written> {
  const checkout = openCheckout(range.repository);
  let commands: Shell | undefined;
  try {
    const prepared = await checkout.prepare(range, await planCheckout(range, range.commit));
    if (!prepared.ok) return unprepared(`Its ${prepared.failure.stage} failed.`);
    const { root } = await checkout.slot();
    const env = projectEnvironment(range.contract, root);
    commands = await challenger.openShell?.();
    const shellTools = (commands ? [commands] : []).map((each) =>
      adapted(shell, (workspace: Workspace) => ({ ...workspace, shell: each, env })),
    );
    return await withTempFolder(async (folder) => {
      const added = () => addedTests(range, { root, folder }, [...taken, ...prepared.paths]);
      const agent = openAgent<AgentTurn, HandedIn | { kind: "needs_approval" }>({
        model: challenger.model,
        worktree: root,
        sessionDir: join(folder, "session"),
        role: "challenger",
        system,
        tools: [read, write, edit, list, search, ...shellTools, handIn(range, checks, added)],
        maxRequests,
      });
      const overdue = new AbortController();
      const timer = setTimeout(() => overdue.abort(), Math.min(timeoutMs, 2 ** 31 - 1));
      const end = await takeTurn(agent, {
        prompt,
        account: withinShare(challenger, reservedTokens),
        signal: AbortSignal.any([range.signal, overdue.signal]),
        // What it says counts for nothing, so nobody is given it to read.
        show: (note) => (note.kind === "warning" ? challenger.show(note) : undefined),
      }).finally(() => {
        clearTimeout(timer);
        return agent.close();
      });
      range.signal.throwIfAborted();
      return { ...(await added()), end: end.kind === "needs_approval" ? { kind: "aborted" } : end };
    });
  } finally {
    await commands?.close();
    checkout.close();
  }
}

const maxWaits = 2;
const longestWaitMs = 60_000;

/** The verdict can do without the Challenger, so it waits only a little for the model's server. */
async function takeTurn<End extends { kind: string }>(
  agent: Agent<AgentTurn, End>,
  turn: AgentTurn,
): Promise<End | AgentEnd> {
  const isFailure = (end: End | AgentEnd): end is AgentEnd & { kind: "failure" } => end.kind === "failure";
  for (let waits = 0; ; waits++) {
    const end = await agent.runTurn({ ...turn, prompt: waits === 0 ? turn.prompt : null });
    if (!isFailure(end) || waits === maxWaits) return end;
    const plan = planWait(end, { outage: null, answered: false, now: Date.now() });
    if (plan?.kind !== "wait" || plan.ms > longestWaitMs) return end;
    turn.show(waitNote(plan, end));
    await delay(plan.ms, null, { signal: turn.signal }).catch(() => {});
  }
}

/** The evaluator's call, and one correction. */
const reservedRequests = 2;
const replyTokens = 2000;

/** What the limits leave once the evaluator has had its share, and no more requests than the Challenger's own. */
export function withinShare(
  { account, model }: Pick<Challenger, "account" | "model">,
  promptTokens: number,
): Account {
  const costUsd = model.price?.({ ...noTokens, input: promptTokens, output: replyTokens }) ?? 0;
  const less = (left: number | null, share: number) => (left === null ? null : left - share);
  let sent = 0;
  return {
    ...account,
    headroom() {
      const left = account.headroom();
      return {
        ...left,
        tokens: less(left.tokens, promptTokens + replyTokens),
        requests: Math.min(less(left.requests, reservedRequests) ?? maxRequests, maxRequests - sent),
        costUsd: less(left.costUsd, costUsd),
      };
    },
    admit() {
      sent += 1;
      return account.admit();
    },
  };
}

const faults: Record<Exclude<Reading["state"], "ran">, string> = {
  unloaded: "does not load",
  unseen: "has no test that the project's command runs",
  cut: "did not run to its end",
};

/** Ends the turn with no further request, unless a file needs mending. The verdict reuses these runs. */
function handIn(range: Range, checks: Check[], added: () => Promise<Added>) {
  let returns = 0;
  return defineTool({
    name: "hand_in",
    description: "Finish, with the test files that you have added.",
    input: z.object({}),
    async run() {
      const done = { ...succeeded("Handed in."), end: { kind: "handed_in" } as const };
      if (returns++ === maxReturns) return done;
      const { files, refused } = await added();
      if (files.length + refused.length === 0)
        return failed(
          "You have added no new file that is named like a test. Edits to other files do not count.",
        );
      const problems = (await runOnChange(range, checks, files)).flatMap(({ file, reading }) => {
        if (reading.state === "ran") return [];
        return `${file.path} ${faults[reading.state]}.${reading.state === "unloaded" ? `\n${reading.output}` : ""}`;
      });
      if (refused.length + problems.length === 0) return done;
      return failed(
        [
          ...refused.map((clause) => `${clause}.`),
          ...problems,
          "Mend that, and call hand_in in the same reply.",
        ].join("\n\n"),
      );
    },
  });
}

/** New, plain and small files that runners take for tests. Config, helpers, links and ignored files are left behind. */
async function addedTests(
  { repository, base, commit, signal }: Range,
  { root, folder }: { root: string; folder: string },
  taken: string[],
): Promise<Added> {
  if (!lstatSync(root, { throwIfNoEntry: false })?.isDirectory()) return { files: [], refused: [] };
  const place = { root, gitDir: repository.commonDir, indexFile: join(folder, "no-index") };
  const [found, ...tracked] = await Promise.all([
    git(place, ["ls-files", "-z", "--others", "--exclude-standard"], { signal }),
    listFiles(repository, base),
    listFiles(repository, commit),
  ]);
  // Some file systems take a name in any letter case for the same file.
  const existing = new Set([...taken, ...tracked.flat()].map((path) => path.toLowerCase()));
  const isNew = (path: string) =>
    path.split("/").every(
      (_, index, parts) =>
        !existing.has(
          parts
            .slice(0, index + 1)
            .join("/")
            .toLowerCase(),
        ),
    );
  const files: TestFile[] = [];
  const refused: string[] = [];
  let room = maxBytes.all;
  for (const path of found.split("\0").filter((path) => isTestPath(path) && isNew(path))) {
    const file = files.length < maxFiles ? readTest(root, path, Math.min(room, maxBytes.file)) : tooMany;
    if ("text" in file) {
      files.push({ path, text: file.text });
      room -= Buffer.byteLength(file.text);
    } else if (refused.push(`${clip(oneLine(mask(path)), 200)} ${file.fault}`) === maxFiles) break;
  }
  return { files, refused };
}

const tooMany = { fault: `is beyond the limit of ${maxFiles} files` };

function readTest(root: string, path: string, room: number): { text: string } | { fault: string } {
  const notPlain = { fault: "is not a plain text file" };
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.nlink > 1 || /\p{C}/u.test(path)) return notPlain;
  if (stats.size > room) return { fault: `is larger than the ${room} bytes that there is room for` };
  const bytes = readFileSync(join(root, path));
  if (!isUtf8(bytes) || bytes.includes(0)) return notPlain;
  const text = bytes.toString();
  return mask(text) === text && mask(path) === path ? { text } : { fault: "holds a secret" };
}
