// The process that does one job for a window. It ends when the window lets go of it, or dies.
import { createBirpc } from "birpc";
import { cancelled, type Model, openProject } from "../../assay.ts";
import type { Driving, Project } from "../../protocol/engine.ts";
import {
  type EngineCalls,
  type Job,
  noTimeout,
  type Order,
  settle,
  unwrap,
  type WindowCalls,
} from "./calls.ts";

const graceMs = 15_000;
const aborting = new AbortController();
let working: Promise<unknown> = Promise.resolve();

/** Whatever is said to a window that has closed is lost, and the job is being aborted already. */
const ignoreClosed = (): undefined => undefined;

const window = createBirpc<WindowCalls, EngineCalls>(
  {
    perform(order) {
      const settled = settle(() => perform(order));
      working = settled;
      return settled;
    },
    abort: () => aborting.abort(),
  },
  {
    post: (message) => process.send?.(message, ignoreClosed),
    on: (receive) => process.on("message", receive),
    timeout: noTimeout,
  },
);

async function perform({ job, root, settings, requireTodos, values, callbacks }: Order): Promise<unknown> {
  const project = await openProject(root, {
    key: (variable) => window.key(variable),
    storedKey: (variable, origin) => window.storedKey(variable, origin),
    hostedModel,
    settings: () => settings,
    requireTodos,
    onWarning: (message, wording) => void window.warn(message, wording).catch(ignoreClosed),
  });
  const relays = callbacks.map((name) => [
    name,
    (argument: unknown) => window.callback(name, argument).catch(() => false),
  ]);
  return begin(project, job, { ...values, ...Object.fromEntries(relays), signal: aborting.signal });
}

function begin(project: Project, job: Job, options: Driving): Promise<unknown> {
  switch (job.type) {
    case "start":
      return project.lane(job.lane).start(job.request, options);
    case "resume":
      return project.lane(job.lane).resume(job.choices, options);
    case "startMilestone":
      return project.milestones.start(job.plan, job.choices, options);
    case "runMilestone":
      return project.milestones.run(job.choices, options);
    case "verify":
      return project.verify(options);
  }
}

async function hostedModel(name: string): Promise<Model> {
  return {
    ...unwrap(await window.openModel(name)),
    async send({ signal, ...request }) {
      if (signal.aborted) return cancelled;
      const id = crypto.randomUUID();
      const cancel = () => void window.cancel(id).catch(ignoreClosed);
      signal.addEventListener("abort", cancel);
      try {
        return await window.send(name, id, request);
      } catch (error) {
        if (process.connected) throw error;
        return cancelled;
      } finally {
        signal.removeEventListener("abort", cancel);
      }
    },
  };
}

async function windDown(): Promise<void> {
  aborting.abort();
  window.$close();
  setTimeout(() => process.exit(1), graceMs);
  await Promise.allSettled([working]);
  process.exit();
}

process.on("disconnect", windDown);
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => aborting.abort());
