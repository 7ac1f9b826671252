import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Contract } from "../contract/contract.ts";
import { managerNames } from "../contract/ecosystems/ecosystem.ts";
import { commandEnvironment } from "../platform/environment.ts";
import type { Repository } from "../platform/repository.ts";
import type { Shell } from "../platform/shell.ts";

/** What every part of the Verifier works with. Aborting rejects the work with the signal's reason. */
export interface Workbench {
  repository: Repository;
  contract: Contract;
  shell: Shell;
  /** Cached results from before this time are run again. */
  freshSince?: number;
  /** The grants that the Owner has declined. A test that fails without one fails like any other. */
  declined?: string[];
  /** Other tasks may be running their checks meanwhile. Checkouts leave out the packets and the tasks' verdicts. */
  inMilestone?: boolean;
  signal: AbortSignal;
  /** A step, of which there are few enough to keep. */
  onProgress(text: string): void;
  /** How far the step has got, about once a second. It is for showing, and never stored. */
  onStatus?(text: string): void;
}

const programsFolder = process.platform === "win32" ? "Scripts" : "bin";
/** Where a checkout keeps the package managers that were fetched for it. */
export const managersFolder = ".assay-tools";
export const managerFolder = (name: string) => `${managersFolder}/${name}`;
export const pythonManifests = ["pyproject.toml", "setup.py", "setup.cfg"];

/** The environment for commands in a checkout or worktree. `cwd` is a check's, relative to `folder`. */
export function projectEnvironment(contract: Contract, folder: string, cwd = "."): Record<string, string> {
  const env = commandEnvironment(contract.env);
  const managers = managerNames.map((name) => join(folder, managerFolder(name), "node_modules/.bin"));
  for (const programs of managers.filter(existsSync)) env.PATH = searchPath([programs, env.PATH]);
  const homes = [...new Set([join(folder, cwd), join(folder)])];
  const ownVirtualenv = homes.map((home) => join(home, ".venv")).find((path) => existsSync(path));
  const virtualenv = ownVirtualenv ?? env.VIRTUAL_ENV;
  if (virtualenv) {
    env.VIRTUAL_ENV = virtualenv;
    env.PATH = searchPath([join(virtualenv, programsFolder), env.PATH]);
  }
  if (ownVirtualenv) return env;

  // The Owner's Python is only read, and an editable install in it points at the Owner's files.
  if (virtualenv) env.PYTHONDONTWRITEBYTECODE = "1";
  const importRoots = homes.filter(isPythonProject).flatMap((home) => {
    const sources = join(home, "src");
    return existsSync(sources) && !existsSync(join(sources, "__init__.py")) ? [sources, home] : [home];
  });
  if (importRoots.length > 0) env.PYTHONPATH = searchPath([...importRoots, env.PYTHONPATH]);
  return env;
}

export function isPythonProject(folder: string): boolean {
  return pythonManifests.some((name) => existsSync(join(folder, name)));
}

export function searchPath(entries: (string | undefined)[]): string {
  return entries.filter(Boolean).join(delimiter);
}
