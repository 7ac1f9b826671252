import { AssayError } from "../../protocol/errors.ts";

/** An agent with a stop hook. All of these nest their hooks alike and speak the same JSON on stdin and stdout. */
export interface Agent {
  id: string;
  name: string;
  /** Relative to the repository's root. */
  settingsFile: string;
  event: string;
  /** In the agent's own unit. */
  timeout: number;
  /** The decision that sends it back to work. */
  sendBack: string;
}

const timeoutSeconds = 30 * 60;

export const agents: Agent[] = [
  {
    id: "claude",
    name: "Claude Code",
    settingsFile: ".claude/settings.local.json",
    event: "Stop",
    timeout: timeoutSeconds,
    sendBack: "block",
  },
  {
    id: "codex",
    name: "Codex",
    settingsFile: ".codex/hooks.json",
    event: "Stop",
    timeout: timeoutSeconds,
    sendBack: "block",
  },
  {
    id: "gemini",
    name: "Gemini CLI",
    settingsFile: ".gemini/settings.json",
    event: "AfterAgent",
    timeout: timeoutSeconds * 1000,
    sendBack: "deny",
  },
];

/** Takes an id or a name, such as `claude` or `claude-code`. */
export function agentNamed(typed: string): Agent {
  const letters = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
  const agent = agents.find(({ id, name }) => [id, letters(name)].includes(letters(typed)));
  if (agent) return agent;
  const ids = agents.map(({ id }) => id).join(", ");
  throw new AssayError("unknown_agent", `Assay has no stop hook for "${typed}".`, `Name one of: ${ids}.`);
}
