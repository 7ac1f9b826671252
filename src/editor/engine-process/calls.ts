import type { Failure, Model, ModelRequest, Reply } from "../../assay.ts";
import type { RunChoices, StartRequest } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Wording } from "../../protocol/next-steps.ts";

/** Work that lasts. Each takes options as its last argument, which travel apart. */
export type Job =
  | { type: "start"; lane: string; request: StartRequest }
  | { type: "resume"; lane: string; choices: RunChoices }
  | { type: "startMilestone"; plan: string; choices: RunChoices }
  | { type: "runMilestone"; choices: RunChoices }
  | { type: "verify" };

export interface Order {
  job: Job;
  root: string;
  settings: Record<string, unknown>;
  requireTodos: boolean | undefined;
  /** The job's options, apart from its signal and its functions. */
  values: Record<string, unknown>;
  /** The names of those functions. */
  callbacks: string[];
}

/** What the window calls in the engine's process. */
export interface EngineCalls {
  perform(order: Order): Promise<Settled<unknown>>;
  abort(): void;
}

/** What the engine's process calls in the window. */
export interface WindowCalls {
  callback(name: string, argument: unknown): unknown;
  warn(message: string, wording?: Wording): void;
  key(variable: string): Promise<string | undefined>;
  storedKey(variable: string, origin: string): Promise<string | undefined>;
  openModel(name: string): Promise<Settled<Omit<Model, "send">>>;
  send(model: string, requestId: string, request: Omit<ModelRequest, "signal">): Promise<Reply | Failure>;
  cancel(requestId: string): void;
}

/** A copy of an error loses its class, so an `AssayError` travels as its fields. */
type Settled<T> = { value: T } | { refusal: Pick<AssayError, "code" | "words"> };

export async function settle<T>(work: () => Promise<T>): Promise<Settled<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return { refusal: { code: error.code, words: error.words } };
  }
}

export function unwrap<T>(settled: Settled<T>): T {
  if ("value" in settled) return settled.value;
  const { code, words } = settled.refusal;
  throw new AssayError(code, words.message, words.nextStep);
}

/** A call may last as long as a run does. */
export const noTimeout = -1;
