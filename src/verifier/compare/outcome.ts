import { clip, counted, lastLine, oneLine } from "../../platform/text.ts";
import { needsRemedy, needsText } from "../../protocol/grants.ts";
import type { CheckResult, Finding, Need } from "../../protocol/verdict.ts";
import type { CheckRun, Trouble } from "../running/check-run.ts";
import { lackedToolchain, refusalIn, whyUnstarted } from "../running/unstarted.ts";
import {
  type Change,
  type Comparison,
  type FailedTwice,
  idsWith,
  isGreen,
  isRed,
  oldFailures,
  skippedAll,
  type TestChanges,
  testsOf,
} from "./comparison.ts";
import { isOpen, named, stillFailingFindings, withAccepted } from "./findings.ts";
import { judgesStyle, lacksOldTests } from "./guards.ts";

export interface Ruling {
  outcome: CheckResult["outcome"];
  summary: string;
  findings?: Finding[];
  /** Failing tests that do not count against the change. */
  forgiven?: FailedTwice[];
  needs?: Need[];
}

export interface Circumstances {
  /** Some check of the verdict holds a witness. */
  witnessed: boolean;
  accepted: string[];
  /** The ids of the checks that a criterion names. Nothing is forgiven in them. */
  named: Set<string>;
  /** The paths that the change adds or alters. */
  changed: Set<string>;
  /** The candidate holds files that are named like tests. */
  hasTestFiles: boolean;
}

const fail = (summary: string): Obstacle => ({ outcome: "fail", summary });

/** One check's outcome by the candidate's own run. Other findings can still hold a pass back. */
export function ruleOn(comparison: Comparison, tests: TestChanges, circumstances: Circumstances): Ruling {
  const { check, base, candidate } = comparison;
  const obstacle = obstacleOf(comparison);
  const undecided =
    check.origin === "detected" && check.kind !== "test" && !circumstances.named.has(check.id);
  if (undecided && obstacle?.outcome === "inconclusive" && candidate.stage === "check") {
    return { outcome: "skipped", summary: obstacle.summary };
  }
  if (obstacle) return obstacle;
  if (undecided && failsWholeAsBefore(comparison)) {
    return { outcome: "skipped", summary: "It fails on the base too, so it decides nothing." };
  }

  const { report } = candidate;
  if (report.state === "none" && stoppedBeforeTests(comparison))
    return fail(`It ${howItEnded(comparison)} before any test had a result.`);
  if (report.state === "broken") {
    const problem = `${report.problem.replace(/\.$/, "")}.`;
    return fail(/ran no tests/.test(problem) ? problem : `Its report is not whole: ${problem}`);
  }
  if (report.state === "whole") return byTests(comparison, tests, circumstances);
  if (check.report) return fail(`It did not write its ${check.report.format} report.`);
  if (testsOf(base).length > 0) return fail("It reported no tests, though it did on the base.");
  return byExitCode(comparison, circumstances);
}

/** As when a formatter or a compiler in front of the runner fails. Its output has the cause, and no test has a part in it. */
export function stoppedBeforeTests({ base, candidate }: Comparison): boolean {
  return !isGreen(candidate) && testsOf(candidate).length === 0 && testsOf(base).length > 0;
}

/** Failures that all come from what the check was not given say nothing of the change. */
export function unlessDeprived(comparison: Comparison, ruling: Ruling): Ruling {
  const { shortage } = comparison;
  if (ruling.outcome === "pass" || ruling.outcome === "skipped") return ruling;
  if (shortage?.explains !== "all") {
    const cause = whyNothingRan(comparison);
    return cause ? inconclusive(`It stops on the base too: ${cause}`) : ruling;
  }
  const { needs } = shortage;
  const summary = `It fails on the base too, because it runs without ${needsText(needs)}. ${needsRemedy(needs)}`;
  return { outcome: "inconclusive", summary, needs };
}

/** What in Assay's environment stopped the check before any test, on the base and on the change alike. */
export function whyNothingRan({ base, candidate }: Comparison): string | undefined {
  const causeIn = (run: CheckRun | null) => {
    if (!run || !isRed(run) || run.trouble || testsOf(run).some(({ loadFailure }) => !loadFailure))
      return undefined;
    // A report may keep a compiler's words out of the output, and each file that did not load has its own cause.
    const texts = testsOf(run).length > 0 ? testsOf(run).map(({ message }) => message ?? "") : [run.output];
    const causes = texts.map((text) => {
      const lacked = lackedToolchain(text);
      return lacked ? `it ${lacked}.` : refusalIn(text, run.refused?.hosts);
    });
    return causes.every(Boolean) ? causes[0] : undefined;
  };
  return causeIn(base) && causeIn(candidate);
}

/** A suite that leaves out every test of the change, and shows no fix either, has not tried it. */
export function unlessUnbuilt({ unbuilt }: Comparison, ruling: Ruling, { witnessed }: Circumstances): Ruling {
  if (!unbuilt || witnessed || ruling.outcome !== "pass") return ruling;
  const summary = `It passes, but does not build ${clip(oneLine(unbuilt.join(", ")), 200)}. Add that to the build, or declare the command that runs it under \`checks\` in .assay/config.yaml.`;
  return { ...ruling, outcome: "inconclusive", summary };
}

function byExitCode(comparison: Comparison, circumstances: Circumstances): Ruling {
  const { check, base, candidate } = comparison;
  if (isGreen(candidate)) return { outcome: "pass", summary: "It exited with 0." };
  const exited = `It ${howItEnded(comparison)}`;
  if (!isRed(base) || base?.stage !== "check") return fail(`${exited}.`);
  if (circumstances.named.has(check.id))
    return fail(`${exited}, as on the base; a criterion names it, so it must pass.`);
  if (mustBeGreen(comparison, circumstances)) return fail(`${exited}, and failed on the base too.`);
  const old = oldFailures(comparison);
  if (old.length === 0) return fail(`${exited}.`);
  if (check.expect === "pass") return byOldFailures(comparison, old, circumstances);
  const blind = `${exited} and failed on the base too; with no report, new failures cannot be told from old`;
  return judgesStyle(comparison)
    ? { outcome: "skipped", summary: `${blind}.` }
    : { outcome: "inconclusive", summary: `${blind}. Give the check a \`report\` in .assay/config.yaml.` };
}

/** Whether no failure of the check can be forgiven. */
export function mustBeGreen({ check }: Comparison, { named }: Pick<Circumstances, "named">): boolean {
  return named.has(check.id) || (check.origin === "declared" && check.expect === "pass");
}

function failsWholeAsBefore({ base, baseAgain, candidate }: Comparison): boolean {
  return [base, baseAgain ?? null, candidate].every(isRed);
}

/** For a check that reported tests, of which none passed, and that nothing else counts against. */
export function nothingPassed({ candidate, lacking = [] }: Comparison): Ruling {
  const said = testsOf(candidate).find(({ message }) => message)?.message;
  const what = skippedAll(candidate) ? "Every test was skipped" : "No test passed, on the base either";
  const why = said ? ` (${clip(oneLine(said), 160)})` : "";
  const remedy =
    lacking.length > 0
      ? `The tests read ${lacking.join(", ")}, which the check was not given: set what they need, and name it under \`env\``
      : "If the tests need a variable, an ignored file or a service, name it under `env`, `copy` or `reach`";
  return { outcome: "inconclusive", summary: `${what}${why}. ${remedy} in .assay/config.yaml.` };
}

function byTests(comparison: Comparison, tests: TestChanges, circumstances: Circumstances): Ruling {
  const { check, base, candidate } = comparison;
  const { regressed, newlyFailing, stillFailing, gone, notRun } = tests;
  const reported = testsOf(candidate);
  const failing = [...regressed, ...newlyFailing, ...stillFailing];
  const passed = reported.filter(({ status }) => status === "passed").length;

  if (reported.length === 0 && testsOf(base).length > 0)
    return fail("No tests ran, though some did on the base.");
  if (passed + failing.length + gone.length === 0) {
    const endedAsUsual = isGreen(candidate) || base?.exitCode === candidate.exitCode;
    if (endedAsUsual && reported.length > 0) return nothingPassed(comparison);
    if (!endedAsUsual || check.origin === "declared" || circumstances.named.has(check.id))
      return fail("No tests ran.");
    if (!circumstances.hasTestFiles) return { outcome: "skipped", summary: "No tests ran." };
    const summary =
      "No tests ran, though the project has test files; declare the command that runs them under `checks` in .assay/config.yaml.";
    return { outcome: "inconclusive", summary };
  }
  if (failing.length === 0 && !isGreen(candidate))
    return fail(`It ${howItEnded(comparison)}, though no test failed.`);
  if (failing.length > 0 && isGreen(candidate))
    return fail(`It exited with 0, though ${named(failing)} failed.`);

  // Forgiving a page that does not load would pass it unseen.
  const isBlocked = failing.some(({ blocks }) => blocks !== undefined);
  // In a file that the base could not load, a test may be the change's own.
  const known = idsWith("failed", base);
  const isOld = ({ id, file = "" }: FailedTwice) => known.has(id) || !circumstances.changed.has(file);
  const old =
    isBlocked || mustBeGreen(comparison, circumstances) ? [] : oldFailures(comparison).filter(isOld);
  if (failing.length > old.length)
    return fail(`${counted(failing.length, "test")} failed: ${named(failing)}.`);
  if (notRun.length > 0) return fail(`${counted(notRun.length, "test")} did not run: ${named(notRun)}.`);
  return old.length > 0
    ? byOldFailures(comparison, old, circumstances)
    : { outcome: "pass", summary: `${counted(passed, "test")} passed.` };
}

/** For a check whose only failures were there on the base. */
function byOldFailures(
  { check }: Comparison,
  failing: FailedTwice[],
  { witnessed, accepted }: Circumstances,
): Ruling {
  const findings =
    check.expect === "pass" ? withAccepted(stillFailingFindings(check, failing), accepted) : [];
  if (!findings.some(isOpen)) {
    const summary = `Nothing fails but ${counted(failing.length, "test")} that failed on the base too.`;
    return { outcome: "pass", summary, findings, forgiven: failing };
  }
  const summary = `${counted(failing.length, "test")} failed, as on the base: ${named(failing)}.`;
  return { outcome: witnessed ? "review" : "fail", summary, findings };
}

function howItEnded({ candidate: { exitCode } }: Comparison): string {
  return exitCode === null ? "was ended by a signal" : `exited with ${exitCode}`;
}

interface Obstacle {
  outcome: "fail" | "inconclusive";
  summary: string;
}

const inconclusive = (summary: string): Obstacle => ({ outcome: "inconclusive", summary });

/** What kept the check from running to its end on the candidate, and whether the change is to blame. */
function obstacleOf({ check, base, candidate }: Comparison): Obstacle | null {
  const { stage, trouble, output } = candidate;
  const command = `\`${clip(oneLine(candidate.command), 120)}\``;
  const onBaseToo = base?.stage === stage && base.trouble === trouble;

  if (trouble === "disk_full") return inconclusive("The disk is full; free some space and try again.");
  if (stage === "checkout")
    return inconclusive(`The commit could not be checked out: ${clip(oneLine(output), 400)}`);
  const hosts = base?.refused?.hosts.filter((host) => candidate.refused?.hosts.includes(host)) ?? [];
  if (onBaseToo && hosts.length > 0 && (trouble === "network" || (stage === "setup" && trouble === null))) {
    const needs = hosts.map((subject): Need => ({ kind: "reach", subject }));
    return inconclusive(
      `${command} failed on the base too, and the sandbox kept it from ${hosts.join(", ")}. ${needsRemedy(needs)}`,
    );
  }
  switch (trouble) {
    case "network":
      return inconclusive(`${command} could not reach the network; try again when the registry answers.`);
    case "no_browser":
    case "port_taken":
    case "wrong_node":
      return inconclusive(clip(lastLine(output), 400));
    case "outside_code":
      return inconclusive(
        `${clip(output, 300)} from outside the checkout; leave the virtualenv, or declare a \`setup\` that makes a .venv.`,
      );
    case "tool_missing": {
      const missing = `${command} needs a program that was not found (${clip(lastLine(output), 160)})`;
      if (!base) return fail(`${missing}; the change brought this check, so it must bring what it needs.`);
      // A base that got no further says nothing of whether the program was there.
      return onBaseToo || base.stage !== "check"
        ? inconclusive(`${missing}; install it, or correct the command.`)
        : fail(`${missing}, though it ran on the base.`);
    }
    case "no_toolchain":
      // A complaint that the base passed with is not why the change fails.
      if (base && isGreen(base) && lackedToolchain(base.output))
        return fail(`${command} failed, though it passed on the base.`);
      return inconclusive(`${command} ${lackedToolchain(output) ?? "needs a toolchain that its log names"}.`);
    case "unstarted": {
      const unstarted = `${command} could not start its build (${whyUnstarted(output) ?? "its log says why"})`;
      if (base?.stage === "check" && base.trouble === null)
        return fail(`${unstarted}, though it could on the base.`);
      return base
        ? inconclusive(`${unstarted}, as on the base; install what it needs, or declare another check.`)
        : fail(`${unstarted}; the change brought this check, so it must bring what it needs.`);
    }
    case "timed_out": {
      const hung =
        stage === "check"
          ? `${command} timed out after ${check.timeoutMs / 1000} s`
          : `${command} timed out in ${stage}`;
      const advice =
        stage === "check" ? "; if it needs longer, raise the check's `timeout` in .assay/config.yaml." : ".";
      return onBaseToo ? inconclusive(`${hung}, on the base too${advice}`) : fail(`${hung}${advice}`);
    }
    case null:
      if (stage === "check") return null;
      if (stage === "build") return fail(`The build command ${command} failed.`);
      return base?.stage === "setup"
        ? inconclusive(
            `The setup command ${command} failed, on the base too; put it right, or declare another \`setup\`.`,
          )
        : fail(`The change broke the setup command ${command}.`);
  }
}

const remedies: Partial<Record<Trouble, string>> = {
  disk_full: "free some disk space",
  network: "wait until the registry answers",
  no_browser: "install a browser",
  wrong_node: "use a Node that its package manager runs on",
  port_taken: "free the app's port",
};

/** What the candidate's run must be compared with is not known, for a reason that says nothing of the change. */
export function hindranceOf(comparison: Comparison, change: Change): Obstacle | null {
  const { base, baseAgain, oldTests } = comparison;
  const runs: [string, CheckRun | null | undefined][] = [
    ["on the base", base],
    ["on the base a second time", baseAgain],
    ["with the old tests", oldTests?.run],
  ];
  for (const [where, run] of runs) {
    const remedy = run?.trouble && remedies[run.trouble];
    if (remedy || run?.stage === "checkout")
      return inconclusive(
        `It could not run ${where}: ${remedy ?? "see that the base can be checked out"}, and try again.`,
      );
  }
  if (lacksOldTests(comparison, change)) return inconclusive("It did not run with the old tests; try again.");
  return null;
}
