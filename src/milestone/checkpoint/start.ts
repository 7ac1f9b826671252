import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { pendingAccess } from "../../contract/access.ts";
import { type Check, type Contract, noAccess } from "../../contract/contract.ts";
import { agentsPath } from "../../contract/instructions.ts";
import { commitFiles } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import { pathMatcher } from "../../platform/paths.ts";
import { type Shell, withReach, withRead } from "../../platform/shell.ts";
import { clip, lastLine, oneLine } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import { testsOf } from "../../verifier/compare/comparison.ts";
import type { CheckRun } from "../../verifier/running/check-run.ts";
import { runChecks } from "../../verifier/running/trial.ts";
import type { Workbench } from "../../verifier/workbench.ts";
import type { Packet } from "../packet/packet.ts";
import { type Flaw, overlaps } from "./rules.ts";
import type { Tree, TreeFile } from "./tree.ts";

/** A task's worktree gets its setup from the whole repository, so what only setup reads need not be an input. */
const setupOnly = [
  "{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,yarn.lock,bun.lock,.npmrc,.gitignore,.gitattributes,.gitmodules}",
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
      runs.set(
        key,
        (await runChecks({ ...bench, shell: granted, contract, inMilestone: true }, subject, [check])).get(
          check,
        ),
      );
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
    if (!alone || (alone.stage === "check" && alone.exitCode === 0) || isMerelyRed(alone)) return null;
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
    const message = `Its checks were tried without what you have yet to approve: ${pending.join(", ")}.`;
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

/** A check that did not pass on a task's inputs alone, and its run on the whole repository. */
interface Trial {
  check: Check;
  alone: CheckRun;
  whole: CheckRun;
  /** Files of the repository that are no input. */
  leftOut: string[];
  /** What the task and its dependencies create. */
  promised: string[];
  /** Whether the path is promised, or under a glob of the inputs. */
  mayAppear(path: string): boolean;
}

/** `untried` is no fault of the packet. Null means that the check starts, and is merely red. */
type Diagnosis = { kind: "cannot_start" | "untried"; why: string } | null;

const saysMissing =
  /cannot (find|open|stat|resolve|import)|can't (open|find|read|cd)|could not (find|read|resolve|open)|couldn't (find|read)|failed to (load|resolve|read)|not found|no such file|no module named|does not exist|ENOENT|is not in (std|GOROOT)|no required module|no rule to make|missing script/i;
const manifest =
  /(^|\/)(package\.json|tsconfig\.json|pyproject\.toml|setup\.(py|cfg)|requirements[\w-]*\.txt|pytest\.ini|conftest\.py|go\.mod|Cargo\.toml|pom\.xml|(build|settings)\.gradle(\.kts)?|(GNU)?[Mm]akefile)$/;
const runsScript = /^(?:node|python[\d.]*|ruby|perl|php|bash|sh)\s+([\w.][\w./-]*\.\w+)(?:\s|$)/;
const maxFilesNamed = 5;

/** Its tests loaded, ran and missed nothing, so a run on the whole repository could add nothing. */
function isMerelyRed(run: CheckRun): boolean {
  const tests = testsOf(run);
  const hasRun = run.stage === "check" && !run.trouble && run.report.state === "whole" && tests.length > 0;
  return hasRun && !tests.some(({ loadFailure }) => loadFailure) && !blockerOf(run) && !complaints(run);
}

function diagnose(trial: Trial): Diagnosis {
  const { alone, whole, leftOut } = trial;
  const blamedAnyway = new Set(namedIn(complaints(whole), leftOut).map(({ path }) => path));
  const blamed = namedIn(complaints(alone), leftOut).filter(({ path }) => !blamedAnyway.has(path));
  const best = Math.max(...blamed.map(({ depth }) => depth));
  if (blamed.length > 0) return needs(blamed.filter(({ depth }) => depth === best).map(({ path }) => path));

  if (alone.trouble === "no_browser" || alone.trouble === "port_taken")
    return { kind: "untried", why: lastLine(alone.output).replace(/\.$/, "") };
  if (alone.trouble && alone.trouble !== "tool_missing" && alone.trouble !== "unstarted") {
    return { kind: "untried", why: `it ended with ${alone.trouble.replace("_", " ")}` };
  }
  if (startsOnlyWhole(trial)) {
    const manifests = leftOut.filter((path) => isManifestOf(trial.check, path));
    if (manifests.length > 0) return needs(manifests);
    return { kind: "cannot_start", why: `it starts only with files that are no input: ${lastWords(alone)}` };
  }
  if (whole.stage !== "check") {
    return {
      kind: "untried",
      why: `\`${whole.command}\` fails on the whole repository too: ${lastWords(whole)}`,
    };
  }
  return startsNowhere(trial);
}

function needs(paths: string[]): Diagnosis {
  const named = paths.slice(0, maxFilesNamed).join(", ");
  return { kind: "cannot_start", why: `it needs ${named}, which \`inputs\` leaves out` };
}

function startsOnlyWhole({ alone, whole, promised }: Trial): boolean {
  if (whole.stage !== "check" || whole.trouble) return false;
  if (alone.stage !== "check" || alone.trouble) return true;
  if (blockerOf(alone) && !blockerOf(whole) && promised.length === 0) return true;
  const loadsWhole = (file?: string) =>
    testsOf(whole).some((test) => test.file === file && !test.loadFailure);
  if (testsOf(alone).some(({ file, loadFailure }) => loadFailure && loadsWhole(file))) return true;
  // A runner that finds no test has started, and the task may be the one to write them.
  if (alone.report.state === "whole" || promised.length > 0) return false;
  return whole.exitCode === 0 || testsOf(whole).some(({ loadFailure }) => !loadFailure);
}

/** A tool or script that the repository lacks too, and that no task will bring. */
function startsNowhere({ check, whole, promised, mayAppear }: Trial): Diagnosis {
  const said = complaints(whole);
  const script = runsScript.exec(check.run)?.[1];
  const isScriptMissing = script !== undefined && said.includes(posix.normalize(script));
  if (!isScriptMissing && whole.trouble !== "tool_missing" && !/missing script|no rule to make/i.test(said))
    return null;

  const paths = isScriptMissing ? [script] : said.split(/[\s:'"]+/).filter((word) => word.includes("/"));
  if (paths.some((path) => mayAppear(posix.join(check.cwd, path)))) return null;
  const isBrought = namedIn(said, promised).length > 0 || promised.some((path) => manifest.test(path));
  if (isBrought && !isScriptMissing) return null;
  const why = `${lastWords(whole)}. If the task or a dependency brings it, list the script or manifest under \`creates\``;
  return { kind: "cannot_start", why };
}

/** The lines in which a run says that something is missing. */
function complaints(run: CheckRun): string {
  const text = [run.output, ...testsOf(run).map(({ message }) => message ?? "")].join("\n");
  return stripVTControlCharacters(text)
    .split("\n")
    .filter((line) => saysMissing.test(line))
    .map((line) => line.replace(/ imported from .*/, "").replace(/No rule to make.*/, "$& (Makefile)"))
    .join("\n");
}

/** The paths that `text` names, as files or as modules, each with how many of its last segments it spells out. */
function namedIn(text: string, paths: string[]): { path: string; depth: number }[] {
  if (!text) return [];
  const wordsOf = (name: string) => name.match(/[\p{L}\p{M}\p{N}_-]+/gu) ?? [];
  const said = ` ${wordsOf(text).join(" ")} `;
  const depthOf = (name: string) => {
    const segments = name.split("/").map((segment) => wordsOf(segment).join(" "));
    const from = segments.findIndex((_, index) => said.includes(` ${segments.slice(index).join(" ")} `));
    return from < 0 ? 0 : segments.length - from;
  };
  const vocabulary = new Set(wordsOf(text));
  return paths.flatMap((path) => {
    const module = path.replace(/(\/(index|__init__|mod))?\.\w+$|\/\*\*$/, "");
    const names = [path, module, ...(path.endsWith(".go") ? [posix.dirname(path)] : [])];
    const depths = names.map((name) => (vocabulary.has(wordsOf(name).at(-1) ?? "") ? depthOf(name) : 0));
    // A name with its extension is the better match, and so is a whole path.
    const depth =
      Math.max(...depths) + (depths[0] ? 0.5 : 0) + (depths[0] === path.split("/").length ? 0.25 : 0);
    return depth > 0 ? { path, depth } : [];
  });
}

function isManifestOf({ cwd }: Check, path: string): boolean {
  return manifest.test(path) && [".", cwd].includes(posix.dirname(path));
}

/** An app that did not start, or a page that did not load. */
function blockerOf(run: CheckRun): string | undefined {
  const blocker = testsOf(run).find(({ blocks }) => blocks !== undefined);
  return blocker && `${blocker.name}: ${blocker.message}`;
}

function lastWords(run: CheckRun): string {
  const line =
    complaints(run).split("\n")[0] || blockerOf(run) || lastLine(stripVTControlCharacters(run.output).trim());
  return JSON.stringify(clip(oneLine(line || `exit code ${run.exitCode}`), 300));
}
