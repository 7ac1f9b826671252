import type { Check } from "./contract.ts";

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
