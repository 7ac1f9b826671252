import type { Reply } from "../../model/model.ts";
import { claimsCompletion } from "../objective-tools.ts";

type Said = Reply["message"];

/** Whether the message's words may be a claim that the work is done, which nobody must see unverified. */
export function mayClose({ toolCalls }: Said): boolean {
  return toolCalls.length === 0 || toolCalls.some(claimsCompletion);
}

/** The message without those words. `replay` goes too, since a provider may repeat them in it. */
export function withoutClosingProse({ toolCalls }: Said): Said {
  return {
    role: "assistant",
    text: "(closing message withheld)",
    toolCalls: toolCalls.map((call) =>
      claimsCompletion(call) ? { ...call, input: { status: "complete" } } : call,
    ),
  };
}
