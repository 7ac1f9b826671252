import type { Initialised } from "../../protocol/engine.ts";
import type { Line } from "../../protocol/receipt.ts";
import { canAsk, confirms } from "../confirm.ts";
import type { Flags } from "../flags.ts";
import { chosenProject } from "../open.ts";
import { exitCodes, type Result } from "../result.ts";

const stopConditionTexts: Record<Initialised["stopConditions"], string> = {
  added: "Added the default stop conditions to AGENTS.md.",
  present: "AGENTS.md already has the default stop conditions.",
  left_out:
    "`assay init --agents-md` adds the default stop conditions to AGENTS.md, for other agents to read.",
};

export async function init(flags: Flags & { agentsMd?: boolean }): Promise<Result> {
  const wantsStopConditions = async (path: string) =>
    flags.agentsMd ??
    confirms(
      `Tell agents in ${path} to stop at a contradiction, a missing decision or a step that cannot be undone?`,
    );
  const project = await chosenProject(flags);
  const result = await project.init(flags.agentsMd || canAsk() ? { wantsStopConditions } : {});
  return {
    exitCode: exitCodes.ok,
    document: result,
    lines: [...configLines(result.config), { text: stopConditionTexts[result.stopConditions] }],
  };
}

function configLines({ path, written, setup, checks }: Initialised["config"]): Line[] {
  if (!written) return [{ text: `${path} already exists, and was left as it is.` }];
  const advice =
    checks.length > 0
      ? "Declared checks must be green for work to be accepted. The file says how to forgive old failures."
      : "No check was detected. Name yours under `checks:`.";
  return [
    { text: `Wrote ${path}.`, tone: "good" },
    ...setup.map((command) => ({ text: `Setup: ${command}`, depth: 1 })),
    ...checks.map(({ id, command }) => ({ text: `Check ${id}: ${command}`, depth: 1 })),
    { text: advice },
    { text: "Commit the file: a change is held to the config of its base." },
  ];
}
