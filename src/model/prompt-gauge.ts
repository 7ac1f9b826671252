import { correctedCount, steepestRate } from "./allowance.ts";
import { countPrompt, mostTokens, type Prompt } from "./tokens.ts";

/** Sizes the prompts of one conversation as its provider would. */
export class PromptGauge {
  /** The prompt is kept instead of its count, so that learning needs no tokenizer. */
  #last: { prompt: Prompt; reported: number } | null = null;

  learn(prompt: Prompt, reported: number): void {
    this.#last = { prompt, reported };
  }

  /** Never less than `estimate`, and needs no tokenizer. */
  atMost(prompt: Prompt): number {
    const most = mostTokens(prompt);
    return this.#last ? this.#last.reported + Math.ceil(most * steepestRate) : most;
  }

  async estimate(prompt: Prompt): Promise<number> {
    const last = this.#last;
    const ownCount = await countPrompt(prompt);
    if (!last) return ownCount;
    return correctedCount(ownCount, { ownCount: await countPrompt(last.prompt), reported: last.reported });
  }
}
