import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Wire } from "../../model/providers.ts";
import type { Hookup } from "../../model/proxy/proxy.ts";

/** What an agent needs to run on the Owner's subscription. */
export interface Login {
  /** Relative to the Owner's home. */
  files: string[];
  hosts: string[];
  authMethod?: string;
  /** On macOS the login is this Keychain item. `environment` passes it on, or is null if it holds none. */
  keychain?: { service: string; environment(item: unknown): Record<string, string> | null };
  /** What to know before trying to log in. */
  caveat?: string;
}

/** A program that speaks the Agent Client Protocol, and how to point it at the proxy. */
export interface Agent {
  name: string;
  command: string;
  /** The wires that it speaks, best first. */
  wires: Wire[];
  /** Without a hookup it uses its own login. */
  launch(hookup: Hookup | null): { args: string[]; env: Record<string, string> };
  /** The HTTP status that it does not retry. */
  refusalStatus: 400 | 402;
  /** How long it may stay silent while neither a model nor a tool is at work. */
  timeoutMs?: number;
  /** The login method that takes the token from the environment, where one must be named. */
  authMethod?: string;
  login: Login;
  /** Settings that it takes in the `_meta` of a session. */
  sessionMeta?: Record<string, unknown>;
  /** Where a preset comes from, and the oldest version that is known to work. */
  release?: { npmPackage: string; oldest: string };
}

/** An agent that is installed, and has a way to a model. */
export interface FoundAgent extends Agent {
  file: string;
  /** Only presets are asked for theirs. */
  version?: string;
  /** Null: with the Owner's consent it runs on its own login, and not through the proxy. */
  wire: Wire | null;
}

const switchedOn = (prefix: string, names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [`${prefix}${name}`, "1"]));

const opencodeProviders = {
  chat: "@ai-sdk/openai-compatible",
  responses: "@ai-sdk/openai",
  messages: "@ai-sdk/anthropic",
  gemini: "@ai-sdk/google",
};

const opencodeModel = ({ baseUrl, token, wire, modelName, contextWindow, mostOutputTokens }: Hookup) => ({
  model: `assay/${modelName}`,
  small_model: `assay/${modelName}`,
  enabled_providers: ["assay"],
  // Its compaction answers an overflow with a storm of requests.
  compaction: { auto: false, prune: false },
  provider: {
    assay: {
      npm: opencodeProviders[wire],
      options: { baseURL: baseUrl, apiKey: token },
      models: { [modelName]: { limit: { context: contextWindow, output: mostOutputTokens } } },
    },
  },
});

const opencode: Agent = {
  name: "opencode",
  command: "opencode",
  release: { npmPackage: "opencode-ai", oldest: "1.19.0" },
  wires: ["responses", "chat", "messages", "gemini"],
  refusalStatus: 402,
  login: { files: [".local/share/opencode/auth.json"], hosts: ["opencode.ai:443"] },
  launch: (hookup) => ({
    args: ["acp"],
    env: {
      OPENCODE_PURE: "1",
      ...switchedOn("OPENCODE_DISABLE_", [
        "AUTOUPDATE",
        "MODELS_FETCH",
        "LSP_DOWNLOAD",
        // They hold the providers' logins.
        ...(hookup ? ["DEFAULT_PLUGINS"] : []),
        "CLAUDE_CODE",
        "EXTERNAL_SKILLS",
        // Otherwise it obeys, and edits, an opencode.json in the worktree.
        "PROJECT_CONFIG",
      ]),
      // Otherwise it stops at 32,000, whatever the model's limit.
      ...(hookup && { OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX: String(hookup.mostOutputTokens) }),
      // It opens an HTTP port, which has no password by default.
      OPENCODE_SERVER_PASSWORD: randomUUID(),
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        ...(hookup && opencodeModel(hookup)),
        autoupdate: false,
        share: "disabled",
        snapshot: false,
        lsp: false,
        formatter: false,
        // Otherwise it may stop waiting for run_checks after a minute.
        experimental: { mcp_timeout: 3_600_000 },
        agent: { title: { disable: true } },
        permission: {
          webfetch: "deny",
          websearch: "deny",
          task: "deny",
          skill: "deny",
          question: "deny",
          external_directory: "ask",
        },
      }),
    },
  }),
};

const claudeLogin = z.object({ claudeAiOauth: z.object({ accessToken: z.string().min(1) }) });

const claude: Agent = {
  name: "claude",
  command: "claude-agent-acp",
  release: { npmPackage: "@agentclientprotocol/claude-agent-acp", oldest: "0.101.0" },
  wires: ["messages"],
  refusalStatus: 402,
  sessionMeta: {
    claudeCode: {
      options: {
        // The worktree's settings could name another address for the model.
        settingSources: [],
        // Otherwise it spends requests on making one up.
        title: "Assay",
        disallowedTools: ["WebFetch", "WebSearch"],
      },
    },
  },
  login: {
    files: [".claude/.credentials.json"],
    hosts: ["api.anthropic.com:443", "platform.claude.com:443"],
    keychain: {
      service: "Claude Code-credentials",
      // Without the refresh token, whose use would log the Owner's own copy out.
      environment(item) {
        const token = claudeLogin.safeParse(item).data?.claudeAiOauth.accessToken;
        return token ? { CLAUDE_CODE_OAUTH_TOKEN: token } : null;
      },
    },
  },
  launch: (hookup) => ({
    args: [],
    env: {
      ...(hookup && {
        ANTHROPIC_BASE_URL: hookup.origin,
        ANTHROPIC_AUTH_TOKEN: hookup.token,
        ANTHROPIC_MODEL: hookup.modelName,
        CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(hookup.mostOutputTokens),
      }),
      // Otherwise the model must search for Assay's tools before it can call them.
      ENABLE_TOOL_SEARCH: "false",
      ...switchedOn("CLAUDE_CODE_", ["ENABLE_TODO_TOOLS", "DISABLE_NONESSENTIAL_TRAFFIC"]),
    },
  }),
};

const codex: Agent = {
  name: "codex",
  command: "codex-acp",
  release: { npmPackage: "@agentclientprotocol/codex-acp", oldest: "2.13.0" },
  wires: ["responses"],
  refusalStatus: 400,
  authMethod: "api-key",
  login: { files: [".codex/auth.json"], hosts: ["chatgpt.com:443", "auth.openai.com:443"] },
  launch: (hookup) => ({
    args: [],
    env: {
      ...(hookup && { CODEX_API_KEY: hookup.token, MODEL_PROVIDER: "assay" }),
      NO_BROWSER: "1",
      // Its own sandbox cannot start inside Assay's.
      INITIAL_AGENT_MODE: "agent-full-access",
      CODEX_CONFIG: JSON.stringify({
        ...(hookup && {
          model: hookup.modelName,
          model_provider: "assay",
          model_providers: {
            assay: {
              name: "Assay",
              base_url: hookup.baseUrl,
              env_key: "CODEX_API_KEY",
              wire_api: "responses",
            },
          },
        }),
        project_doc_max_bytes: 0,
        web_search: "disabled",
        check_for_update_on_startup: false,
        analytics: { enabled: false },
        features: { plugins: false, apps: false, goals: false },
        tools: { update_plan: { enabled: true } },
      }),
    },
  }),
};

const gemini: Agent = {
  name: "gemini",
  command: "gemini",
  release: { npmPackage: "@google/gemini-cli", oldest: "0.72.0" },
  wires: ["gemini"],
  refusalStatus: 402,
  authMethod: "gemini-api-key",
  login: {
    files: [".gemini/oauth_creds.json"],
    hosts: ["cloudcode-pa.googleapis.com:443", "oauth2.googleapis.com:443"],
    authMethod: "oauth-personal",
    caveat:
      "Google no longer lets individuals log in to Gemini CLI. Unless your organisation has a licence, remove `subscription`, and use a google model with GEMINI_API_KEY.",
  },
  launch: (hookup) => ({
    args: ["--acp", ...(hookup ? ["--model", hookup.modelName] : [])],
    env: {
      ...(hookup && { GOOGLE_GEMINI_BASE_URL: hookup.origin, GEMINI_API_KEY: hookup.token }),
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    },
  }),
};

export const presets: Agent[] = [opencode, claude, codex, gemini];
