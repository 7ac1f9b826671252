import * as z from "zod";
import { clip, oneLine } from "../platform/text.ts";
import type { FailureCode } from "../protocol/codes.ts";
import { describeError } from "../protocol/errors.ts";
import { troubleInResponse } from "./http/trouble.ts";
import type { Failure } from "./model.ts";

/** An error keeps these on its way between extensions, though not its class. */
const labelsSchema = z
  .object({ name: z.string().catch(""), code: z.string().catch("") })
  .catch({ name: "", code: "" });

/** The editor's own codes, and the names of Copilot's errors. `Blocked` is Copilot's passing throttle. */
const codesByLabel: Record<string, FailureCode> = {
  ChatQuotaExceeded: "quota",
  ChatRateLimited: "rate_limited",
  Blocked: "rate_limited",
  NoPermissions: "no_permission",
  NotFound: "unknown_model",
};

/** Copilot throws all the rest as plain errors. */
const codesByWording: [RegExp, FailureCode][] = [
  [/^Response too long/, "output_cut"],
  [/^Message exceeds token limit|^No lowest priority node found/, "context_overflow"],
  [/^Response got filtered|^Filtered by Responsible AI|^filtered as off_topic/, "no_permission"],
  [
    /^token expired or invalid|(invalid|incorrect|missing) (x-)?api.key|api.key (is )?(not valid|invalid)/i,
    "bad_key",
  ],
  [/^Endpoint not found/, "unknown_model"],
  [/^Stream closed prematurely|Stream terminated$/, "stream_cut"],
  [/network connection|fetch failed/, "unreachable"],
];

/** As Copilot words a response's status, or as the providers' own SDKs do, which put it first. */
const statusAndBody = /^(?:Request Failed: |Server error: )?([45]\d\d)\b(.*)/s;

const explanations: Partial<Record<FailureCode, [cause: string, nextStep: string]>> = {
  no_permission: [
    "refused the request",
    "Allow Assay under Accounts, Manage Language Model Access, or select another model.",
  ],
  bad_key: [
    "was refused its key or sign-in",
    "Renew that in the extension that provides the model, or select another model.",
  ],
  no_credit: ["says that the account has no credit", "Add credit, or select another model."],
  quota: ["says that its quota is used up", "Resume when the quota renews, or select another model."],
  rate_limited: ["is limiting the rate of requests", "Wait, then try again."],
  unknown_model: ["is no longer offered", "Select another model."],
  context_overflow: ["cannot take a prompt this large", "Select a model with a larger context."],
  unreachable: ["could not be reached", "Check the network."],
};

/** What a model of the editor's threw. `output_cut` means that the reply so far is all there is. */
export function readHostedError(error: unknown): Failure {
  const labels = labelsSchema.parse(error);
  const words = describeError(error);
  const [, status, body = words] = statusAndBody.exec(words) ?? [];
  const trouble = troubleInResponse(Number(status ?? 500), new Headers(), body.trim(), Date.now());
  const code =
    codesByLabel[labels.name] ??
    codesByLabel[labels.code] ??
    codesByWording.find(([wording]) => wording.test(words))?.[1] ??
    trouble.code;
  const [cause, nextStep] = explanations[code] ?? ["failed", "Try again, or select another model."];
  const detail = clip(oneLine(trouble.message || words), 400).replace(/\.$/, "");
  const { retryAfterMs = null, contextWindow, overloaded } = trouble.particulars;
  return {
    kind: "failure",
    code,
    message: `The editor's model ${cause}${detail && `: ${detail}`}. ${nextStep}`,
    httpStatus: status ? Number(status) : null,
    retryAfterMs,
    contextWindow,
    // No address is the Owner's to get wrong here.
    outage: code === "unreachable" || (code === "server_error" && overloaded),
  };
}
