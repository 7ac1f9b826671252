import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { AssayError } from "../../protocol/errors.ts";
import type { Agent, Login } from "./agent.ts";

/** Assay cannot see a model at work, so the agent's silence may be the model's. */
const timeoutMs = 10 * 60_000;

/** The agent as it runs on its own login, with what the Owner has added. Refuses one that is not logged in. */
export function onSubscription(agent: Agent, added: Login): Agent {
  const { name, login } = agent;
  const wanted = [...login.files, ...added.files];
  const files = wanted.filter((file) => existsSync(join(homedir(), file)));
  if (wanted.length > 0 && files.length === 0) {
    const message = `${name} has no login: there is no ${wanted.map((file) => `~/${file}`).join(" or ")}.`;
    throw new AssayError("agent_login", message, loginAdvice(agent));
  }
  return {
    ...agent,
    login: { files, hosts: [...login.hosts, ...added.hosts] },
    authMethod: login.authMethod,
    timeoutMs: agent.timeoutMs ?? timeoutMs,
  };
}

export function loginAdvice({ name }: Agent): string {
  return `Log in with ${name} itself, and check \`files\` and \`hosts\` under \`agents.${name}.subscription\` in your user config.`;
}

/** Links the Owner's login into the agent's home. Returns the files, which it must be able to write to renew it. */
export function lendLogin({ files }: Login, home: string): string[] {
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
