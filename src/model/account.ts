import type { ModelCall } from "../protocol/usage.ts";
import type { Failure, Model, ModelRequest, Reply } from "./model.ts";

/** What may still be spent. Null is no limit. */
export interface Headroom {
  tokens: number | null;
  requests: number | null;
  outputTokens: number | null;
  contextCeiling: number | null;
}

/** Whoever pays for requests. The meter asks it before each one and tells it afterwards. */
export interface Account {
  headroom(): Headroom;
  /** Called last before sending, and stores that a request went out. False: do not send. */
  admit(): boolean;
  /** Called once for every admitted request, failed ones too. */
  charge(call: ModelCall): void;
}

/** A request that was not sent. `held`: the account is paused, or the work was superseded. */
export interface Refusal {
  kind: "refusal";
  limit: "tokens" | "requests" | "output_cap" | "context_ceiling" | "held";
  message: string;
  /** The meter's count of the prompt, when a limit on tokens refused it. */
  promptTokens?: number;
}

/** The only way in which a role reaches a model. */
export interface MeteredModel extends Omit<Model, "send"> {
  send(request: ModelRequest): Promise<Reply | Failure | Refusal>;
}
