import { posix } from "node:path";
import type { Witness } from "../../protocol/verdict.ts";
import { type Change, type Comparison, isGreen, isRed } from "./comparison.ts";
import type { TestChanges } from "./tests.ts";

const looksLikeTest = /(^|\/)(tests?|specs?|__tests__)\/|(^|[/._-])(tests?|specs?)[._-][^/]*$|Tests?\.\w+$/;

/** The base's own tests that went from red to green, or the whole check if it never gives a report. */
export function baseWitnesses(
  { check, base, candidate }: Comparison,
  tests: TestChanges,
  change: Change,
): Witness[] {
  const witness = (test: string): Witness => ({ check: check.id, test, origin: "base" });
  const changed = new Set(change.files.map(({ path }) => path));
  // Where no file is named, any test that changed, or a file that the command names, may be the reason.
  const mayBeRewritten =
    check.run.split(/[\s"'=;&|()<>]+/).some((word) => changed.has(posix.join(check.cwd, word))) ||
    change.files.some((file) => file.change !== "added" && looksLikeTest.test(file.path));

  if (base?.report.state === "none" && candidate.report.state === "none") {
    return !check.report && isRed(base) && isGreen(candidate) && !mayBeRewritten ? [witness(check.run)] : [];
  }
  return tests.fixed
    .filter(({ file }) => (file === undefined ? !mayBeRewritten : !changed.has(file)))
    .map(({ name }) => witness(name));
}
