import { fork } from "node:child_process";
import { unescape as percentDecoded } from "node:querystring";
import { createBirpc } from "birpc";
import * as z from "zod";
import type { Host, Model } from "../../assay.ts";
import type { Lane, Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { type EngineCalls, type Job, noTimeout, settle, unwrap, type WindowCalls } from "./calls.ts";

interface Launcher {
  /** The bundle of `main.ts`. */
  script: string;
  host: Required<Host>;
  /** The editor's `http` settings, as they are now. */
  httpSettings(): object;
  onOutput(text: string): void;
}

/**
 * The same project, whose runs, milestones and verdicts are each worked on in a process of their own.
 * The engine waits for the disk and starts many processes, which would hold up every other extension.
 */
export function withOwnProcesses(project: Project, launcher: Launcher): Project {
  const perform = <Result>(job: Job, options: { signal?: AbortSignal } = {}) =>
    inOwnProcess(launcher, project.root, job, options) as Promise<Result>;
  const inProcesses = (lane: Lane): Lane => ({
    ...lane,
    start: (request, driving) => perform({ type: "start", lane: lane.name, request }, driving),
    resume: (choices, driving) => perform({ type: "resume", lane: lane.name, choices }, driving),
  });
  return {
    ...project,
    lane: (name) => inProcesses(project.lane(name)),
    run(id) {
      const lane = project.run(id);
      // A past run refuses both, and its lane may hold another by now.
      return lane.status()?.past ? lane : inProcesses(lane);
    },
    milestones: {
      ...project.milestones,
      start: (plan, choices, driving) => perform({ type: "startMilestone", plan, choices }, driving),
      run: (choices, driving) => perform({ type: "runMilestone", choices }, driving),
    },
    verify: (request) => perform({ type: "verify" }, request),
  };
}

/** Resolves when the process has ended. */
async function inOwnProcess(
  { script, host, httpSettings, onOutput }: Launcher,
  root: string,
  job: Job,
  { signal, ...options }: { signal?: AbortSignal },
): Promise<unknown> {
  signal?.throwIfAborted();
  const entries = Object.entries(options);
  const callbacks = new Map(
    entries.filter((entry): entry is [string, Callback] => typeof entry[1] === "function"),
  );
  const child = fork(script, {
    execArgv: [],
    env: { ...withProxySettings(process.env, httpSettings()), ELECTRON_RUN_AS_NODE: "1" },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  child.stderr?.setEncoding("utf8").on("data", onOutput);
  const engine = createBirpc<EngineCalls, WindowCalls>(windowCalls(host, callbacks), {
    // A send fails only to a process that is ending, and its exit is what counts.
    post: (message) => child.send(message, () => {}),
    on: (receive) => child.on("message", receive),
    timeout: noTimeout,
    eventNames: ["abort"],
  });
  const abort = () => void engine.abort();
  const ended = new Promise<void>((resolve) => {
    const onEnd = (cause: unknown) => {
      signal?.removeEventListener("abort", abort);
      engine.$close(died(cause));
      resolve();
    };
    child.on("error", onEnd).on("exit", (code, killedBy) => onEnd(killedBy ?? `exit code ${code}`));
  });
  signal?.addEventListener("abort", abort);
  try {
    const values = Object.fromEntries(entries.filter(([name]) => !callbacks.has(name)));
    const order = { job, root, settings: host.settings(), requireTodos: host.requireTodos, values };
    return unwrap(await engine.perform({ ...order, callbacks: [...callbacks.keys()] }));
  } finally {
    if (child.connected) child.disconnect();
    await ended;
  }
}

type Callback = (argument: unknown) => unknown;

function windowCalls(host: Required<Host>, callbacks: Map<string, Callback>): WindowCalls {
  const models = new Map<string, Model>();
  const requests = new Map<string, AbortController>();
  return {
    callback: (name, argument) => callbacks.get(name)?.(argument),
    warn: host.onWarning,
    key: host.key,
    storedKey: host.storedKey,
    openModel: (name) =>
      settle(async () => {
        const model = await host.hostedModel(name);
        models.set(name, model);
        return { provider: model.provider, name: model.name, contextWindow: model.contextWindow };
      }),
    async send(name, requestId, request) {
      const model = models.get(name);
      if (!model) throw new Error(`The model ${name} was never opened.`);
      const aborting = new AbortController();
      requests.set(requestId, aborting);
      return model.send({ ...request, signal: aborting.signal }).finally(() => requests.delete(requestId));
    },
    cancel: (requestId) => requests.get(requestId)?.abort(),
  };
}

function died(cause: unknown): AssayError {
  return new AssayError(
    "engine_died",
    `Assay's process ended before its work did (${cause}).`,
    "Nothing is lost: resume the run, or verify again. The log has what the process last said.",
  );
}

/** The editor's `http` settings. One with a wrong value counts as unset. */
const settingsSchema = z.object({
  proxy: z.string().trim().catch(""),
  noProxy: z.array(z.string()).catch([]),
  proxyAuthorization: z.string().catch(""),
  proxyStrictSSL: z.boolean().catch(true),
  proxySupport: z.string().catch("override"),
  systemCertificates: z.boolean().catch(true),
});

/** The environment in which the engine follows the editor's proxy settings. As in the editor, they outrank variables. */
export function withProxySettings(inherited: NodeJS.ProcessEnv, http: object): NodeJS.ProcessEnv {
  const settings = settingsSchema.parse(http);
  const env = { ...inherited };
  const set = (name: string, value: string) =>
    Object.assign(env, { [name]: value, [name.toLowerCase()]: value });
  if (!settings.systemCertificates) env.ASSAY_SYSTEM_CERTIFICATES = "off";
  if (settings.proxySupport === "off") return env;
  if (settings.proxy) {
    // A project's commands inherit these variables, so the login travels apart.
    const [, scheme = "", login, address = ""] = /^(\w+:\/\/)?(?:(.*)@)?(.*)$/s.exec(settings.proxy) ?? [];
    for (const name of ["HTTPS_PROXY", "HTTP_PROXY"]) set(name, (scheme || "http://") + address);
    if (login)
      env.ASSAY_PROXY_AUTHORIZATION = `Basic ${Buffer.from(percentDecoded(login)).toString("base64")}`;
  }
  if (settings.proxy || settings.noProxy.length > 0) {
    const listed = settings.noProxy.length > 0 ? settings.noProxy : [env.no_proxy, env.NO_PROXY];
    set("NO_PROXY", [...new Set([...listed, "localhost", "127.0.0.1"])].filter(Boolean).join(","));
  }
  if (settings.proxyAuthorization) env.ASSAY_PROXY_AUTHORIZATION = settings.proxyAuthorization;
  if (!settings.proxyStrictSSL) env.ASSAY_PROXY_STRICT_SSL = "off";
  return env;
}
