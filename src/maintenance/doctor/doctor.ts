import type { Host, Surroundings } from "../../objective/host.ts";
import { preferences } from "../../objective/host.ts";
import type { RunOptions } from "../../objective/machine/state.ts";
import { chooseOptions } from "../../objective/options.ts";
import { logChanges, logConfiguration } from "../../objective/store/setup-log.ts";
import { openRepository, type Repository } from "../../platform/repository.ts";
import { sandboxProblem } from "../../platform/sandbox/open.ts";
import { counted } from "../../platform/text.ts";
import type { Diagnosis, DoctorReport } from "../../protocol/doctor.ts";
import type { DoctorRequest } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { attempt, broken, failed, note, ok } from "./diagnosis.ts";
import { testModels } from "./model.ts";
import { overheadOf } from "./overhead.ts";
import { testProject } from "./project.ts";
import { testBrowser, testGh, testGit, testNode } from "./tools.ts";

type Findings = Pick<DoctorReport, "diagnoses" | "overhead">;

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
  if (repository) logTools(repository, tools);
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

function noRepository({ code, message, nextStep }: AssayError): Diagnosis {
  return (code === "no_repository" ? note : broken)("repository", message, nextStep);
}

function noOptions(error: AssayError): Diagnosis {
  if (error.code !== "no_model") return failed("user config", error);
  return note("model", `${error.message} \`verify\` needs none.`, error.nextStep);
}

async function testSandbox(host: Host, { sandbox }: DoctorRequest): Promise<Diagnosis> {
  const user = await attempt(() => preferences({ ...host, onWarning: undefined }));
  const isOff = (sandbox ?? (user instanceof AssayError ? "on" : user.sandbox)) === "off";
  const problem = await sandboxProblem();
  if (problem) return (isOff ? note : broken)("sandbox", problem.message, problem.nextStep);
  return isOff
    ? note("sandbox", "It starts, but is turned off: commands run with your own rights.", "Use --sandbox on.")
    : ok("sandbox", "It starts.");
}

function logTools(repository: Repository, tools: Diagnosis[]): void {
  logChanges(repository, "tool", Object.fromEntries(tools.map(({ name, message }) => [name, message])));
}

async function testAgent(
  surroundings: Surroundings,
  options: RunOptions,
  base: string,
  others: Diagnosis[],
  signal: AbortSignal,
): Promise<Findings> {
  const overhead = await attempt(() => overheadOf(surroundings, options, base, signal));
  if (overhead instanceof AssayError) {
    if (overhead.code === "agent_on_subscription")
      return { diagnoses: [note("agent", overhead.message)], overhead: null };
    const cause = others.find(({ message }) => message === overhead.message);
    const diagnosis = cause ? note("agent", `Not tested: see ${cause.name}.`) : failed("agent", overhead);
    return { diagnoses: [diagnosis], overhead: null };
  }
  const cost = `${counted(overhead.tokens, "token")} before any task (prompt, tools, AGENTS.md and profile)`;
  return { diagnoses: [ok("agent", `${options.executor}, with an overhead of ${cost}.`)], overhead };
}
