import type { LanguageModel } from "ai";

// Only types come from `ai`. Calling a provider's `doStream` directly leaves out its retries,
// telemetry, console warnings and tool validation, and the time it takes to load them.
export type SdkModel = Extract<LanguageModel, { specificationVersion: "v3" }>;
export type SdkCall = Parameters<SdkModel["doStream"]>[0];
export type SdkMessage = SdkCall["prompt"][number];
export type SdkOptions = NonNullable<SdkCall["providerOptions"]>;
export type SdkStream = Awaited<ReturnType<SdkModel["doStream"]>>["stream"];
export type SdkPart = SdkStream extends ReadableStream<infer Part> ? Part : never;
