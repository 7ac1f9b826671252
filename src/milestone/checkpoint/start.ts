import { pendingAccess } from "../../contract/access.ts";
import { type Check, type Contract, noAccess } from "../../contract/contract.ts";
import { agentsPath } from "../../contract/profiles.ts";
import { commitFiles } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import { pathMatcher } from "../../platform/paths.ts";
import { type Shell, withReach, withRead } from "../../platform/shell.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { CheckRun } from "../../verifier/running/check-run.ts";
import { runChecks } from "../../verifier/running/trial.ts";
import type { Workbench } from "../../verifier/workbench.ts";
import type { Packet } from "../packet/packet.ts";
import { type Diagnosis, diagnose } from "./diagnose.ts";
import { type Flaw, overlaps } from "./rules.ts";
import type { Tree, TreeFile } from "./tree.ts";

/** A task's worktree gets its setup from the whole repository, so what only setup reads need not be an input. */
const setupOnly = [
  "{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,yarn.lock,.npmrc,.gitignore,.gitattributes,.gitmodules}",
  "{uv.lock,poetry.lock,requirements*.txt,Cargo.lock,go.sum}",
];

/** Without a shell, no command may run. */
export type TrialBench = Omit<Workbench, "contract" | "shell"> & { shell: Shell | null };

interface Task {
  packet: Packet;
  contract: Contract;
  /** What the task and its dependencies create. */
  promised: string[];
}

/** Tries each check of a task on its inputs alone. Tasks with the same inputs and command share one run. */
export function starter({ shell, ...rest }: TrialBench, tree: Tree): (task: Task) => Promise<Flaw[]> {
  if (!shell) {
    const untried = { kind: "untried", why: "no sandbox can start here" } as const;
    return async ({ packet, contract }) => contract.checks.map((check) => flawOf(packet, check, untried));
  }
  const bench = { ...rest, shell };
  const runs = new Map<string, CheckRun | undefined>();
  const commitOnly = (files: TreeFile[]) => {
    const inputs = new Map(files.map((file) => [file.path, file]));
    return commitFiles(bench.repository, tree.commit, inputs, "A task's inputs", { alone: true });
  };

  const runOn = async (files: TreeFile[] | null, { packet, contract }: Task, check: Check) => {
    const key = digest([files?.map(({ path }) => path), { ...check, id: "" }]);
    if (!runs.has(key)) {
      const subject = files
        ? {
            commit: await commitOnly(files),
            label: `the inputs of ${packet.id}`,
          }
        : { commit: tree.commit, label: "the whole repository" };
      const granted = withRead(withReach(shell, contract.reach), contract.read);
      runs.set(key, (await runChecks({ ...bench, shell: granted, contract }, subject, [check])).get(check));
    }
    return runs.get(key);
  };

  const tryCheck = async (task: Task, check: Check): Promise<Diagnosis> => {
    const { contract, promised } = task;
    const files = await tree.matching([...contract.inputs, agentsPath, ...setupOnly]);
    if (check.cwd !== "." && !files.some(({ path }) => path.startsWith(`${check.cwd}/`))) {
      if (await overlaps(check.cwd, promised)) return null;
      return { kind: "cannot_start", why: `no input is in its folder, ${check.cwd}` };
    }
    const alone = await runOn(files, task, check);
    if (!alone || (alone.stage === "check" && alone.exitCode === 0)) return null;
    const whole = (await runOn(null, task, check)) ?? alone;
    const given = new Set(files);
    const leftOut = tree.files.filter((file) => !given.has(file)).map(({ path }) => path);
    const mayAppear = await pathMatcher([...promised, ...contract.inputs]);
    return diagnose({ check, alone, whole, leftOut, promised, mayAppear });
  };

  return async (task) => {
    const pending = pendingAccess(bench.repository, task.contract);
    const contract = pending.length > 0 ? { ...task.contract, ...noAccess } : task.contract;
    const flaws: Flaw[] = [];
    for (const check of contract.checks) {
      const diagnosis = await tryCheck({ ...task, contract }, check).catch(missingHiddenFolder(check));
      if (diagnosis) flaws.push(flawOf(task.packet, check, diagnosis));
    }
    if (pending.length === 0 || contract.checks.length === 0) return flaws;
    const message = `Its checks were tried without what the Owner has yet to approve: ${pending.join(", ")}.`;
    return [...flaws, { layer: "human", kind: "unapproved_request", at: ["checks"], message }];
  };
}

function missingHiddenFolder(check: Check): (error: unknown) => Diagnosis {
  return (error) => {
    if (!check.hidden || !(error instanceof AssayError)) throw error;
    return { kind: "cannot_start", why: error.message.replace(/\.$/, "") };
  };
}

function flawOf(packet: Packet, check: Check, { kind, why }: NonNullable<Diagnosis>): Flaw {
  const at = packet.checks.includes(check) ? ["checks", check.id] : ["inputs"];
  return kind === "untried"
    ? {
        layer: "human",
        kind: "check_untried",
        at,
        message: `The check ${check.id} could not be tried: ${why}.`,
      }
    : {
        kind: "check_cannot_start",
        at,
        message: `The check ${check.id} cannot start from the inputs: ${why}.`,
      };
}
