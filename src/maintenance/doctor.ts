import { tmpdir } from "node:os";
import { execa } from "execa";
import { pendingAccess } from "../contract/access.ts";
import type { Check, Contract } from "../contract/contract.ts";
import { detectSetup } from "../contract/detect.ts";
import { draftContract } from "../contract/draft.ts";
import { checkInstructions } from "../contract/profiles.ts";
import { unlimitedAccount } from "../model/account.ts";
import { meter } from "../model/meter.ts";
import { type Host, preferences, type Surroundings } from "../objective/host.ts";
import type { RunOptions } from "../objective/machine/state.ts";
import { chooseOptions, modelUnder } from "../objective/options.ts";
import { callsOutsideRuns } from "../objective/store/run-store.ts";
import { logChanges, logConfiguration } from "../objective/store/setup-log.ts";
import { browserAdvice, findBrowser } from "../platform/browser.ts";
import { commandEnvironment } from "../platform/environment.ts";
import { openRepository, type Repository } from "../platform/repository.ts";
import { sandboxProblem } from "../platform/sandbox/open.ts";
import { hostShell } from "../platform/shell.ts";
import { snapshot } from "../platform/snapshot.ts";
import { counted, isVersionAtLeast } from "../platform/text.ts";
import type { Diagnosis, DoctorReport } from "../protocol/doctor.ts";
import type { DoctorRequest } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep, piecesOf, textOf, type Words, worded } from "../protocol/next-steps.ts";
import type { Role } from "../protocol/usage.ts";
import { projectEnvironment } from "../verifier/workbench.ts";
import { overheadOf } from "./overhead.ts";

/** Tests what a run in `folder` would need. Whatever is broken, the rest is still tested where it can be. */
export async function doctor(folder: string, host: Host, request: DoctorRequest): Promise<DoctorReport> {
  const { signal = new AbortController().signal, onProgress = () => {} } = request;
  const opened = await attempt(() => openRepository(folder));
  if (opened instanceof AssayError && opened.code === "no_folder") throw opened;
  const repository = opened instanceof AssayError ? null : opened;

  onProgress("Testing the tools and the project");
  const [basics, { diagnoses: project, start }] = await Promise.all([
    Promise.all([testGit(), testNode(), testSandbox(host, request), testGh()]),
    opened instanceof AssayError ? { diagnoses: [noRepository(opened)], start: null } : testProject(opened),
  ]);
  const needed = start?.contract.checks.some(({ render }) => render) ?? false;
  const tools = [...basics, await testBrowser({ needed })];
  const versions = Object.fromEntries(tools.map(({ name, message }) => [name, message]));
  if (repository) logChanges(repository, "tool", versions);
  signal.throwIfAborted();

  const options = await attempt(() => chooseOptions(host, request, {}));
  if (options instanceof AssayError)
    return report([...tools, ...project, noOptions(options), untested], null);
  onProgress("Asking the model");
  const models = await testModels({ host, repository, options, signal });
  if (!repository || !start) return report([...tools, ...project, ...models, untested], null);

  await logConfiguration(repository, { ...start, options });
  onProgress("Measuring the agent's overhead");
  const others = [...tools, ...project, ...models];
  const { diagnoses, overhead } = await testAgent({ repository, host }, options, start.base, others, signal);
  return report([...others, ...diagnoses], overhead);
}

const untested = note("agent", "Not tested: that takes a model, and a repository in which a run can start.");

function report(diagnoses: Diagnosis[], overhead: DoctorReport["overhead"]): DoctorReport {
  return { version: 1, ok: diagnoses.every(({ state }) => state !== "broken"), diagnoses, overhead };
}

function noRepository(error: AssayError): Diagnosis {
  return failed("repository", error, error.code === "no_repository" ? note : broken);
}

function noOptions(error: AssayError): Diagnosis {
  if (error.code !== "no_model") return failed("user config", error);
  return {
    ...note("model", `${error.message} \`verify\` needs none.`, error.words.nextStep),
    code: error.code,
  };
}

async function testSandbox(host: Host, { sandbox }: DoctorRequest): Promise<Diagnosis> {
  const user = await attempt(() => preferences({ ...host, onWarning: undefined }));
  const isOff = (sandbox ?? (user instanceof AssayError ? "on" : user.sandbox)) === "off";
  const problem = await sandboxProblem();
  if (problem) return failed("sandbox", problem, isOff ? note : broken);
  return isOff
    ? note(
        "sandbox",
        "It starts, but is turned off: commands run with your own rights.",
        nextStep("turn_sandbox_on"),
      )
    : ok("sandbox", "It starts.");
}

async function testAgent(
  surroundings: Surroundings,
  options: RunOptions,
  base: string,
  others: Diagnosis[],
  signal: AbortSignal,
): Promise<Pick<DoctorReport, "diagnoses" | "overhead">> {
  const overhead = await attempt(() => overheadOf(surroundings, options, base, signal));
  if (overhead instanceof AssayError) {
    if (overhead.code === "agent_on_subscription")
      return { diagnoses: [note("agent", overhead.message)], overhead: null };
    const cause = others.find(({ code }) => code === overhead.code);
    const diagnosis = cause ? note("agent", `Not tested: see ${cause.name}.`) : failed("agent", overhead);
    return { diagnoses: [diagnosis], overhead: null };
  }
  const cost = `${counted(overhead.tokens, "token")} before any task (prompt, tools, AGENTS.md and profile)`;
  return { diagnoses: [ok("agent", `${options.executor}, with an overhead of ${cost}.`)], overhead };
}

const versionTimeoutMs = 10_000;

async function testGit(): Promise<Diagnosis> {
  const version = await versionOf("git");
  const fix = "Install git 2.38 or later, and put it on PATH.";
  if (!version) return broken("git", "It is not on PATH, or does not start.", fix);
  return isVersionAtLeast(version, "2.38")
    ? ok("git", version)
    : broken("git", `${version} is too old.`, fix);
}

function testNode(): Diagnosis {
  const version = process.versions.node;
  return isVersionAtLeast(version, "20")
    ? ok("node", version)
    : broken("node", `${version} is too old.`, "Install Node 20 or later.");
}

async function testGh(): Promise<Diagnosis> {
  const version = await versionOf("gh");
  return version
    ? ok("gh", version)
    : note("gh", "It is not on PATH. No run needs it.", "To work with pull requests, install GitHub's CLI.");
}

/** The one that a rendered check would use. */
async function testBrowser({ needed }: { needed: boolean }): Promise<Diagnosis> {
  const lacking = (cause: string) =>
    needed
      ? broken("browser", cause, browserAdvice)
      : note("browser", `${cause} Only rendered checks need one.`, browserAdvice);
  const browser = findBrowser();
  if (typeof browser !== "string") return lacking(browser.message);
  // There, `--version` would open a window.
  if (process.platform === "win32") return ok("browser", browser);
  const version = await versionOf(browser);
  return version ? ok("browser", `${browser} ${version}`) : lacking(`${browser} does not start.`);
}

/** Not in the project's folder, where Windows would look for the program first. */
async function versionOf(program: string): Promise<string | undefined> {
  const { failed, stdout } = await execa(program, ["--version"], {
    cwd: tmpdir(),
    env: { ...commandEnvironment(), GH_NO_UPDATE_NOTIFIER: "1" },
    extendEnv: false,
    stdin: "ignore",
    timeout: versionTimeoutMs,
    reject: false,
  });
  return failed ? undefined : /\d+(\.\d+)+/.exec(stdout)?.[0];
}

/** Outside a repository there is no place to record a call. */
interface Asker {
  host: Host;
  repository: Repository | null;
  options: RunOptions;
  signal: AbortSignal;
}

/** The least that every provider accepts. A reply that is cut there still shows that the model answers. */
const replyTokens = 16;
const timeoutMs = 60_000;

/** One tiny request for each model that a run or the Planner would use. */
async function testModels(asker: Asker): Promise<Diagnosis[]> {
  const { model, judgeModel, plannerModel } = asker.options;
  const judge =
    judgeModel && judgeModel !== model ? [ask(asker, "judge model", judgeModel, "evaluator")] : [];
  const planner =
    plannerModel && ![model, judgeModel].includes(plannerModel)
      ? [ask(asker, "planner model", plannerModel, "planner")]
      : [];
  return Promise.all([ask(asker, "model", model, "executor"), ...judge, ...planner]);
}

async function ask(asker: Asker, name: string, id: string, role: Role): Promise<Diagnosis> {
  const { host, repository, options, signal } = asker;
  const model = await attempt(() => modelUnder(host, options, id));
  if (model instanceof AssayError) return failed(name, model);
  const account = unlimitedAccount(repository ? callsOutsideRuns(repository).append : undefined);
  const deadline = AbortSignal.timeout(timeoutMs);
  const result = await meter(model, role, account).send({
    system: "This tests the connection.",
    messages: [{ role: "user", text: "Reply with OK." }],
    tools: [],
    maxOutputTokens: replyTokens,
    signal: AbortSignal.any([signal, deadline]),
  });
  signal.throwIfAborted();
  if (result.kind === "reply") return ok(name, `${id} answers.`);
  if (deadline.aborted) {
    return broken(
      name,
      `${id} gave no answer in ${timeoutMs / 1000} s.`,
      "Check its server, then try again.",
    );
  }
  // The message holds the next step too. A run waits out a rate limit.
  const isPassing = result.kind === "failure" && result.code === "rate_limited";
  return (isPassing ? note : broken)(name, result.message);
}

/** What a run would start from. */
interface Start {
  base: string;
  contract: Contract;
}

const lookUpTimeoutMs = 10_000;

/** `start` is null when no run could start here. */
async function testProject(repository: Repository): Promise<{ diagnoses: Diagnosis[]; start: Start | null }> {
  const taken = await attempt(() => snapshot(repository));
  if (taken instanceof AssayError) return { diagnoses: [failed("repository", taken)], start: null };
  const base = taken.commit;
  const found = ok("repository", repository.root);
  const draft = await attempt(async () => {
    const { contract, warnings } = await draftContract(repository, base, null, {});
    return { contract, warnings: [...warnings, ...(await checkInstructions(repository, base))] };
  });
  if (draft instanceof AssayError) return { diagnoses: [found, failed("config", draft)], start: null };

  const { contract, warnings } = draft;
  const access = pendingAccess(repository, contract).map((grant) => `\`${grant}\``);
  if (access.length > 0) warnings.push(`A run will ask you to approve ${access.join(", ")}.`);
  const config =
    warnings.length > 0
      ? note("config", warnings.flatMap((warning) => piecesOf("\n", warning)).slice(1))
      : ok("config", "No mistake found.");
  const start = { base, contract };
  return { diagnoses: [found, config, ...(await testChecks(repository, start))], start };
}

/** Looks for each check's program. Running the checks is left to `verify`. */
async function testChecks(repository: Repository, { base, contract }: Start): Promise<Diagnosis[]> {
  if (contract.checks.length === 0) {
    const cause = "None is declared or detected, so nothing could be proven.";
    return [note("checks", cause, ["Name one ", nextStep("name_check"), "."])];
  }
  const { commands, managers = [] } = await detectSetup(repository, base, contract);
  const hasSetup = commands.length + contract.build.length > 0;
  const diagnose = async (check: Check): Promise<Diagnosis> => {
    const name = `check ${check.id}`;
    const program = programOf(check.run);
    const env = projectEnvironment(contract, repository.root, check.cwd);
    const isFetched = managers.some((manager) => manager.name === program);
    if (!program || isFetched || (await isInstalled(program, repository.root, env))) {
      return ok(name, `${check.run} (${check.origin}, not run)`);
    }
    const cause = `\`${check.run}\` needs ${program}, which is not on PATH.`;
    return hasSetup && !commands.some((command) => programOf(command) === program)
      ? note(name, cause, "Install it, unless the project's setup does.")
      : broken(name, cause, "Install it, or change the check in .assay/config.yaml.");
  };
  return Promise.all(contract.checks.map(diagnose));
}

/** The first word, when it is a bare name, which is safe in a shell line. */
function programOf(command: string): string | undefined {
  return /^\w[\w.+-]*(?=\s|$)/.exec(command)?.[0];
}

async function isInstalled(program: string, cwd: string, env: Record<string, string>): Promise<boolean> {
  // `where` does not know the commands that cmd.exe has built in.
  if (/^(cd|set|echo|call|if|for|exit)$/i.test(program)) return true;
  const line = `${process.platform === "win32" ? "where" : "command -v"} ${program}`;
  const { exitCode } = await hostShell.run({ line, cwd, env, timeoutMs: lookUpTimeoutMs, writable: [] });
  return exitCode === 0;
}

function ok(name: string, message: string): Diagnosis {
  return { name, state: "ok", message, fix: null };
}

function note(name: string, message: Words, fix: Words | null = null): Diagnosis {
  const hasStep = worded(message, fix ?? []).wording !== undefined;
  return {
    name,
    state: "note",
    message: textOf(message),
    fix: fix && textOf(fix),
    ...(hasStep && { words: { message, fix } }),
  };
}

function broken(name: string, message: Words, fix: Words | null = null): Diagnosis {
  return { ...note(name, message, fix), state: "broken" };
}

/** What the Owner can put right becomes a value, so that the other tests go on. */
async function attempt<T>(work: () => T | Promise<T>): Promise<T | AssayError> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof AssayError) return error;
    throw error;
  }
}

function failed(name: string, { code, words }: AssayError, as = broken): Diagnosis {
  return { ...as(name, words.message, words.nextStep), code };
}
