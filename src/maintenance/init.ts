import { existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { configPath, misnamedPath } from "../contract/config.ts";
import type { Check } from "../contract/contract.ts";
import { detectChecks, detectSetup } from "../contract/detect.ts";
import { agentsPath, claudePaths } from "../contract/instructions.ts";
import { openOwnerFile } from "../contract/owner-file.ts";
import { assertOwner } from "../objective/host.ts";
import { logChanges } from "../objective/store/setup-log.ts";
import type { Repository } from "../platform/repository.ts";
import { withIndexCopy, workingTree } from "../platform/snapshot.ts";
import { oneLine } from "../platform/text.ts";
import type { Initialised, InitRequest } from "../protocol/engine.ts";

const stopConditions = [
  "- the task contradicts itself, the tests or these instructions;",
  "- the work needs a decision that nobody has made;",
  "- the next step cannot be undone.",
];

/** Writes a config from what the working tree holds, and offers the stop conditions. Replaces nothing. */
export async function init(repository: Repository, request: InitRequest): Promise<Initialised> {
  assertOwner();
  const config = await writeConfig(repository);
  return { version: 1, config, stopConditions: await offerStopConditions(repository, request) };
}

async function writeConfig(repository: Repository): Promise<Initialised["config"]> {
  const file = openOwnerFile(repository.root, configPath);
  const existing = [file.path, misnamedPath].find((path) => existsSync(join(repository.root, path)));
  if (existing) return { path: existing, written: false, setup: [], checks: [] };

  // A tree needs no commit, so this also works in a new repository.
  const tree = await withIndexCopy(repository.root, workingTree);
  const checks = await detectChecks(repository, tree);
  const { commands: setup } = await detectSetup(repository, tree, { checks, setup: null });
  file.append(configText(setup, checks).split("\n"));
  logChanges(repository, "configuration", { [configPath]: "written by init" });
  return {
    path: file.path,
    written: true,
    setup,
    checks: checks.map(({ id, run }) => ({ id, command: run })),
  };
}

/** An empty key would turn its detection off, so what was not found is only a comment. */
function configText(setup: string[], checks: Check[]): string {
  const yaml = (value: object) => stringify(value, { lineWidth: 0 }).trimEnd();
  const byId = new Map(checks.map(({ id, run, cwd }) => [id, cwd === "." ? run : { run, cwd }]));
  return `# How Assay checks this project. Commit this file: a change is held to the config of its base.
version: 1

# Commands that install dependencies. Without this key, Assay detects them.
${setup.length > 0 ? yaml({ setup }) : "# setup: [./install-dependencies.sh]"}

# Declared checks must be green for work to be accepted. To forgive tests that already fail, write:
#   NAME: { run: COMMAND, expect: no-new-failures }
${checks.length > 0 ? yaml({ checks: byId }) : "# checks:\n#   test: ./run-tests.sh"}

# Files where a change needs your approval.
# protect: [migrations/**]`;
}

async function offerStopConditions(
  { root }: Repository,
  { wantsStopConditions }: InitRequest,
): Promise<Initialised["stopConditions"]> {
  if (!wantsStopConditions) return "left_out";
  const { path, text, append } = openOwnerFile(root, agentsPath);
  const written = oneLine(text ?? "").toLowerCase();
  if (stopConditions.every((item) => written.includes(item.slice(2, -1)))) return "present";
  if (!(await wantsStopConditions(path))) return "left_out";
  // A new AGENTS.md would otherwise take the place of CLAUDE.md.
  const hidden = text ? undefined : claudePaths.find((each) => existsSync(join(root, each)));
  const opening = hidden ? [`@${hidden}`, ""] : text ? [""] : [];
  append([...opening, "## When to stop", "", "Stop and ask when:", "", ...stopConditions]);
  return "added";
}
