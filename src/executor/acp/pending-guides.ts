import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { RunContext } from "../../agent/conversation.ts";
import { type Guided, guidesFor, pathsIn } from "../../agent/guides.ts";
import { targetsOf } from "./permissions.ts";

/**
 * The instructions of the folders that an agent has touched. Assay cannot add to the results of the agent's own
 * tools, so they wait for its next call of one of Assay's, or for its next prompt.
 */
export class PendingGuides {
  readonly #place: Guided;
  readonly #told = new Set<string>();
  readonly #touched = new Set<string>();
  readonly #edited = new Set<string>();

  constructor(place: Guided) {
    this.#place = place;
  }

  note(call: ToolCallUpdate): void {
    for (const path of [...targetsOf(call), ...pathsIn(call.rawInput)]) {
      this.#touched.add(path);
      if (call.kind === "edit") this.#edited.add(path);
    }
  }

  /** Whether the agent has edited a file without having been told its folder's instructions. */
  async areOverdue(): Promise<boolean> {
    return (await this.#untold([...this.#edited])).length > 0;
  }

  /** A new conversation has been told none. */
  startAfresh(): void {
    this.#told.clear();
  }

  /** Each is given once. */
  async take(): Promise<RunContext> {
    const paths = [...this.#touched];
    this.#touched.clear();
    this.#edited.clear();
    const guides = await this.#untold(paths);
    for (const [title] of guides) this.#told.add(title);
    return Object.fromEntries(guides);
  }

  async #untold(paths: string[]): Promise<[string, string][]> {
    return Object.entries(await guidesFor(this.#place, paths)).filter(([title]) => !this.#told.has(title));
  }
}
