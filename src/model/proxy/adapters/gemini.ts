import * as z from "zod";
import { toBuckets } from "../../http/sdk.ts";
import { geminiThinking } from "../../providers.ts";
import {
  type Adapter,
  allowanceSchema,
  count,
  fitThinking,
  type Json,
  jsonSchema,
  lenient,
  without,
} from "../adapter.ts";

/** Google reads `max_output_tokens` as `maxOutputTokens`, so both spellings must meet the same rules. */
const eitherSpelling = <Shape extends z.ZodRawShape>(shape: Shape) =>
  jsonSchema.transform(camelCased).pipe(z.looseObject(shape));

const requestSchema = eitherSpelling({
  contents: z.array(z.unknown()),
  tools: z.array(eitherSpelling({})).nullish(),
  generationConfig: eitherSpelling({
    maxOutputTokens: allowanceSchema,
    thinkingConfig: eitherSpelling({ thinkingBudget: z.number().optional() }).nullish(),
  }).nullish(),
});

const countRequestSchema = z.object({ generateContentRequest: jsonSchema });

const replySchema = z
  .object({
    usageMetadata: lenient(jsonSchema),
    candidates: lenient(z.array(jsonSchema)),
    promptFeedback: lenient(jsonSchema),
  })
  .catch({});

const usageSchema = z.object({
  promptTokenCount: count,
  cachedContentTokenCount: count,
  candidatesTokenCount: count,
  thoughtsTokenCount: count,
});

/** The highest of the least budgets that Gemini's models accept. */
const leastThinkingTokens = 512;

const statusNames = new Map([
  [401, "UNAUTHENTICATED"],
  [402, "FAILED_PRECONDITION"],
  [404, "NOT_FOUND"],
]);

function errorBody(code: number, message: string): Json {
  const status = statusNames.get(code) ?? (code < 500 ? "INVALID_ARGUMENT" : "UNAVAILABLE");
  return { error: { code, message, status } };
}

export const gemini: Adapter = {
  generates: (path, query) =>
    /^\/models\/.+:generateContent$/.test(path) ||
    (/^\/models\/.+:streamGenerateContent$/.test(path) && query.get("alt") === "sse"),
  tokenCount: { path: /^\/models\/.+:countTokens$/, answer: (totalTokens) => ({ totalTokens }) },
  modelList: (name) => ({
    models: [{ name: resource(name), supportedGenerationMethods: ["generateContent"] }],
  }),

  parse(given, path, toolsBlocked) {
    const request = requestSchema.parse(
      countRequestSchema.safeParse(given).data?.generateContentRequest ?? given,
    );
    // The provider runs every other kind of tool, outside the sandbox and the meter.
    const tools = (request.tools ?? []).flatMap(({ functionDeclarations }) =>
      functionDeclarations ? { functionDeclarations } : [],
    );
    const body = without(
      { ...request, tools, ...(toolsBlocked && { toolConfig: { functionCallingConfig: { mode: "NONE" } } }) },
      "model",
      ...(tools.length > 0 ? [] : ["tools", "toolConfig"]),
    );
    const streams = path.endsWith(":streamGenerateContent");
    const config = request.generationConfig;
    return {
      streams,
      askedOutputTokens: config?.maxOutputTokens,
      messages: [request.systemInstruction, ...request.contents],
      definitions: [body.tools, config?.responseSchema, config?.responseJsonSchema],
      storedState: request.cachedContent ? "cachedContent" : undefined,
      outgoing({ name, effort }, outputTokens) {
        const own = config?.thinkingConfig;
        const thinkingConfig = effort
          ? { ...without(own ?? {}, "thinkingBudget", "thinkingLevel"), ...geminiThinking(name, effort) }
          : own;
        const asked = thinkingConfig?.thinkingBudget;
        const thinkingBudget = asked && fitThinking(asked, outputTokens, leastThinkingTokens);
        const generationConfig = {
          ...without(config ?? {}, "candidateCount"),
          ...(thinkingConfig && { thinkingConfig: { ...thinkingConfig, thinkingBudget } }),
          maxOutputTokens: outputTokens,
        };
        const method = streams ? "streamGenerateContent?alt=sse" : "generateContent";
        return { path: `/${resource(name)}:${method}`, body: { ...body, generationConfig } };
      },
    };
  },

  headers: (key = "") => ({ "x-goog-api-key": key }),

  read(event) {
    const { usageMetadata, candidates: [candidate] = [], promptFeedback } = replySchema.parse(event);
    const ended = Boolean(candidate?.finishReason ?? promptFeedback?.blockReason);
    return { usage: usageMetadata, output: candidate?.content, ended };
  },

  buckets(given) {
    const usage = usageSchema.parse(given);
    return toBuckets({
      prompt: usage.promptTokenCount,
      cacheRead: usage.cachedContentTokenCount,
      output: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
    });
  },

  errorBody,
  errorEvent: (message) => ({ data: errorBody(503, message) }),
};

function resource(name: string): string {
  return name.includes("/") ? name : `models/${name}`;
}

function camelCased(fields: Json): Json {
  const camel = (field: string) => field.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(fields).map(([field, value]) => [camel(field), value]));
}
