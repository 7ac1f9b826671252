import type { LanguageModel } from "ai";

// Only types come from `ai`. Calling a provider's `doStream` directly leaves out its retries,
// telemetry, console warnings and tool validation, and the time it takes to load them.
type SdkModel = Extract<LanguageModel, { specificationVersion: "v3" }>;
export type SdkCall = Parameters<SdkModel["doStream"]>[0];
export type SdkMessage = SdkCall["prompt"][number];
export type SdkOptions = NonNullable<SdkCall["providerOptions"]>;
export type SdkStream = Awaited<ReturnType<SdkModel["doStream"]>>["stream"];
export type SdkPart = SdkStream extends ReadableStream<infer Part> ? Part : never;

/** A provider's protocol, and how a prompt must be shaped for it. */
export interface Wire {
  /** The key and URL are always passed, or the SDK would look for its own in the environment. */
  connect(fetch: typeof globalThis.fetch): SdkModel;
  options?: SdkOptions;
  /** Marks a message as the end of a prefix to cache. Without it, the provider caches by itself. */
  cacheMark?: SdkOptions;
  /** Call ids may hold only letters, digits, `_` and `-`. */
  plainCallIds?: boolean;
  /** Must be told that tool schemas are not strict, or it makes optional parameters required. */
  strictByDefault?: boolean;
}
