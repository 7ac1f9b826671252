import type { ContractFlags } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { byId, checkIdPattern, declaredCheck, freeId } from "./checks.ts";
import type { Check } from "./contract.ts";

interface Sources {
  flags: ContractFlags;
  /** The config's checks, then the plan's. */
  declared: Check[];
  /** Ids that the plan's criteria name. */
  named: string[];
  detect(): Promise<Check[]>;
}

interface Choice {
  checks: Check[];
  /** Ids that came from `--preserves`. */
  preserving: string[];
  /** Every check that a criterion could have named. */
  known: Check[];
}

/** The flags' checks, else the declared ones, else the detected ones; and any that a criterion names. */
export async function chooseChecks({ flags, declared, named, detect }: Sources): Promise<Choice> {
  const values = [...(flags.checks ?? []), ...(flags.preserves ?? [])];
  const isUndeclaredId = (name: string) =>
    checkIdPattern.test(name) && !declared.some(({ id }) => id === name);
  const needsDetection = values.length + declared.length === 0 || [...values, ...named].some(isUndeclaredId);
  const detected = needsDetection ? await detect() : [];
  const known = byId([...detected, ...declared]);

  const witnessing = flagChecks("check", flags.checks ?? [], known, []);
  const preserving = flagChecks("preserves", flags.preserves ?? [], known, witnessing);
  const chosen =
    [[...witnessing, ...preserving], declared, detected].find((checks) => checks.length > 0) ?? [];
  const alsoNamed = known.filter(({ id }) => named.includes(id) && !chosen.some((check) => check.id === id));
  return {
    checks: byId([...chosen, ...alsoNamed]),
    preserving: preserving.map(({ id }) => id).filter((id) => !witnessing.some((check) => check.id === id)),
    known: byId([...known, ...chosen]),
  };
}

function flagChecks(flag: string, values: string[], known: Check[], earlier: Check[]): Check[] {
  const checks: Check[] = [];
  for (const value of new Set(values.map((each) => each.trim()))) {
    if (!value) {
      throw new AssayError(
        "bad_flag",
        `--${flag} is empty.`,
        `Give it a command, such as --${flag} "npm test".`,
      );
    }
    const same = known.find(({ id }) => id === value);
    const taken = [...known, ...earlier, ...checks];
    checks.push(
      same ? { ...same, origin: "declared", kind: "test" } : declaredCheck(freeId(flag, taken), value),
    );
  }
  return checks;
}
