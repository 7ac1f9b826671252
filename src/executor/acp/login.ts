import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { parseJson } from "../../platform/jsonl.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Agent, Login } from "./presets.ts";

/** Assay cannot see a model at work, so the agent's silence may be the model's. */
const timeoutMs = 10 * 60_000;
/** macOS may first ask the Owner. */
const keychainTimeoutMs = 2 * 60_000;

/** The agent as it runs on its own login, with what the Owner has added. Refuses one that is not logged in. */
export async function onSubscription(agent: Agent, added: Login): Promise<Agent> {
  const { name, login } = agent;
  const wanted = [...login.files, ...added.files];
  const files = wanted.filter((file) => existsSync(join(homedir(), file)));
  if (wanted.length > 0 && files.length === 0 && (await askKeychain(login)) === null) {
    const service = keychainService(login);
    const places = [...wanted.map((file) => `~/${file}`), ...(service ? [`Keychain item "${service}"`] : [])];
    const message = `${name} has no login: there is no ${places.join(" or ")}.`;
    throw new AssayError("agent_login", message, loginAdvice(agent));
  }
  return {
    ...agent,
    login: { ...login, files, hosts: [...login.hosts, ...added.hosts] },
    authMethod: login.authMethod,
    timeoutMs: agent.timeoutMs ?? timeoutMs,
  };
}

export function loginAdvice({ name, login }: Agent): string {
  const renewal =
    keychainService(login) && "A login from the Keychain is renewed only when you use the agent yourself.";
  const advice = `Log in with ${name} itself, and check \`files\` and \`hosts\` under \`agents.${name}.subscription\` in your user config.`;
  return [login.caveat, advice, renewal].filter(Boolean).join(" ");
}

/** Gives one launch the Owner's login: `env` holds one from the Keychain, and it must be able to write `files` to renew them. */
export async function lendLogin(
  agent: Agent,
  home: string,
): Promise<{ files: string[]; env: Record<string, string> }> {
  const { name, login } = agent;
  const item = await askKeychain(login, "-w");
  const env = login.keychain?.environment(parseJson(item ?? ""));
  if (!env && keychainService(login) && login.files.length === 0) {
    throw new AssayError(
      "agent_login",
      `The Keychain gave no login for ${name}.`,
      `Unlock it, and allow the access when macOS asks. ${loginAdvice(agent)}`,
    );
  }
  return { files: linkFiles(login, home), env: env ?? {} };
}

function keychainService({ keychain }: Login): string | undefined {
  return process.platform === "darwin" ? keychain?.service : undefined;
}

/** Null when there is no such item, or it is refused. Only with `-w` is the secret itself read. */
async function askKeychain(login: Login, ...flags: "-w"[]): Promise<string | null> {
  const service = keychainService(login);
  if (!service) return null;
  const account = process.env.USER ?? userInfo().username;
  const { failed, stdout } = await execa(
    "security",
    ["find-generic-password", "-s", service, "-a", account, ...flags],
    {
      stdin: "ignore",
      timeout: keychainTimeoutMs,
      reject: false,
    },
  );
  return failed ? null : stdout;
}

function linkFiles({ files }: Login, home: string): string[] {
  return files.map((file) => {
    let folder = home;
    for (const name of file.split("/").slice(0, -1)) {
      folder = join(folder, name);
      // The agent may have left a link here, and nothing may be removed through one.
      if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) rmSync(folder, { force: true });
      mkdirSync(folder, { recursive: true });
    }
    const original = join(homedir(), file);
    rmSync(join(home, file), { recursive: true, force: true });
    symlinkSync(original, join(home, file));
    return original;
  });
}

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
