import type { ActivityNote } from "../../protocol/activity.ts";

/**
 * An agent's words as they stream in. Prose may be a claim that the work is done until the model is asked
 * again after the tool calls beside it, so it is held back until then.
 */
export class Narration {
  readonly #show: (note: ActivityNote) => void;
  #thinking = "";
  #sinceLastCall = "";
  #besideCalls: string[] = [];

  constructor(show: (note: ActivityNote) => void) {
    this.#show = show;
  }

  think(text: string): void {
    this.#thinking += text;
  }

  say(text: string): void {
    this.showThinking();
    this.#sinceLastCall += text;
  }

  callStarted(): void {
    this.showThinking();
    this.#besideCalls.push(this.#sinceLastCall);
    this.#sinceLastCall = "";
  }

  showThinking(): void {
    if (this.#thinking.trim()) this.#show({ kind: "thinking", text: this.#thinking.trim() });
    this.#thinking = "";
  }

  /** The prose beside the latest tool calls, which is from then on the caller's to show or withhold. */
  takeProse(): string {
    return this.#besideCalls.splice(0).join("\n\n").trim();
  }

  /** What was said after the last tool call. */
  get reply(): string {
    return this.#sinceLastCall.trim();
  }
}
