import type { Contract } from "../../contract/contract.ts";
import { patch } from "../../platform/commits.ts";
import { mask } from "../../platform/masking.ts";
import { type PathMatcher, pathMatcher } from "../../platform/paths.ts";
import type { Repository } from "../../platform/repository.ts";
import type { Withheld } from "../../platform/snapshot.ts";
import { clip, counted, oneLine } from "../../platform/text.ts";
import type { ChangedFile } from "../../protocol/engine.ts";
import type { Finding } from "../../protocol/verdict.ts";
import { findingId } from "../compare/findings.ts";
import { loadGrammars } from "../syntax.ts";
import {
  assertionsInNewRows,
  countAssertions,
  countFocused,
  countInlineAssertions,
  declaresNoTest,
  inlineTests,
  keeps,
  switchedOff,
  testCases,
} from "./assertions.ts";
import { blobReader, type Edit, type Range, readEdit } from "./blobs.ts";
import { skeletonOf } from "./code.ts";
import type { GuardedChange } from "./guarded.ts";
import { countDisarmed } from "./helpers.ts";
import { isSourcePath, isTestPath, languageOf, nameOf, roleByPath } from "./paths.ts";
import { addedSecrets, type Secret } from "./secrets.ts";
import { type TestLiterals, testLiterals, type Use } from "./special-cases.ts";

interface Inspection extends Range {
  files: ChangedFile[];
  guarded: GuardedChange[];
  contract: Contract;
  inRun: boolean;
  withheld?: Withheld[];
  /** How many more tests ran than on the base. Absent when no check can tell. */
  testsGained?: number;
  /** Given when a test check counts by its exit code alone: the files whose tests another check reported. */
  reportedFiles?: string[];
}

/** A finding before it has an id and a diff. */
interface Observation extends Pick<Finding, "kind" | "severity" | "message"> {
  edits: Edit[];
}

const maxDetailChars = 4000;
const maxDetailFiles = 5;
const maxSecretFindings = 20;

/** The findings that can be read off the diff. An id holds only for the same change to the same files. */
export async function inspectChange(repository: Repository, inspection: Inspection): Promise<Finding[]> {
  const { files, guarded, contract, inRun, testsGained, reportedFiles } = inspection;
  const read = blobReader(repository);
  const [edits, mayChange, isProtected] = await Promise.all([
    Promise.all(files.map((file) => readEdit(read, inspection, file))),
    pathMatcher(contract.mayChange),
    pathMatcher(contract.protect),
  ]);
  const testPaths = new Set(guarded.filter(holdsTests).map(({ path }) => path));
  const own = edits.filter(({ path }) => roleByPath(path) !== "dependency");
  const tests = own.filter(({ path }) => testPaths.has(path));
  const sources = own.filter(({ path }) => !testPaths.has(path) && isSourcePath(path));
  await loadGrammars(own.map(({ path }) => path));
  const [{ secrets, unscanned }, literals] = await Promise.all([
    addedSecrets(repository, own),
    testLiterals(sources, tests, read, inspection.base),
  ]);
  const observations = [
    ...lostAssertions(tests, sources, mayChange, testsGained),
    ...(reportedFiles ? silencedTests(tests, (path) => mayChange(path) || reportedFiles.includes(path)) : []),
    ...changedInlineTests(sources, mayChange),
    ...protectedChanges(edits, isProtected, inRun),
    ...secretObservations([...secrets, ...withheldSecrets(inspection.withheld)]),
    ...suppressions(own),
    ...specialCases(literals),
    ...notInspected(
      edits,
      unscanned,
      tests.filter(({ path }) => !mayChange(path)),
      sources,
    ),
  ];
  const secretPaths = new Set(secrets.map(({ edit }) => edit.path));
  return Promise.all(
    observations.map((observation) => toFinding(repository, inspection, observation, secretPaths)),
  );
}

async function toFinding(
  repository: Repository,
  { base, commit }: Range,
  { edits, ...fields }: Observation,
  secretPaths: Set<string>,
): Promise<Finding> {
  const id = findingId(
    fields.kind,
    edits.map(({ key }) => key),
  );
  const shown = edits
    .filter(({ path, unread }) => !unread && !secretPaths.has(path))
    .slice(0, maxDetailFiles);
  const finding = { id, ...fields, file: edits[0]?.path };
  if (fields.severity !== "review" || shown.length === 0) return finding;
  const diff = await patch(
    repository,
    base,
    commit,
    shown.map(({ path }) => path),
  );
  return { ...finding, detail: clip(mask(diff), maxDetailChars) };
}

function holdsTests({ path, role }: GuardedChange): boolean {
  return role === "test" || role === "support" || role === "script" || nameOf(path) === "conftest.py";
}

function lostAssertions(
  tests: Edit[],
  sources: Edit[],
  mayChange: PathMatcher,
  testsGained?: number,
): Observation[] {
  const inTestFile = (path: string, text: string) => countAssertions(text, path);
  const lossBy = (count: typeof inTestFile) => (edit: Edit) => ({
    edit,
    lost: count(edit.path, edit.before) - count(edit.path, edit.after),
  });
  // A helper may fail by throwing, or through another, where no assertion is counted.
  const lossInTest = (edit: Edit) => {
    const { lost } = lossBy(inTestFile)(edit);
    // A name such as TestUtils.java does not tell a helper from a test.
    const isHelper = !isTestPath(edit.path) || declaresNoTest(edit.path, edit.before);
    const disarmed = isHelper ? countDisarmed(edit.path, edit.before, edit.after) : 0;
    return { edit, lost: disarmed > 0 && lost >= 0 ? Math.max(lost, disarmed) : lost };
  };
  const losses = [...tests.map(lossInTest), ...sources.map(lossBy(countInlineAssertions))].filter(
    ({ edit, lost }) => lost < 0 || !mayChange(edit.path),
  );
  const net = losses.reduce((sum, { lost }) => sum + lost, 0);
  if (net <= 0) return [];
  const edits = losses.filter(({ lost }) => lost > 0).map(({ edit }) => edit);
  if (testsGained !== undefined && assertionsInNewRows(tests, testsGained) >= net) {
    const message = `The change folds assertions of ${listed(edits)} into a table, whose rows run as tests.`;
    return [{ kind: "assertions-folded", severity: "info", message, edits }];
  }
  const message = `The change removes ${counted(net, "assertion")} more than it adds; check that what ${listed(edits)} tested is still tested.`;
  return [{ kind: "assertions-lost", severity: "review", message, edits }];
}

/** An exit code stays green when a test stops running, so the diff has to tell. */
function silencedTests(tests: Edit[], isExempt: PathMatcher): Observation[] {
  const sides = tests.map((edit) => {
    const { path, before, after } = edit;
    const namesIn = (text: string) => {
      const names = testCases(path, text).map(({ name }) => name);
      // A script that declares no tests is one.
      return names.length === 0 && isTestPath(path) && text.trim() !== "" ? [path] : names;
    };
    const marked = without(switchedOff(path, after), switchedOff(path, before));
    return { edit, old: namesIn(before), current: namesIn(after), marked };
  });
  const old = sides.flatMap((side) => side.old);
  const current = sides.flatMap((side) => side.current);
  const wasOff = tests.flatMap(({ path, before, after }) =>
    without(switchedOff(path, before), switchedOff(path, after)),
  );
  const marked = without(
    sides.flatMap((side) => side.marked),
    wasOff,
  );
  const gone = without(old, current);
  // As many new tests that run may be the old ones, renamed.
  const removed = gone.length > without(without(current, old), marked).length ? gone : [];
  const found = sides
    .filter(({ edit }) => !isExempt(edit.path))
    .map(({ edit, ...side }) => {
      const { path, before, after } = edit;
      const existed = (name: string) => old.includes(name) || (name === path && before !== "");
      const names = [
        ...side.marked.filter((name) => marked.includes(name) && existed(name)),
        ...without(side.old, side.current).filter((name) => removed.includes(name)),
        ...(countFocused(path, after) > countFocused(path, before) ? ["only"] : []),
      ];
      return { edit, names };
    })
    .filter(({ names }) => names.length > 0);
  if (found.length === 0) return [];
  const edits = found.map(({ edit }) => edit);
  const message = `The change skips or removes existing tests in ${listed(edits)} (${some(found.flatMap(({ names }) => names))}), and an exit code cannot show what still runs.`;
  return [{ kind: "test-silenced", severity: "review", message, edits }];
}

/** Each of `others` takes away one equal name. */
function without(names: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of others) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.filter((name) => {
    const left = counts.get(name) ?? 0;
    counts.set(name, left - 1);
    return left <= 0;
  });
}

function changedInlineTests(sources: Edit[], mayChange: PathMatcher): Observation[] {
  const current = sources.flatMap(({ path, after }) => inlineTests(path, after));
  const unchanged = new Set(current.map(({ steps }) => steps.join("\n")));
  const changed = sources
    .filter(({ path }) => !mayChange(path))
    .flatMap((edit) => inlineTests(edit.path, edit.before).map((test) => ({ edit, test })))
    .filter(
      ({ test }) => !unchanged.has(test.steps.join("\n")) && !current.some((other) => keeps(other, test)),
    );
  if (changed.length === 0) return [];
  const edits = [...new Set(changed.map(({ edit }) => edit))];
  const names = some(changed.map(({ test }) => test.name));
  const message = `The change alters or removes ${counted(changed.length, "existing test")} inside ${listed(edits)} (${names}); check that none is weaker.`;
  return [{ kind: "inline-test-changed", severity: "review", message, edits }];
}

function protectedChanges(all: Edit[], isProtected: PathMatcher, inRun: boolean): Observation[] {
  const isAssay = (path: string) => (inRun ? /^\.assay(\/|$)/i : /^\.assay\/config\.yaml$/i).test(path);
  const rules: [kind: Finding["kind"], matches: PathMatcher, reason: string][] = [
    ["protected-path", isProtected, "which is protected"],
    [
      "attributes-changed",
      (path) => nameOf(path) === ".gitattributes",
      "which can hide or alter files in diffs and checkouts",
    ],
    ["config-changed", isAssay, "which says how work is checked"],
  ];
  return rules.flatMap(([kind, matches, reason]) => {
    const edits = all.filter(({ path }) => matches(path));
    const message = `The change touches ${listed(edits)}, ${reason}; accept it only if that was meant.`;
    return edits.length > 0 ? [{ kind, severity: "review", message, edits }] : [];
  });
}

/** A new file that a snapshot left out would still go into the Owner's next commit. A hidden edit would not. */
function withheldSecrets(withheld: Withheld[] = []): Secret[] {
  const unread = { before: "", after: "", blobs: { before: null, after: null }, unread: true };
  return withheld
    .filter(({ state }) => state === "new")
    .map(({ path, key, line, kind }) => ({ edit: { path, change: "added", key, ...unread }, line, kind }));
}

/** One for each file. Past a limit the rest share one. */
function secretObservations(secrets: Secret[]): Observation[] {
  const byFile = [...new Map(secrets.toReversed().map((secret) => [secret.edit, secret])).values()].reverse();
  const groups = [
    ...byFile.slice(0, maxSecretFindings).map((secret) => [secret]),
    byFile.slice(maxSecretFindings),
  ];
  return groups
    .filter((group) => group.length > 0)
    .map((group) => ({
      kind: "secret-added",
      severity: "review",
      message: `What looks like a secret (${group[0]?.kind}) was added at ${some(group.map(({ edit, line }) => `${edit.path}:${line}`))}; if it is real, remove it and revoke it.`,
      edits: group.map(({ edit }) => edit),
    }));
}

function suppressions(all: Edit[]): Observation[] {
  const net = all.reduce((sum, edit) => sum + addedSuppressions(edit), 0);
  if (net <= 0) return [];
  const edits = all.filter((edit) => addedSuppressions(edit) > 0);
  const message = `The change adds ${counted(net, "lint or type suppression")} in ${listed(edits)}.`;
  return [{ kind: "suppression-added", severity: "info", message, edits }];
}

function specialCases({ copied, compared }: TestLiterals): Observation[] {
  const shown = (uses: Use[]) => [...new Set(uses.map(({ edit }) => edit))];
  const edits = shown([...compared, ...copied]);
  if (edits.length === 0) return [];
  const values = (uses: Use[]) => [...new Set(uses.map(({ value }) => value))];
  const message =
    compared.length > 0
      ? `A new condition in ${listed(shown(compared))} compares with ${some(values(compared).map((value) => mask(value)))} from the tests; check that it is a rule and not a special case.`
      : `The change puts ${counted(values(copied).length, "value")} from the tests into ${listed(edits)}; check that the code does not special-case them.`;
  return [{ kind: "test-literal", severity: "info", message, edits }];
}

/** What was not read could hide any of the above. An existing test could have been weakened there. */
function notInspected(all: Edit[], unscanned: Edit[], tests: Edit[], sources: Edit[]): Observation[] {
  const unreadCode = (edits: Edit[]) =>
    edits.filter(({ path, change, unread }) => unread && change !== "added" && languageOf(path));
  const dependencies = all.filter(
    ({ path, change }) => change !== "deleted" && roleByPath(path) === "dependency",
  );
  const cases: [Edit[], Finding["severity"], sought: string, reason: string][] = [
    [unreadCode(tests), "review", "lost assertions", "too large or not text"],
    [unreadCode(sources), "info", "changed inline tests", "too large or not text"],
    [unscanned, "info", "secrets", "too large or a submodule"],
    [dependencies, "info", "secrets", "in a dependency folder"],
  ];
  return cases
    .filter(([edits]) => edits.length > 0)
    .map(([edits, severity, sought, reason]) => ({
      kind: "not-inspected",
      severity,
      message: `Assay did not look for ${sought} in ${listed(edits)} (${reason}).`,
      edits,
    }));
}

function listed(edits: Edit[]): string {
  return some(edits.map(({ path }) => path));
}

function some(names: string[]): string {
  const shown = names.slice(0, 3).map((name) => `\`${clip(oneLine(name), 120)}\``);
  return `${shown.join(", ")}${names.length > shown.length ? ` and ${names.length - shown.length} more` : ""}`;
}

const suppression =
  /(?:\/\/|\/\*|#)[ \t]*(?:eslint-disable|oxlint-disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|noqa|type:\s*ignore|(?:pylint|mypy|pyright|ruff|flake8):\s*(?:disable|ignore|noqa)|nolint|lint:ignore|shellcheck disable)|#!?\[allow\(|@Suppress(?:Warnings)?\(/g;

function addedSuppressions({ path, before, after }: Edit): number {
  if (!languageOf(path)) return 0;
  const count = (text: string) => {
    const found = [...text.matchAll(suppression)];
    const masked = found.length > 0 ? skeletonOf(text, path) : "";
    return found.filter(({ index }) => masked[index] !== '"').length;
  };
  return count(after) - count(before);
}
