import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../files.ts";
import type { Repository } from "../repository.ts";
import { cargoHome, readConfig } from "./addresses.ts";
import { inHome } from "./paths.ts";
import { settingsFiles, settingsIn } from "./toolchains.ts";

/** People link these to another disk, where hiding the home folder would not cover them. */
const keyStores =
  ".ssh .gnupg .password-store .netrc .git-credentials .aws .azure .kube .docker .config/gh .config/gcloud";

const storeVariables = [
  ...["GNUPGHOME", "GH_CONFIG_DIR", "NETRC", "DOCKER_CONFIG", "KUBECONFIG", "PGPASSFILE", "VSCODE_PORTABLE"],
  ...["AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG"],
  ...["GOOGLE_APPLICATION_CREDENTIALS", "CODEX_HOME", "CLAUDE_CONFIG_DIR"],
];

/** The logins that may lie outside the home folder. */
export function credentialStores(): string[] {
  const { GRADLE_USER_HOME } = process.env;
  return [
    ...keyStores.split(" ").map(inHome),
    ...["credentials", "credentials.toml"].map((file) => join(cargoHome(), file)),
    ...(GRADLE_USER_HOME ? [join(GRADLE_USER_HOME, "gradle.properties")] : []),
    ...storeVariables.flatMap((name) => process.env[name] || []),
  ];
}

/** The settings that tools need and that hold a secret, each with the text to show in its place. */
export function redactedConfigs(
  { commonDir }: Repository,
  shown: string[],
): { path: string; text: string }[] {
  const files = [...configsBelow(commonDir), ...settingsFiles(), ...shown.flatMap(settingsIn)];
  return [...new Set(files)].flatMap((path) => {
    const original = readConfig(path);
    const text = original && redacted(path, original);
    return text === original ? [] : { path, text };
  });
}

/** Every command asks about the same files, which seldom change. */
const lastRedacted = new Map<string, { original: string; text: string }>();

function redacted(path: string, original: string): string {
  const last = lastRedacted.get(path);
  if (last?.original === original) return last.text;
  const text = withoutSecrets(/mise\b.*\.toml$/.test(path) ? withoutVariables(original) : original);
  lastRedacted.set(path, { original, text });
  return text;
}

/** mise's shims would hand these to every program, and people keep keys there. */
function withoutVariables(toml: string): string {
  return toml
    .split(/^(?=[ \t]*\[)/m)
    .filter((table) => !/^\s*\[+\s*(env|vars)\b/.test(table))
    .join("")
    .replace(/^[ \t]*(env|vars)(\.|[ \t]*=).*$/gm, "");
}

export function withoutSecrets(config: string): string {
  return withoutLogins(config)
    .replace(
      /^[ \t]*[^\s=<]*(token|secret|api[-_]?key|_auth|authident|password|smtppass|extraheader)"?[ \t]*[=: ].*$/gim,
      "",
    )
    .replace(/(https?:\/\/[^\s/]+)\/t\/[\w-]+/g, "$1")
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
