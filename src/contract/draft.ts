import { distance } from "fastest-levenshtein";
import { gitPath, pathMatcher, realPath } from "../platform/paths.ts";
import type { Repository } from "../platform/repository.ts";
import { clip, counted } from "../platform/text.ts";
import type { ContractFlags, ObjectiveSource } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import type { Words } from "../protocol/next-steps.ts";
import { unmetNeeds } from "./access.ts";
import {
  addChecks,
  byId,
  checkIdPattern,
  declaredCheck,
  freeId,
  hiddenFolder,
  type Joined,
  runsAlike,
} from "./checks.ts";
import { type Config, type FrontMatter, readConfig, rootGlob, staysInside } from "./config.ts";
import type { Check, Contract } from "./contract.ts";
import { detectChecks, openCommit } from "./detect.ts";
import { runName } from "./name.ts";
import { likelyName, problemsError, readPlanText } from "./owner-file.ts";
import type { Plan } from "./plan.ts";
import { cleanText, objectiveCriteria, tieSoleCriterion } from "./revise.ts";
import type { Mention } from "./ties.ts";

/** What a contract says when nobody has given an objective. */
export const noObjective = "The change passes the project's checks";

interface Draft {
  name: string;
  contract: Contract;
  planPath: string | null;
  /** The plan's budget. */
  tokens: number | null;
  /** What the Owner wrote that will not have the effect they may expect, and what to do. */
  warnings: Words[];
  /** Without those about uncounted work and open questions, which a review shows line by line. */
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
  const plan = await readSource(source ?? { objective: noObjective });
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

  const { terms, slips } = await termsOf(repository, base, config, frontMatter);
  const contract: Contract = {
    objective: plan.text,
    criteria: planPath ? plan.criteria.map(retie) : tieSoleCriterion(plan.criteria, checks, preserving),
    checks,
    ...(earlier && stillOmitted(earlier, checks)),
    ...omitted,
    ...terms,
    setup: given(flags.setup) ?? terms.setup,
    inputs: earlier?.inputs ?? given(flags.inputs)?.map(rootGlob) ?? frontMatter.inputs ?? [],
  };
  for (const { id, line } of plan.strays)
    warnings.push(`${planPath}:${line}: The tie to ${id} has no effect, because that line is no criterion.`);
  const later = [...slips, ...(await unmetNeeds(repository.root, contract))];
  return {
    name: runName(plan.title),
    contract,
    planPath,
    tokens: frontMatter.tokens ?? null,
    warnings: [...warnings, ...leftOutOf(plan, planPath), ...later],
    otherWarnings: [...warnings, ...later],
  };
}

/** What a config and a plan's front matter set together, besides checks. `slips` warn of mistaken globs. */
export async function termsOf(repository: Repository, base: string, config: Config, stated: FrontMatter) {
  const fromBoth = (key: "copy" | "env" | "reach" | "read" | "protect") => [
    ...new Set([...(config[key] ?? []), ...(stated[key] ?? [])]),
  ];
  const written = fromBoth("protect");
  const files = written.length > 0 ? (await openCommit(repository, base)).files : [];
  const { protect, warnings: slips } = await mendProtect(written, files);
  const terms = {
    setup: stated.setup ?? config.setup ?? null,
    build: stated.build ?? config.build ?? [],
    copy: fromBoth("copy"),
    env: fromBoth("env"),
    reach: fromBoth("reach"),
    ...(fromBoth("read").length > 0 && { read: fromBoth("read") }),
    protect,
    mayChange: stated.may_change ?? [],
    changes: stated.changes ?? "any",
  };
  return { terms, slips };
}

/** What no verdict on the plan will speak for. A plan's review has a finding for each. */
export function leftOutOf(
  { uncounted, questions }: Pick<Plan, "uncounted" | "questions">,
  file: string | null,
): string[] {
  const listed = (headline: string, passages: Plan["uncounted"]) =>
    passages.length > 0
      ? [
          [
            `${file}: ${headline}`,
            ...passages.map(({ text, line }) => `  line ${line}: ${clip(text, 100)}`),
          ].join("\n"),
        ]
      : [];
  const items = counted(uncounted.length, "work item");
  return [
    ...listed(
      `The verdict will not cover ${items} outside the criteria. List what must be done under "Acceptance criteria".`,
      uncounted,
    ),
    ...listed(`The plan leaves ${counted(questions.length, "question")} open.`, questions),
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
      questions: [],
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

interface Sources {
  flags: ContractFlags;
  /** Where the flags' commands run. */
  cwd: string;
  configured: Check[];
  planned: Check[];
  /** Ids that the plan's criteria name. */
  named: string[];
  detect(): Promise<Check[]>;
}

interface Choice extends Joined, Pick<Contract, "detectsLate" | "replaced"> {
  /** Ids that came from `--preserves`. */
  preserving: string[];
  /** Every check that a criterion could have named. */
  known: Check[];
}

/**
 * The project's checks, which are the config's or else the detected ones, and the plan's. Flags replace both.
 * One that a criterion names always runs.
 */
async function chooseChecks(sources: Sources): Promise<Choice> {
  const { flags, cwd, configured, planned, named, detect } = sources;
  const values = [...(flags.checks ?? []), ...(flags.preserves ?? [])];
  const declared = [...configured, ...planned];
  const isUndeclaredId = (name: string) =>
    checkIdPattern.test(name) && !declared.some(({ id }) => id === name);
  const needsDetection = configured.length === 0 || [...values, ...named].some(isUndeclaredId);
  const detected = needsDetection ? await detect() : [];
  const known = byId([...detected, ...declared]);
  const project = configured.length > 0 ? configured : detected;
  const namedBesides = (chosen: Check[]) =>
    known.filter(({ id }) => named.includes(id) && !chosen.some((check) => check.id === id));
  const usual = addChecks([...project, ...namedBesides([...project, ...planned])], planned);
  if (values.length === 0) {
    const detectsLate = project.length === 0 && planned.length > 0;
    return { ...usual, preserving: [], known, ...(detectsLate && { detectsLate }) };
  }

  const witnessing = flagChecks("check", flags.checks ?? [], cwd, known, []);
  const preserving = flagChecks("preserves", flags.preserves ?? [], cwd, known, witnessing);
  const chosen = [...witnessing, ...preserving];
  const checks = byId([...chosen, ...namedBesides(chosen)]);
  const replaced = usual.checks
    .filter((check) => !checks.some((each) => runsAlike(each, check)))
    .map(({ id, run }) => ({ id, run }));
  return {
    checks,
    retie: (criterion) => criterion,
    preserving: preserving.map(({ id }) => id).filter((id) => !witnessing.some((check) => check.id === id)),
    known: byId([...known, ...chosen]),
    ...(replaced.length > 0 && { replaced }),
  };
}

function flagChecks(flag: string, values: string[], cwd: string, known: Check[], earlier: Check[]): Check[] {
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
      same
        ? { ...same, origin: "declared", kind: "test" }
        : { ...declaredCheck(freeId(flag, taken), value), cwd },
    );
  }
  return checks;
}

/**
 * A `protect` glob that matches none of `files` may guard a file that is yet to come, so it stays. Where it is more
 * likely a slip, what was meant is protected too.
 */
async function mendProtect(
  globs: string[],
  files: string[],
): Promise<{ protect: string[]; warnings: string[] }> {
  const protect = [...globs];
  const warnings: string[] = [];
  const isLive = async (glob: string) => files.some(await pathMatcher([glob]));
  for (const glob of globs) {
    if (await isLive(glob)) continue;
    const slashed = glob.replaceAll("\\", "/");
    const readings = [slashed, `**/${slashed}`, respelt(slashed, files)];
    const meant = readings[(await Promise.all(readings.map(isLive))).indexOf(true)];
    if (meant) protect.push(meant);
    const effect = meant
      ? `\`${meant}\` is protected too. Correct it`
      : "it guards only files that are yet to come";
    warnings.push(`\`protect: ${glob}\` matches no file, so ${effect}.`);
  }
  return { protect: [...new Set(protect)], warnings };
}

/** Each name in the glob, as the nearest one at its depth is spelt. */
function respelt(glob: string, files: string[]): string {
  let paths = files.map((file) => file.split("/"));
  const names = glob.split("/").map((name, depth) => {
    if (/[*?{[]/.test(name)) return name;
    // Short names and numbered ones are near each other by design.
    const slips = name.length < 5 || /\d/.test(name) ? 0 : Math.min(2, name.length - 4);
    const gap = (other: string) => (other === name ? -1 : distance(name.toLowerCase(), other.toLowerCase()));
    const known = [...new Set(paths.flatMap((path) => path[depth] ?? []))];
    const [meant = name] = known.filter((other) => gap(other) <= slips).sort((a, b) => gap(a) - gap(b));
    paths = paths.filter((path) => path[depth] === meant);
    return meant;
  });
  return names.join("/");
}
