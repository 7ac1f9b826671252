import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Repository } from "../platform/repository.ts";
import { AssayError } from "../protocol/errors.ts";
import type { Check, Criterion } from "./contract.ts";

const defaultTimeoutMs = 10 * 60_000;

export const checkIdPattern = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:-]{0,63}$/u;

export function declaredCheck(id: string, run: string): Check {
  return {
    id,
    run,
    origin: "declared",
    kind: "test",
    cwd: ".",
    when: [],
    expect: "pass",
    timeoutMs: defaultTimeoutMs,
    covers: null,
    report: null,
    hidden: null,
  };
}

/** `name`, else the first of `name-2`, `name-3`… that no check has. */
export function freeId(name: string, taken: Check[]): string {
  let id = name;
  for (let count = 2; taken.some((check) => check.id === id); count++) id = `${name}-${count}`;
  return id;
}

/** One check for each id: the last one given, in the place of the first. */
export function byId(checks: Check[]): Check[] {
  return [...new Map(checks.map((check) => [check.id, check])).values()];
}

export interface Joined {
  checks: Check[];
  /** Points a criterion that names a check which was merged away at the one that runs its command. */
  retie(criterion: Criterion): Criterion;
}

/**
 * `own` checks add to the `project`'s and keep their names; one of the project's under the same name becomes
 * `project:NAME`. The same command runs once, on the stricter terms of the two.
 */
export function addChecks(project: Check[], own: Check[], prefix = "project"): Joined {
  const added = [...own];
  const kept: Check[] = [];
  const mergedInto = new Map<string, string>();
  for (const check of project) {
    const isShadowed = own.some(({ id }) => id === check.id);
    const twins = added.filter((each) => runsAlike(each, check));
    const twin = twins.find(({ id }) => id === check.id) ?? twins[0];
    if (twin) {
      added[added.indexOf(twin)] = stricter(twin, check);
      if (!isShadowed) mergedInto.set(check.id, twin.id);
    } else {
      const id = isShadowed ? freeId(`${prefix}:${check.id}`, [...project, ...own, ...kept]) : check.id;
      kept.push({ ...check, id });
    }
  }
  const surviving = (ids: string[]) => [...new Set(ids.map((id) => mergedInto.get(id) ?? id))];
  return {
    checks: [...kept, ...added],
    retie: (criterion) => ({
      ...criterion,
      checks: surviving(criterion.checks),
      preserves: surviving(criterion.preserves),
    }),
  };
}

export function runsAlike(one: Check, other: Check): boolean {
  const commandOf = ({ run, cwd, hidden, render }: Check) => [run, cwd, hidden, render];
  return isDeepStrictEqual(commandOf(one), commandOf(other));
}

function stricter(own: Check, project: Check): Check {
  const isAlwaysDue = own.when.length === 0 || project.when.length === 0;
  return {
    ...own,
    when: isAlwaysDue ? [] : [...new Set([...own.when, ...project.when])],
    expect: project.expect === "pass" ? "pass" : own.expect,
    timeoutMs: own.timeoutMs === defaultTimeoutMs ? project.timeoutMs : own.timeoutMs,
    covers: own.covers ?? project.covers,
    report: own.report ?? project.report,
  };
}

/** They are held in memory while their check runs. */
const maxMegabytes = 64;

interface HiddenFolder {
  path: string;
  /** Relative to it, with forward slashes. */
  files: string[];
}

/** The check's hidden tests, in Assay's private state. Null for a check that has none. */
export function hiddenFolder({ stateDir }: Repository, { id, hidden }: Check): HiddenFolder | null {
  if (hidden === null) return null;
  const path = join(stateDir, "hidden", hidden);
  const files = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? filesBelow(path) : [];
  const bytes = files.reduce((sum, file) => sum + statSync(join(path, file)).size, 0);
  if (bytes > maxMegabytes * 2 ** 20) {
    throw new AssayError(
      "hidden_too_large",
      `The hidden tests of the check ${id}, in ${path}, are larger than ${maxMegabytes} MB.`,
      "Keep only the tests there, without installed packages or large data.",
    );
  }
  if (files.length > 0) return { path, files };
  throw new AssayError(
    "hidden_missing",
    `The check ${id} has \`hidden: ${hidden}\`, but there is no folder with files at ${path}.`,
    "Put its tests in that folder, or take `hidden` out of the check.",
  );
}

/** The Owner's links are followed, so that the tests can live elsewhere. */
function filesBelow(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => name !== ".git")
    .sort()
    .flatMap((name) => {
      const found = statSync(join(folder, name), { throwIfNoEntry: false });
      if (found?.isDirectory()) return filesBelow(join(folder, name)).map((file) => `${name}/${file}`);
      return found?.isFile() ? [name] : [];
    });
}
