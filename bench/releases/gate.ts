import { delimiter, join } from "node:path";
import { execa } from "execa";
import { scratchFolder } from "../../test/support/scratch.ts";
import type { Registry } from "../support/published.ts";
import type { Release } from "./list.ts";

const TIMEOUT_MS = 300_000;

const usualCommands: Record<Registry, { install: string[]; test: string }> = {
  npm: { install: ["npm install --no-audit --no-fund"], test: "npm test" },
  pypi: { install: ["python3 -m venv .venv", "python -m pip install -e . pytest"], test: "python -m pytest" },
  crates: { install: [], test: "cargo test" },
  go: { install: [], test: "go test ./..." },
};

/** Installs and tests a clone as a person would. Returns what went wrong, or null if every command exited 0. */
export async function gateRefusal(
  { registry, test, declared }: Release,
  root: string,
): Promise<string | null> {
  const cwd = scratchFolder("gate");
  await execa("git", ["clone", "-q", root, cwd]);
  const usual = usualCommands[registry];
  const environment = join(cwd, ".venv", process.platform === "win32" ? "Scripts" : "bin");
  const run = execa({
    cwd,
    env: { PATH: [environment, process.env.PATH].join(delimiter) },
    shell: true,
    all: true,
    reject: false,
    stdin: "ignore",
    timeout: TIMEOUT_MS,
  });
  for (const command of [...usual.install, declared?.check ?? test ?? usual.test]) {
    const { failed, all } = await run(command);
    if (failed) return `${command}\n${all.slice(-1500)}`;
  }
  return null;
}
