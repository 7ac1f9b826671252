import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import shim from "./hooks/shim.sh?raw";
import { type Environment, type Site, writeHooks } from "./runner.ts";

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
    const settings = Object.entries({ folder, program, ...entry }).map(
      ([name, text]) => `assay_${name}='${text.replaceAll("'", "'\\''")}'`,
    );
    writeHooks(folder, { [program]: ["#!/bin/sh", ...settings, shim].join("\n") });
    return folder;
  });
  return { ...extended, PATH: [...shimFolders, ...path].join(delimiter) };
}
