import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** What the project's tools look for in the Owner's home, and the variable that points them at it. */
const toolPaths = {
  RUSTUP_HOME: ".rustup",
  CARGO_HOME: ".cargo",
  ASDF_DATA_DIR: ".asdf",
  VOLTA_HOME: ".volta",
  MISE_DATA_DIR: ".local/share/mise",
  PYTHONUSERBASE: ".local",
  NPM_CONFIG_USERCONFIG: ".npmrc",
  PIP_CONFIG_FILE: ".config/pip/pip.conf",
  GOENV: ".config/go/env",
};

/** Moves an agent's settings, login and history into `home`, and leaves toolchains where they are. */
export function homeEnvironment(home: string): Record<string, string> {
  const tools = Object.entries(toolPaths)
    .map(([variable, path]) => [variable, process.env[variable] ?? join(homedir(), path)] as const)
    .filter(([, path]) => existsSync(path));
  return {
    ...Object.fromEntries(tools),
    HOME: home,
    USERPROFILE: home,
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_CACHE_HOME: join(home, ".cache"),
    XDG_DATA_HOME: join(home, ".local", "share"),
  };
}
