import type { Model } from "../../model/model.ts";
import { hostShell, type Shell } from "../../platform/shell.ts";
import { AssayError } from "../../protocol/errors.ts";
import { type Host, modelFor } from "../host.ts";
import type { RunOptions } from "../machine/state.ts";
import { baseUrlFor } from "../options.ts";

/** What a run works with. It is gathered first, so that anything missing is refused before the run starts. */
export interface Equipment {
  model: Model;
  judge: Model;
  shell: Shell;
}

export async function equip(host: Host, options: RunOptions): Promise<Equipment> {
  if (options.executor !== "builtin") {
    throw new AssayError(
      "unknown_executor",
      `There is no Executor named ${options.executor}.`,
      "Use --executor builtin.",
    );
  }
  const model = await modelFor(host, options.model, baseUrlFor(options, options.model));
  const { judgeModel } = options;
  const judge = judgeModel ? await modelFor(host, judgeModel, baseUrlFor(options, judgeModel)) : model;
  if (options.sandbox) {
    throw new AssayError(
      "sandbox_unavailable",
      "Assay has no sandbox yet, so the agent's commands would run with your own rights.",
      "To accept that, pass --sandbox off.",
    );
  }
  return { model, judge, shell: hostShell };
}
