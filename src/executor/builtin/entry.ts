import type { Message } from "../../model/model.ts";

/** A message of the conversation, and what compaction must know of it. */
export interface Entry {
  message: Message;
  /** Goes to disk in place of a message that only memory may hold. */
  stored?: Message;
  /** Set on a turn's prompt: the parts of it that compaction keeps word for word. */
  ownerMessages?: string[];
  /** Set on the result of a call that ran. */
  ok?: boolean;
}
