import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { unlessMissing } from "../errno.ts";
import type { Repository } from "../repository.ts";
import { cargoHome, readConfig, toolConfigFiles } from "./registries.ts";

const inHome = [
  // Keys and git
  ".ssh .gnupg .netrc .git-credentials .git-credential-cache .cache/git/credential .password-store .pki",
  // Clouds, containers and databases
  ".aws .azure .oci .kube .docker .terraform.d .terraformrc .vault-token .pulumi/credentials.json .fly/config.yml",
  ".boto .s3cfg .databrickscfg .pgpass .my.cnf .mylogin.cnf .cache/huggingface/token .huggingface",
  // Publishing packages
  ".pypirc .gem/credentials .m2/settings-security.xml .gradle/gradle.properties .composer/auth.json",
  // Agents and editors
  ".claude/.credentials.json .claude/settings.json .claude/projects .claude.json .codex/auth.json .codex/config.toml",
  ".codex/sessions .gemini .copilot .continue .aider.conf.yml .vscode-server/data .cursor-server/data",
  // Browsers and keychains
  ".mozilla .thunderbird .var/app snap/firefox snap/chromium Library/Keychains Library/Cookies Library/Safari",
  // Where people export keys, and the record of their doing so
  ".env .envrc .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history",
].flatMap((line) => line.split(" "));

const inAppFolders = [
  ...["gh", "hub", "glab-cli", "git/credentials", "gcloud", "doctl", "rclone", "op", "sops", "containers"],
  ...[
    "configstore",
    "netlify",
    "com.vercel.cli",
    ".wrangler",
    "pypoetry/auth.toml",
    "uv/credentials",
    "fish",
  ],
  ...[
    "opencode/auth.json",
    "github-copilot",
    "Claude",
    "anthropic",
    "keyrings",
    "kwalletd",
    "python_keyring",
  ],
  ...["Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf", "code-server"],
  ...["google-chrome", "Google/Chrome", "chromium", "Chromium", "BraveSoftware", "microsoft-edge"],
  ...["Microsoft Edge", "Firefox", "mozilla", "vivaldi", "opera", "Arc", "Slack", "1Password"],
];

const storeVariables = [
  ...["GNUPGHOME", "GH_CONFIG_DIR", "NETRC", "DOCKER_CONFIG", "KUBECONFIG", "PGPASSFILE", "VSCODE_PORTABLE"],
  ...["AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG"],
  ...["GOOGLE_APPLICATION_CREDENTIALS", "CODEX_HOME", "CLAUDE_CONFIG_DIR"],
];

/** The files and folders in which well-known programs keep logins. */
export function credentialStores(): string[] {
  const home = homedir();
  const { XDG_CONFIG_HOME, XDG_DATA_HOME } = process.env;
  const usual = [".config", ".local/share", "Library/Application Support"].map((folder) =>
    join(home, folder),
  );
  const appFolders = [...usual, XDG_CONFIG_HOME ?? [], XDG_DATA_HOME ?? []].flat();
  return [
    ...inHome.map((path) => join(home, path)),
    ...appFolders.flatMap((folder) => inAppFolders.map((path) => join(folder, path))),
    ...["credentials", "credentials.toml"].map((file) => join(cargoHome(), file)),
    ...storeVariables.flatMap((name) => process.env[name] || []),
    // `~/.env` is also a usual name for a virtualenv.
  ].filter((path) => existsSync(path) && !existsSync(join(path, "pyvenv.cfg")));
}

/** The configuration that tools need and that holds a secret, each with the text to show in its place. */
export function redactedConfigs({ commonDir }: Repository): { path: string; text: string }[] {
  const gitConfigs = [
    ...configsBelow(commonDir),
    join(homedir(), ".gitconfig"),
    join(process.env.XDG_CONFIG_HOME ?? join(homedir(), ".config"), "git/config"),
  ];
  return [...gitConfigs, ...toolConfigFiles()].flatMap((path) => {
    const original = readConfig(path);
    const text = withoutSecrets(original);
    return text === original ? [] : { path, text };
  });
}

export function withoutSecrets(config: string): string {
  return withoutLogins(config)
    .replace(/^[ \t]*[^\s=<]*(token|_auth|authident|password|smtppass|extraheader)"?[ \t]*[=: ].*$/gim, "")
    .replace(/<(password|passphrase|httpHeaders)>.*?<\/\1>/gs, "");
}

/** A token is often given as the user's name, so the name goes too. */
export function withoutLogins(text: string): string {
  return text.replace(/\b(https?:\/\/)[^\s/"']+@/gi, "$1");
}

/** The config of a git folder and of its submodules, whose names may hold slashes. */
function configsBelow(folder: string): string[] {
  if (existsSync(join(folder, "HEAD"))) {
    return [
      join(folder, "config"),
      join(folder, "config.worktree"),
      ...configsBelow(join(folder, "modules")),
    ];
  }
  return (unlessMissing(() => readdirSync(folder)) ?? []).flatMap((name) => configsBelow(join(folder, name)));
}
