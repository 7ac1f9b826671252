import * as z from "zod";
import type { FailureCode } from "../model.ts";

export type TroubleCode = Exclude<FailureCode, "cancelled" | "output_cut">;

interface Particulars {
  retryAfterMs?: number | null;
  /** Replaces the usual advice for the code. */
  nextStep?: string;
}

/** Carries a failure out through the SDK. Its message is the provider's own words, and may hold the key. */
export class Trouble extends Error {
  readonly code: TroubleCode;
  readonly particulars: Particulars;

  constructor(code: TroubleCode, detail = "", particulars: Particulars = {}) {
    super(detail);
    this.code = code;
    this.particulars = particulars;
  }
}

const label = z.union([z.string(), z.number()]).optional().catch(undefined);
const text = z.string().optional().catch(undefined);

const detailSchema = z.object({
  reason: text,
  retryDelay: text,
  violations: z.array(z.object({ quotaId: text })).optional(),
});
type Detail = z.infer<typeof detailSchema>;

/** The fields of every provider's errors. `details` is a list at Google, and one code at Anthropic. */
const errorSchema = z.object({
  message: text,
  detail: text,
  code: label,
  type: label,
  status: label,
  statusCode: label,
  details: z
    .union([
      z.array(detailSchema),
      z.object({ error_code: text }).transform((one): Detail[] => [{ reason: one.error_code }]),
    ])
    .catch([]),
});
type ProviderError = z.infer<typeof errorSchema>;

const bareError = z.union([errorSchema, z.string().transform((message) => errorSchema.parse({ message }))]);
const wrappedError = z.object({ error: bareError }).transform(({ error }) => error);
const bodySchema = z.union([wrappedError, z.tuple([wrappedError]).transform(([error]) => error), bareError]);

const codesByLabel = new Map<unknown, TroubleCode>([
  ["invalid_api_key", "bad_key"],
  ["authentication_error", "bad_key"],
  ["API_KEY_INVALID", "bad_key"],
  ["permission_error", "no_permission"],
  ["billing_error", "no_credit"],
  ["billing_hard_limit_reached", "no_credit"],
  ["credit_balance_exhausted", "no_credit"],
  ["insufficient_quota", "quota"],
  ["enforced_spend_limit_reached", "quota"],
  ["model_not_found", "unknown_model"],
  ["context_length_exceeded", "context_overflow"],
  ["exceed_context_size_error", "context_overflow"],
  ["rate_limit_error", "rate_limited"],
  ["rate_limit_exceeded", "rate_limited"],
]);

const codesByStatus = new Map<number, TroubleCode>([
  [401, "bad_key"],
  [402, "no_credit"],
  [403, "no_permission"],
  [404, "unknown_model"],
  [408, "server_error"],
  [413, "context_overflow"],
  [429, "rate_limited"],
  [501, "bad_request"],
]);

/** The last resort, for causes that providers report as a plain bad request. */
const codesByWording: [RegExp, TroubleCode][] = [
  [/credit balance/i, "no_credit"],
  [/usage limits/i, "quota"],
  [/not a valid model/i, "unknown_model"],
  [/prompt is too long|context (length|window|size|limit)|input token count/i, "context_overflow"],
];

export function troubleInResponse(status: number, headers: Headers, body: string, nowMs: number): Trouble {
  const error = parseError(parseBody(body));
  const retryAfterMs = readRetryAfterMs(headers, error, nowMs);
  return new Trouble(classify(status, error), error.message ?? error.detail, { retryAfterMs });
}

/** An error after the response began: the provider's own event, or the SDK's complaint about the stream. */
export function troubleInStream(thrown: unknown): Trouble {
  if (thrown instanceof Trouble) return thrown;
  // The SDK raises an error event that comes first in a stream as if it were a response.
  const early = z
    .object({ statusCode: z.number().min(400), responseBody: z.string() })
    .safeParse(thrown).data;
  if (early) {
    const error = parseError(parseBody(early.responseBody));
    return new Trouble(classify(early.statusCode, error), error.message);
  }
  if (thrown instanceof Error) return new Trouble("stream_cut", rootCause(thrown));
  const error = parseError(thrown);
  const status = Number(error.statusCode ?? error.code);
  return new Trouble(classify(status >= 400 && status < 600 ? status : 500, error), error.message);
}

/** Node's fetch says only "fetch failed", and keeps the reason in a chain of causes. */
export function rootCause(error: unknown): string {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause ? rootCause(error.cause) : error.message;
}

/** JSON if it is that, else the text itself. */
export function parseBody(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    // A web page says nothing that is worth quoting.
    return body.trimStart().startsWith("<") ? null : body;
  }
}

function parseError(body: unknown): ProviderError {
  return bodySchema.safeParse(body).data ?? { details: [] };
}

function classify(status: number, error: ProviderError): TroubleCode {
  const quotas = error.details.flatMap(({ violations }) => violations ?? []);
  if (quotas.some(({ quotaId }) => quotaId?.includes("PerDay"))) return "quota";
  const labels = [...error.details.map(({ reason }) => reason), error.code, error.type];
  const known = labels.map((name) => codesByLabel.get(name)).find(Boolean) ?? codesByStatus.get(status);
  if (known) return known;
  if (status >= 500) return "server_error";
  return codesByWording.find(([wording]) => wording.test(error.message ?? ""))?.[1] ?? "bad_request";
}

function readRetryAfterMs(headers: Headers, error: ProviderError, nowMs: number): number | null {
  const number = (value: string | null | undefined) => (value ? Number(value) : Number.NaN);
  const retryAfter = headers.get("retry-after");
  const retryDelay = error.details.find((detail) => detail.retryDelay)?.retryDelay;
  const waitMs = [
    number(headers.get("retry-after-ms")),
    number(retryAfter) * 1000,
    Date.parse(retryAfter ?? "") - nowMs,
    number(retryDelay?.replace(/s$/, "")) * 1000,
  ].find(Number.isFinite);
  return waitMs === undefined ? null : Math.max(Math.ceil(waitMs), 0);
}
