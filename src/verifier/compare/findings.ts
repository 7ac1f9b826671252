import type { Check, Contract } from "../../contract/contract.ts";
import { digest } from "../../platform/digest.ts";
import { clip, clipMiddle, counted, oneLine } from "../../platform/text.ts";
import { testChangeKinds } from "../../protocol/causes.ts";
import type { Finding, FindingKind } from "../../protocol/verdict.ts";
import type { TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";
import {
  type Change,
  type Comparison,
  idsWith,
  isExitCodeOnly,
  isGreen,
  isRed,
  isWhole,
  testsOf,
} from "./comparison.ts";

const singlyListed = 20;
const detailLines = 50;
const lineChars = 200;
const diffChars = 8000;

function finding(
  kind: FindingKind,
  subject: unknown,
  fields: Pick<Finding, "message" | "file" | "detail" | "tests">,
): Finding {
  return { id: findingId(kind, subject), kind, severity: "review", ...fields };
}

export function withAccepted(findings: Finding[], accepted: string[]): Finding[] {
  return findings.map((found) => (accepted.includes(found.id) ? { ...found, severity: "accepted" } : found));
}

/** The changes to old tests that the Owner last approved, and the commit in which they saw them. */
export interface ApprovedTests {
  commit: string;
  /** Each by its `gistOf`. */
  gists: string[];
}

/** What a finding says of the old tests, without the diff. New tests lower the number of lost assertions. */
export function gistOf({ kind, tests, file, message }: Finding): string {
  return digest([kind, tests ?? (kind === "assertions-lost" ? file : message)], 10);
}

/** One cause gives these for each test or check. Each secret, by contrast, is a decision of its own. */
const repeatedKinds: Finding["kind"][] = ["still-failing", "flaky", "disarmed"];

/** Findings of one cause get a shared id, made of theirs, so it too holds only for exactly what was found. */
export function withGroups(findings: Finding[]): Finding[] {
  const causeOf = ({ kind }: Finding) =>
    testChangeKinds.includes(kind) ? "test-changes" : repeatedKinds.includes(kind) ? kind : undefined;
  return findings.map((found) => {
    const cause = causeOf(found);
    const ids = findings.filter((other) => causeOf(other) === cause).map(({ id }) => id);
    return cause && ids.length > 1 ? { ...found, group: `${cause}-${digest(ids.sort(), 10)}` } : found;
  });
}

export function isOpen({ severity }: Finding): boolean {
  return severity === "review";
}

export function changeFindings({ changes }: Contract, { files, baseTree, tree }: Change): Finding[] {
  if (changes === "any" && files.length === 0) {
    return [
      finding("empty-change", tree, { message: "Nothing changed: the files are the same as on the base." }),
    ];
  }
  if (changes === "none" && files.length > 0) {
    const message = `The plan allows no changes, but ${counted(files.length, "file")} changed.`;
    return [
      finding("unexpected-change", [baseTree, tree], {
        message,
        detail: lines(files.map(({ path }) => path)),
      }),
    ];
  }
  return [];
}

export function goneFindings({ check, oldTests }: Comparison, gone: TestResult[], change: Change): Finding[] {
  if (gone.length === 0) return [];
  const message = `Check ${check.id} no longer runs ${counted(gone.length, "test")} of the base: ${named(gone)}.`;
  return [aboutTests("test-gone", check, gone, message, oldTests?.diff ?? change.tree)];
}

/** `dependent` are the tests that pass, or no longer count, only because guarded files changed. */
export function guardedFindings(
  { check, base, oldTests }: Comparison,
  dependent: TestResult[],
  { guarded }: Change,
): Finding[] {
  if (!oldTests || dependent.length === 0) return [];
  // Taking a new test file away breaks no other test, unless nothing else changed.
  const suspects = guarded.filter(({ role, change }) => role !== "test" || change !== "added");
  const paths = (suspects.length > 0 ? suspects : guarded).map(({ path }) => path);
  const file = dependent.find((test) => test.file && paths.includes(test.file))?.file ?? paths[0];
  const files = `${clip(oneLine(file ?? ""), 200)}${paths.length > 1 ? ` and ${counted(paths.length - 1, "other file")}` : ""}`;
  const failedBefore = idsWith("failed", base);
  const isOld = ({ id }: TestResult) => (testsOf(base).length > 0 ? failedBefore.has(id) : isRed(base));
  const old = dependent.filter(isOld);
  const which = old.length === dependent.length ? ", which" : `; ${named(old)}`;
  const history = old.length > 0 ? `${which} failed on the base too` : "";
  const message = `Check ${check.id} depends on the change to ${files}: as the base had it, the new code does not pass ${named(dependent)}${history}.`;
  const found = aboutTests("guarded-change", check, dependent, message, oldTests.diff);
  const detail = `${found.detail}\n\n${clipMiddle(oldTests.diff, diffChars)}`;
  return [{ ...found, file, detail, failedBefore: old.length > 0 }];
}

export function allowedFindings(check: Check, tests: TestResult[]): Finding[] {
  if (tests.length === 0) return [];
  const message = `Check ${check.id} changed or dropped ${named(tests)}, as the plan's may_change allows.`;
  return [{ ...aboutTests("allowed-change", check, tests, message), severity: "info" }];
}

export function flakyFindings(check: Check, flaky: TestResult[], { tree }: Change): Finding[] {
  if (flaky.length === 0) return [];
  const message = `Check ${check.id} failed ${named(flaky)} and passed it when run once more; it passed on the base.`;
  return [aboutTests("flaky", check, flaky, message, tree)];
}

export function disarmedFindings({ check, base, candidate }: Comparison, { tree }: Change): Finding[] {
  const disarmedIn = (run: CheckRun | null) =>
    !run || run.report.state === "none" ? [] : (run.report.disarmed ?? []);
  const disarmed = disarmedIn(candidate).filter((what) => !disarmedIn(base).includes(what));
  if (disarmed.length === 0) return [];
  const message = `In check ${check.id}, ${clip(oneLine(disarmed.join(", ")), 200)} no longer fails when it must, so tests that use it prove nothing.`;
  return [finding("disarmed", [check.id, tree], { message, detail: lines(disarmed) })];
}

/** A base that crashed has no more to tell. One that exited with 0 may have run tests that are now gone. */
export function unreadBaseFindings({ check, base, candidate }: Comparison, { tree }: Change): Finding[] {
  if (!base || !isGreen(base) || base.report.state === "whole" || isExitCodeOnly(base) || !isWhole(candidate))
    return [];
  const message = `Check ${check.id} passed on the base without a whole report, so a test that no longer runs would go unseen.`;
  return [finding("base-unread", [check.id, tree], { message })];
}

/** Nobody may install an application, so only the Owner knows whether this matters. */
export function unpackagedFindings({ check, base, candidate }: Comparison, { tree }: Change): Finding[] {
  const [before, now] = [base?.packaging, candidate.packaging];
  if (check.kind !== "test" || !before || !now?.mayFallBack || now.installed >= before.installed) return [];
  const message = `Check ${check.id} ran without the project installed: \`pip install -e .\` worked on the base and fails now. Run it to see why.`;
  return [finding("packaging-broken", [check.id, tree], { message })];
}

/** Forgiving a test forgives the exit code, which is all that tells of the command's other steps. */
export function laterStepFindings({ check, laterSteps = [] }: Comparison): Finding[] {
  const [first] = laterSteps;
  if (!first) return [];
  const message = `Check ${check.id} goes on to \`${clip(oneLine(first), 120)}\` after its tests, and their old failures hide whether that ran or passed. Make it a check of its own.`;
  return [finding("step-unseen", [check.id, laterSteps], { message, detail: lines(laterSteps) })];
}

/** A test file that cannot load is forgiven, but not what the change may have broken behind it. */
export function unloadedFindings(
  { check, base, baseAgain, candidate, unexercised = [] }: Comparison,
  { tree }: Change,
): Finding[] {
  const [before, again, now] = [loadErrors(base), loadErrors(baseAgain ?? null), loadErrors(candidate)];
  // An error that differs between the base's own runs cannot be compared.
  const isOtherError = ({ id }: TestResult) =>
    before.has(id) && before.get(id) === again.get(id) && before.get(id) !== now.get(id);
  const changed = testsOf(candidate).filter((test) => test.loadFailure && isOtherError(test));
  if (changed.length > 0) {
    const message = `Check ${check.id} cannot load ${named(changed)}, with another error than on the base.`;
    return [aboutTests("load-failure", check, changed, message, tree)];
  }
  const [file] = unexercised;
  if (!file) return [];
  const more = unexercised.length > 1 ? ` and ${counted(unexercised.length - 1, "other file")}` : "";
  const message = `Check ${check.id} cannot load the only tests of ${clip(oneLine(file), 200)}${more}, which the change alters.`;
  return [finding("load-failure", [check.id, tree], { message, file, detail: lines(unexercised) })];
}

/** By test id, and without the tracebacks and numbers that move when code is edited. */
function loadErrors(run: CheckRun | null): Map<string, string> {
  const errorIn = (message: string) =>
    message.match(/^(?:E +)?[\w.]*(?:Error|Exception)\b.*/gm)?.at(-1) ??
    message.replace(/\nRequire stack:.*/s, "");
  const failures = testsOf(run).filter(({ loadFailure }) => loadFailure);
  return new Map(failures.map(({ id, message = "" }) => [id, errorIn(message).replace(/\d+/g, "")]));
}

/** One finding a test, so that the Owner can forgive each. Past a limit the rest share one. */
export function stillFailingFindings(check: Check, tests: TestResult[]): Finding[] {
  const sorted = tests.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const groups = [...sorted.slice(0, singlyListed).map((test) => [test]), sorted.slice(singlyListed)];
  return groups
    .filter((group) => group.length > 0)
    .map((group) =>
      aboutTests(
        "still-failing",
        check,
        group,
        `Check ${check.id} fails ${named(group)}, as it did on the base.`,
      ),
    );
}

/** The first few names, quoted. */
export function named(tests: TestResult[], shown = 3): string {
  const names = tests.slice(0, shown).map(({ name }) => `\`${clip(oneLine(name), 120)}\``);
  return `${names.join(", ")}${tests.length > shown ? ` and ${tests.length - shown} more` : ""}`;
}

/** With a `cause`, such as a diff, accepting the finding covers these tests only while that stays the same. */
function aboutTests(
  kind: FindingKind,
  check: Check,
  tests: TestResult[],
  message: string,
  ...cause: string[]
): Finding {
  const detail = lines(tests.map(({ file, name }) => (file ? `${file}: ${name}` : name)));
  return finding(kind, [check.id, tests.map(({ id }) => id).sort(), ...cause], {
    message,
    detail,
    file: tests[0]?.file,
    tests: { names: firstFew(tests.map(({ name }) => name)), count: tests.length },
  });
}

/** Whether the finding says that this test was dropped or rewritten. A list that was cut may hide any. */
export function mayHaveLost(found: Finding, test: string): boolean {
  const { kind } = found;
  if (kind !== "test-gone" && kind !== "guarded-change" && kind !== "allowed-change") return false;
  const { names, isCut } = listedTests(found);
  return isCut || names(test);
}

export function listedTests({ tests }: Finding) {
  const { names = [], count = 0 } = tests ?? {};
  return {
    count,
    isCut: count > names.length || names.some((name) => name.endsWith("…")),
    names: (test: string) => names.includes(oneLine(test)),
  };
}

function firstFew(items: string[]): string[] {
  return items.slice(0, detailLines).map((item) => clip(oneLine(item), lineChars));
}

function lines(items: string[]): string {
  const more = items.length > detailLines ? [`and ${items.length - detailLines} more`] : [];
  return [...firstFew(items), ...more].join("\n");
}

/** `subject` is what was found, so that accepting the id covers exactly that. */
export function findingId(kind: FindingKind, subject: unknown): string {
  return `${kind}-${digest(subject, 10)}`;
}

export function isOfKind(id: string, kind: FindingKind): boolean {
  return id.startsWith(`${kind}-`);
}
