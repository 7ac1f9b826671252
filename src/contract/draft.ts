import { gitPath, realPath } from "../platform/paths.ts";
import type { Repository } from "../platform/repository.ts";
import { clip, counted, oneLine } from "../platform/text.ts";
import type { ContractFlags, ObjectiveSource } from "../protocol/engine.ts";
import type { Words } from "../protocol/next-steps.ts";
import { chooseChecks } from "./choose-checks.ts";
import { readConfig } from "./config.ts";
import { type Config, rootGlob, staysInside } from "./config-schema.ts";
import type { Check, Contract } from "./contract.ts";
import { detectChecks, openCommit } from "./detect.ts";
import { hiddenFolder } from "./hidden.ts";
import { runName } from "./name.ts";
import { unmetNeeds } from "./needs.ts";
import type { Plan } from "./plan.ts";
import { likelyName, problemsError } from "./problems.ts";
import { mendProtect } from "./protect.ts";
import { readPlanText } from "./read-text.ts";
import { cleanText, objectiveCriteria, tieSoleCriterion } from "./revise.ts";
import type { Mention } from "./ties.ts";

export interface Draft {
  name: string;
  contract: Contract;
  planPath: string | null;
  /** The plan's budget. */
  tokens: number | null;
  /** What the Owner wrote that will not have the effect they may expect, and what to do. */
  warnings: Words[];
  /** Without those about work that no criterion counts, which a review shows line by line. */
  otherWarnings: Words[];
}

/** A plan adds to the config, which beats detection; flags beat all three. No source means `verify` without a plan. */
export async function draftContract(
  repository: Repository,
  base: string,
  source: ObjectiveSource | null,
  flags: ContractFlags,
  /** The contract that this one revises. */
  earlier?: Contract,
): Promise<Draft> {
  const plan = await readSource(source ?? { objective: "The change passes the project's checks" });
  const planPath = source && "plan" in source ? source.plan : null;
  const { frontMatter } = plan;
  const { config: committed, warnings } = await readConfig(repository, base);
  const config = earlier ? carriedOver(earlier, committed, frontMatter.checks !== undefined) : committed;
  const { checks, retie, preserving, known, ...omitted } = await chooseChecks({
    flags,
    cwd: folderWithin(repository, flags.folder),
    configured: config.checks ?? [],
    planned: frontMatter.checks ?? [],
    named: plan.mentions.map(({ id }) => id),
    detect: () => detectChecks(repository, base),
  });
  if (planPath) refuseUnknownChecks(plan.mentions, known, planPath);
  for (const check of checks) hiddenFolder(repository, check);

  const fromBoth = (key: "copy" | "env" | "reach" | "read" | "protect") => [
    ...new Set([...(config[key] ?? []), ...(frontMatter[key] ?? [])]),
  ];
  const written = fromBoth("protect");
  const mended = await mendProtect(
    written,
    written.length > 0 ? (await openCommit(repository, base)).files : [],
  );
  const contract: Contract = {
    objective: plan.text,
    criteria: planPath ? plan.criteria.map(retie) : tieSoleCriterion(plan.criteria, checks, preserving),
    checks,
    ...(earlier && stillOmitted(earlier, checks)),
    ...omitted,
    setup: given(flags.setup) ?? frontMatter.setup ?? config.setup ?? null,
    build: frontMatter.build ?? config.build ?? [],
    copy: fromBoth("copy"),
    env: fromBoth("env"),
    reach: fromBoth("reach"),
    ...(fromBoth("read").length > 0 && { read: fromBoth("read") }),
    protect: mended.protect,
    inputs: earlier?.inputs ?? given(flags.inputs)?.map(rootGlob) ?? frontMatter.inputs ?? [],
    mayChange: frontMatter.may_change ?? [],
    changes: frontMatter.changes ?? "any",
  };
  for (const { id, line } of plan.strays)
    warnings.push(`${planPath}:${line}: The tie to ${id} has no effect, because that line is no criterion.`);
  const later = [...mended.warnings, ...(await unmetNeeds(repository.root, contract))];
  return {
    name: runName(plan.title),
    contract,
    planPath,
    tokens: frontMatter.tokens ?? null,
    warnings: [...warnings, ...uncountedWarnings(plan, planPath), ...later],
    otherWarnings: [...warnings, ...later],
  };
}

/** One warning for them all. A plan's review lists each. */
function uncountedWarnings({ uncounted }: Pick<Plan, "uncounted">, file: string | null): string[] {
  const [first] = uncounted;
  if (!first) return [];
  const named = uncounted.slice(0, 3).map(({ text }) => `"${clip(oneLine(text), 60)}"`);
  return [
    `${file}:${first.line}: The verdict will not cover ${counted(uncounted.length, "work item")} outside the criteria: ` +
      `${named.join(", ")}${uncounted.length > named.length ? "…" : "."} List what must be done under "Acceptance criteria".`,
  ];
}

/** A revision keeps the run's settings. One that declares its checks anew drops the earlier plan's. */
function carriedOver(earlier: Contract, config: Config, declaresChecks: boolean): Config {
  const { checks, setup, build, copy, env, reach, read, protect } = earlier;
  const fromFlags = checks.filter(({ id }) => /^(check|preserves)(-\d+)?$/.test(id));
  const kept = declaresChecks ? [...(config.checks ?? []), ...fromFlags] : checks;
  return { checks: kept, setup: setup ?? undefined, build, copy, env, reach, read, protect };
}

function stillOmitted(earlier: Contract, checks: Check[]): Pick<Contract, "detectsLate" | "replaced"> {
  const { detectsLate } = earlier;
  const replaced = earlier.replaced?.filter(({ run }) => !checks.some((check) => check.run === run)) ?? [];
  return { ...(detectsLate && { detectsLate }), ...(replaced.length > 0 && { replaced }) };
}

async function readSource(source: ObjectiveSource): Promise<Omit<Plan, "lines" | "listsCriteria">> {
  if (!("plan" in source)) {
    const text = cleanText(source.objective, "objective");
    return {
      title: text,
      text,
      frontMatter: {},
      criteria: objectiveCriteria(text),
      mentions: [],
      strays: [],
      uncounted: [],
    };
  }
  const markdown = source.text ?? readPlanText(source.plan);
  const { parsePlan } = await import("./plan.ts");
  return parsePlan(markdown, source.plan);
}

function folderWithin({ root }: Repository, folder = root): string {
  const path = gitPath(realPath(root), realPath(folder));
  return path && staysInside(path) ? path : ".";
}

/** Null when the flag was not used. An empty value, as in `--setup ""`, asks for none. */
function given(values: string[] = []): string[] | null {
  return values.length > 0 ? values.filter((value) => value.trim()) : null;
}

function refuseUnknownChecks(mentions: Mention[], known: Check[], file: string): void {
  const ids = known.map(({ id }) => id);
  const problems = mentions
    .filter(({ id }) => !ids.includes(id))
    .map(({ id, line }) => {
      const likely = likelyName(id, ids);
      const others = ids.length > 0 ? `, or use one of: ${ids.join(", ")}` : "";
      const hint = likely
        ? `Did you mean \`${likely}\`?`
        : `Declare it under \`checks:\` in the front matter${others}.`;
      return { line, message: `There is no check named ${JSON.stringify(id)}. ${hint}` };
    });
  if (problems.length > 0) throw problemsError("bad_plan", file, problems);
}
