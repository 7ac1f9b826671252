import type { RunView } from "../../protocol/run.ts";
import type { Run } from "../machine/state.ts";
import type { Note } from "../machine/transition.ts";
import type { LaneStore } from "./lane-store.ts";

/** Where a run is kept: in its lane or, once it has left that, in the archive. */
export interface Keeper {
  store: LaneStore;
  show(run: Run): RunView;
  note(run: Run, note: Note): Promise<void>;
}
