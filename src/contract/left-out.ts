import { posix } from "node:path";
import { pathMatcher } from "../platform/paths.ts";
import type { Repository } from "../platform/repository.ts";
import { clip, counted, oneLine } from "../platform/text.ts";
import { declaredCheck, freeId } from "./checks.ts";
import { type Check, type Contract, namedChecks } from "./contract.ts";
import { asId, ecosystems, manifestNames, openCommit, thisMachine } from "./detect.ts";
import { ancestors, type Ecosystem, type Folder, isAuxiliary, type Suite } from "./ecosystems/ecosystem.ts";

/** A change, and the checks that were chosen for it. */
interface Subject {
  base: string;
  commit: string;
  paths: string[];
  contract: Contract;
  checks: Check[];
}

/** The tests that belong to what a change touches, and that the chosen checks miss. */
export interface LeftOut {
  /** Extra checks for those that can be run. */
  checks: Check[];
  /** The extra checks that the base does not have. */
  late: Check[];
  /** Names the rest. */
  gaps: string[];
  /** The project has tests, and no check runs any. */
  untested: boolean;
}

interface Missed extends Omit<Suite, "refusal"> {
  cwd: string;
  isNew: boolean;
  refusal: keyof typeof reasons | null;
}

const maxExtraChecks = 8;
const maxGaps = 8;
const reasons = {
  restless: "it watches or rewrites files",
  needs_services: "it seems to need a browser or a service",
  optional: "the main test script does not call it",
  sample: "it belongs to an example, a template or the docs",
  undeclared: "no declared check is known to run those tests",
  no_setup: "the declared setup may not install what it needs",
  too_many: `only ${maxExtraChecks} checks are added for one change`,
};
const prose = /\.(md|rst|adoc)$/i;
const sampleFolder = /(^|\/)(examples?|samples?|templates?|docs?)\//;
const testFolder = /(^|\/)(tests?|__tests__)\/./;

/** `reported` are the files in which the chosen checks ran tests. */
export async function findLeftOut(
  repository: Repository,
  { base, commit, paths, contract, checks }: Subject,
  reported: string[],
): Promise<LeftOut> {
  const [before, after] = await Promise.all([openCommit(repository, base), openCommit(repository, commit)]);
  const detects =
    contract.checks.length === 0 ||
    contract.detectsLate ||
    checks.some(({ origin }) => origin === "detected");
  const tests = checks.filter(({ kind }) => kind === "test");
  const missed: Missed[] = [];
  for (const project of await touchedProjects(before, after, paths)) {
    const cwd = project.path;
    const hasOwnCheck = tests.some((check) => check.cwd === cwd);
    if (!detects && (hasOwnCheck || cwd === ".")) continue;
    for (const ecosystem of ecosystems) {
      const old = await suitesOf(before.at(cwd), ecosystem);
      const suites = old.length > 0 ? old : await suitesOf(project, ecosystem);
      if (suites.length === 0) continue;
      if (!hasOwnCheck && (await isReached(project, ecosystem, tests, reported))) continue;
      const isNew = old.length === 0;
      const lacksSetup =
        isNew &&
        contract.setup !== null &&
        (await ecosystem.setup?.(project, thisMachine()))?.commands.length;
      for (const suite of suites) {
        if (tests.some((check) => check.cwd === cwd && check.run.endsWith(suite.run))) continue;
        // The folder's check is this suite under another command.
        if (hasOwnCheck && !isNew && suite.name === "test" && suite.refusal !== "restless") continue;
        const refusal = sampleFolder.test(`${cwd}/`) ? "sample" : lacksSetup ? "no_setup" : suite.refusal;
        missed.push({ ...suite, cwd, isNew, refusal: detects ? refusal : "undeclared" });
      }
    }
  }
  return settle(missed, checks);
}

function settle(missed: Missed[], chosen: Check[]): LeftOut {
  const checks: Check[] = [];
  const late: Check[] = [];
  const gaps: string[] = [];
  for (const { name, run, cwd, isNew, refusal } of missed) {
    const reason = refusal ?? (checks.length < maxExtraChecks ? null : "too_many");
    if (reason) {
      const place = cwd === "." ? "" : ` in ${clip(oneLine(cwd), 200)}/`;
      const next = "To run it, declare it in .assay/config.yaml.";
      gaps.push(`\`${clip(run, 200)}\`${place} was not run: ${reasons[reason]}. ${next}`);
      continue;
    }
    const label = cwd === "." ? name : `${name}-${posix.basename(cwd)}`;
    const id = freeId(clip(asId(label), 60), [...chosen, ...checks]);
    const check: Check = { ...declaredCheck(id, run), origin: "detected", cwd, extra: true };
    checks.push(check);
    if (isNew) late.push(check);
  }
  const unlisted = gaps.splice(maxGaps).length;
  if (unlisted > 0) gaps.push(`${counted(unlisted, "more test command")} did not run either.`);
  const hasTests = [...chosen, ...checks].some(({ kind }) => kind === "test");
  return { checks, late, gaps, untested: !hasTests && missed.some(({ refusal }) => refusal !== "sample") };
}

/** For each changed file, the nearest project above it that has tests. Fixtures are no projects. */
async function touchedProjects(before: Folder, after: Folder, paths: string[]): Promise<Folder[]> {
  const isProject = ({ path, has }: Folder) =>
    path === "." ||
    (manifestNames.some(has) &&
      !testFolder.test(path) &&
      !isAuxiliary(`${path}/`.replace(sampleFolder, "$1")));
  const hasTests = async (folder: Folder) =>
    (await Promise.all(ecosystems.map((ecosystem) => suitesOf(folder, ecosystem)))).flat().length > 0;
  const homes = new Set(
    after.files.filter((path) => manifestNames.includes(posix.basename(path))).map(posix.dirname),
  );
  const homeOf = (path: string): string =>
    path === "." || homes.has(path) ? path : homeOf(posix.dirname(path));
  const projects = new Set<Folder>();
  for (const home of new Set(paths.filter((path) => !prose.test(path)).map(homeOf))) {
    for (const folder of [after.at(home), ...ancestors(after.at(home))].filter(isProject)) {
      if (!(await hasTests(folder)) && !(await hasTests(before.at(folder.path)))) continue;
      projects.add(folder);
      break;
    }
  }
  // A project that the change takes out of the root's workspace is touched too.
  if (paths.some((path) => /^(package\.json|pnpm-workspace\.yaml|Cargo\.toml)$/.test(path))) {
    for (const home of [...homes].filter((path) => path !== ".")) {
      for (const { reaches } of ecosystems) {
        const isDropped =
          (await reaches?.(before, before.at(home))) && !(await reaches?.(after, after.at(home)));
        if (isDropped && isProject(after.at(home))) projects.add(after.at(home));
      }
    }
  }
  return [...projects];
}

/** Every way to run the folder's tests, the usual one first. */
async function suitesOf(folder: Folder, ecosystem: Ecosystem): Promise<Suite[]> {
  const { test } = await ecosystem.checks(folder, thisMachine());
  const others = (await ecosystem.suites?.(folder)) ?? [];
  if (!test) return others;
  const usual = others.find(({ run }) => test.endsWith(run));
  return [
    { name: "test", run: test, refusal: usual?.refusal ?? null },
    ...others.filter((suite) => suite !== usual),
  ];
}

/** Whether a check of a folder above runs the project's tests. */
async function isReached(
  project: Folder,
  { reaches }: Ecosystem,
  tests: Check[],
  reported: string[],
): Promise<boolean> {
  if (reported.some((file) => file.startsWith(`${project.path}/`))) return true;
  const checked = ancestors(project).filter(({ path }) => tests.some(({ cwd }) => cwd === path));
  return (await Promise.all(checked.map((folder) => reaches?.(folder, project)))).includes(true);
}

/**
 * A `when` that matches no file would skip its check for ever. Such a glob is read from the check's folder if
 * it matches there. A check that is left with none that can match runs as an extra one.
 */
export async function mendWhen(
  repository: Repository,
  { commit, paths, contract, checks }: Omit<Subject, "base">,
): Promise<{ checks: Check[]; gaps: string[] }> {
  if (checks.every(({ when }) => when.length === 0)) return { checks, gaps: [] };
  const files = [...paths, ...(await openCommit(repository, commit)).files];
  const canMatch = async (glob: string) => files.some(await pathMatcher([glob]));
  const mended: Check[] = [];
  const gaps: string[] = [];
  for (const check of checks) {
    const when: string[] = [];
    let isLive = check.when.length === 0 || namedChecks(contract).includes(check.id);
    for (const glob of check.when) {
      const readings = [glob, posix.join(check.cwd, glob)];
      const live = readings[(await Promise.all(readings.map(canMatch))).indexOf(true)];
      isLive ||= live !== undefined;
      when.push(live ?? glob);
    }
    mended.push(isLive ? { ...check, when } : { ...check, when: [], extra: true });
    if (!isLive) {
      const globs = clip(oneLine(when.join(", ")), 200);
      gaps.push(
        `The \`when\` of check ${check.id} (${globs}) matches no file of the repository, so it was ignored.`,
      );
    }
  }
  return { checks: mended, gaps };
}
