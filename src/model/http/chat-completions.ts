import { createOpenAICompatible, type MetadataExtractor } from "@ai-sdk/openai-compatible";
import * as z from "zod";
import type { Endpoint } from "../providers.ts";
import type { Wire } from "./sdk.ts";

type Body = Record<string, unknown>;

export function chatCompletionsWire(endpoint: Endpoint, transformRequestBody?: (body: Body) => Body): Wire {
  return {
    connect: (fetch) =>
      createOpenAICompatible({
        // The SDK files thought signatures under this name, but sends back only those under "google".
        name: "google",
        baseURL: endpoint.baseUrl,
        apiKey: endpoint.key,
        includeUsage: true,
        metadataExtractor: reasoningEcho,
        transformRequestBody,
        fetch,
      })(endpoint.name),
  };
}

const detailSchema = z
  .object({ type: z.string(), index: z.number().optional(), text: z.string().optional() })
  .catchall(z.json());
type Detail = z.infer<typeof detailSchema>;

const chunkSchema = z.object({
  choices: z.array(
    z.object({
      delta: z.object({
        reasoning_content: z.string().nullish(),
        reasoning_details: z.array(detailSchema).nullish(),
      }),
    }),
  ),
});

/**
 * Some servers need their reasoning back with each tool call, and others reject the field.
 * So a message goes back with the fields that it came with.
 */
const reasoningEcho: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    let content = "";
    const details: Detail[] = [];
    return {
      processChunk(chunk) {
        const delta = chunkSchema.safeParse(chunk).data?.choices[0]?.delta;
        content += delta?.reasoning_content ?? "";
        for (const detail of delta?.reasoning_details ?? []) appendDetail(details, detail);
      },
      buildMetadata() {
        const fields = {
          ...(content ? { reasoning_content: content } : {}),
          ...(details.length > 0 ? { reasoning_details: details } : {}),
        };
        return Object.keys(fields).length > 0 ? { openaiCompatible: fields } : undefined;
      },
    };
  },
};

/** Reasoning text streams in fragments, and its signature holds only for the whole. */
function appendDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  if (detail.type === "reasoning.text" && last?.type === detail.type && last.index === detail.index) {
    Object.assign(last, detail, { text: (last.text ?? "") + (detail.text ?? "") });
  } else {
    details.push(detail);
  }
}
