import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Reading } from "../reports/report.ts";
import shim from "./hooks/shim.sh?raw";

export type Environment = Record<string, string>;

/** Where one check runs. All paths are absolute. */
export interface Site {
  checkout: string;
  cwd: string;
  /** For the runners' own files, outside the checkout. */
  hooks: string;
  /** The test files to run, from the checkout's root. Undefined for all. */
  files?: string[];
  untilFailure?: boolean;
  /** Set for a mutant, where a runner may leave out lint and coverage. The next mutant of the tree finds what is put here. */
  mutantCache?: string;
}

/** Mutants for one process to try. Each replaces one file, and `start` is where it first differs. */
export interface Sweep {
  mutants: { path: string; start: number; base64: string }[];
  /** The tests that caught earlier ones, by id. */
  caught: { path: string; start: number; test: string }[];
}

/** Gets per-test results from the test runners of one toolchain. */
export interface Runner {
  /** Returns the extended environment. It must be quick, and harmless to a command that never uses the runner. */
  arm(site: Site, env: Environment): Environment;
  /** Only for a runner that has no hook to write events (see reports/events.ts). */
  read?(site: Site, output: string): Promise<Reading[]>;
}

export function writeHooks(folder: string, files: Record<string, string>): void {
  const folders = new Set(Object.keys(files).map((name) => dirname(join(folder, name))));
  for (const each of folders) mkdirSync(each, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o755 });
}

/** A part of a variable that loads the hooks, such as one folder of `PYTHONPATH`. */
interface Entry {
  variable: string;
  value: string;
  separator: string;
}

/**
 * Adds `entry` to the environment. A script may overwrite that variable, so each of `programs` that is
 * installed also gets a shim first on PATH, which puts the entry back. Windows gets no shims.
 */
export function withEntry(site: Site, env: Environment, entry: Entry, programs: string[]): Environment {
  const { variable, value, separator } = entry;
  const extended = { ...env, [variable]: env[variable] ? `${env[variable]}${separator}${value}` : value };
  if (process.platform === "win32" || !env.PATH) return extended;

  const path = env.PATH.split(delimiter);
  const installed = programs.filter((program) => path.some((folder) => existsSync(join(folder, program))));
  const shimFolders = installed.map((program) => {
    const folder = join(site.hooks, "shims", program);
    writeHooks(folder, { [program]: shimScript(site, { folder, program, ...entry }, shim) });
    return folder;
  });
  return { ...extended, PATH: [...shimFolders, ...path].join(delimiter) };
}

/**
 * Keeps `variables` beside the hooks, for the shims and Node's preload to put back behind a task runner that
 * filters the environment. They know one by the loss of `ASSAY_HOOKS`, which a test's own children keep.
 */
export function saveVariables(site: Site, variables: Environment): void {
  const lines = Object.entries(variables).map(
    ([name, value]) => `[ -n "$${name}" ] || export ${name}=${quoted(value)}\n`,
  );
  writeHooks(site.hooks, { "variables.sh": lines.join(""), "variables.json": JSON.stringify(variables) });
}

/** `body` gets each of `settings` as a variable that starts with `assay_`. */
export function shimScript(site: Site, settings: Record<string, string>, body: string): string {
  return [
    "#!/bin/sh",
    `[ -n "$ASSAY_HOOKS" ] || . ${quoted(join(site.hooks, "variables.sh"))}`,
    ...Object.entries(settings).map(([name, text]) => `assay_${name}=${quoted(text)}`),
    body,
  ].join("\n");
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
