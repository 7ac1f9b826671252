import type { LanguageModel } from "ai";
import * as z from "zod";
import type { TokenBuckets } from "../../protocol/usage.ts";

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

const optionsSchema = z.custom<SdkOptions>(
  (value) => z.record(z.string(), z.looseObject({})).safeParse(value).success,
);

/** What a provider attached to a reply and must see again. It comes back from a transcript on disk. */
const replaySchema = z.object({
  /** The model that wrote it. Signatures hold for no other. */
  author: z.string(),
  reasoning: z.array(z.object({ text: z.string(), options: optionsSchema })),
  text: optionsSchema.optional(),
  calls: z.array(z.object({ id: z.string(), options: optionsSchema })),
  message: optionsSchema.optional(),
});

export type Replay = z.infer<typeof replaySchema>;

export function readReplay(stored: unknown, author: string): Replay | null {
  const replay = replaySchema.safeParse(stored).data;
  return replay?.author === author ? replay : null;
}

/** A server that sends this field refuses a message without it, and takes an empty one for none. */
export const blankReasoning = { reasoning_content: " " };

/** What may go with a message whose reasoning holds no longer. */
export function withoutReasoning(stored: unknown): Replay | undefined {
  const replay = replaySchema.safeParse(stored).data;
  if (!replay?.message?.openaiCompatible?.reasoning_content) return undefined;
  return { author: replay.author, reasoning: [], calls: [], message: { openaiCompatible: blankReasoning } };
}

/** `prompt` includes what was read from and written to a cache. Null when the server does not count. */
export function toBuckets(counts: {
  prompt?: number;
  cacheRead?: number;
  cacheWrite?: number;
  output?: number;
}): TokenBuckets | null {
  const { prompt = 0, cacheRead = 0, cacheWrite = 0, output = 0 } = counts;
  // No prompt is empty.
  if (prompt <= 0) return null;
  const input = Math.max(prompt - cacheRead - cacheWrite, 0);
  return { input, cacheRead, cacheWrite, output: Math.max(output, 0) };
}

const usd = z.number().nonnegative();
const costSchema = z.object({ cost: usd });
const ownKeySchema = z.object({
  is_byok: z.literal(true),
  cost_details: z.object({ upstream_inference_cost: usd }),
});
const cacheWriteSchema = z.object({ prompt_tokens_details: z.object({ cache_write_tokens: z.number() }) });

/** With the Owner's own provider key, OpenRouter's `cost` is only its fee, and the provider bills the rest. */
export function costIn(usage: unknown): number | null {
  const cost = costSchema.safeParse(usage).data?.cost;
  if (cost === undefined) return null;
  return cost + (ownKeySchema.safeParse(usage).data?.cost_details.upstream_inference_cost ?? 0);
}

/** What OpenRouter adds to the usage of chat completions. */
export function cacheWritesIn(usage: unknown): number | undefined {
  return cacheWriteSchema.safeParse(usage).data?.prompt_tokens_details.cache_write_tokens;
}

const hourLongSchema = z.object({
  cache_creation: z.object({ ephemeral_1h_input_tokens: z.number().min(0) }),
});

/** Anthropic's dearer kind of cache write, which only other agents ask for. */
export function hourLongWritesIn(usage: unknown): number | undefined {
  return hourLongSchema.safeParse(usage).data?.cache_creation.ephemeral_1h_input_tokens;
}
