import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { decodeUtf8 } from "../text.ts";

/** `host:port`, with the host as a URL spells it: lower case, and an IPv6 one in brackets. */
export type Address = string;

/** What a URL, a `host:port` or a bare host stands for. The last means the two web ports. */
export function addressesOf(written: string): Address[] {
  const text = written.trim().replace(/^\w+\+(?=https?:)/, "");
  const [, scheme, rest = text] = /^(\w+):\/\/(.*)$/.exec(text) ?? [];
  // A scheme without a default port, so that a written 80 or 443 is kept.
  if (!URL.canParse(`tcp://${rest}`) || !URL.canParse(`http://${rest}`)) return [];
  const { port } = new URL(`tcp://${rest}`);
  const { hostname } = new URL(`http://${rest}`);
  const webPorts = { http: [80], https: [443] }[scheme?.toLowerCase() ?? ""] ?? [443, 80];
  return (port ? [port] : webPorts).map((each) => `${hostname}:${each}`);
}

export function splitAddress(address: Address): { host: string; port: number } {
  const colon = address.lastIndexOf(":");
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(address.slice(colon + 1)) };
}

export function isLoopback(address: Address): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\]):/.test(address);
}

const defaultRegistries = [
  "registry.npmjs.org",
  "registry.yarnpkg.com",
  "repo.yarnpkg.com",
  "pypi.org",
  "files.pythonhosted.org",
  "proxy.golang.org",
  "sum.golang.org",
  "index.crates.io",
  "static.crates.io",
  "repo.maven.apache.org",
  "repo1.maven.org",
  "plugins.gradle.org",
  "plugins-artifacts.gradle.org",
  "services.gradle.org",
].map((host) => `${host}:443`);

export const registryVariable =
  /^((NPM_CONFIG|COREPACK_NPM)_REGISTRY|PIP_((EXTRA_)?INDEX_URL|FIND_LINKS)|UV_(DEFAULT_INDEX|INDEX_URL)|GOPROXY|GOSUMDB)$/i;

/** A setting that names a registry, with the lines that continue it, or a Maven `<url>`. */
const registrySetting =
  /^[ \t]*[^\s#;=]*(?:registry(?:server)?|index(?:[-_]url)?|find-links|url|goproxy)"?[ \t]*[=: ].*(?:\r?\n[ \t]+"?https?:.*)*|<url>[^<]*/gim;

/** The user's own configuration of package tools. A repository's files never widen the network. */
export function toolConfigFiles(): string[] {
  const home = homedir();
  const configHomes = [
    process.env.XDG_CONFIG_HOME ?? join(home, ".config"),
    join(home, "Library/Application Support"),
  ];
  return [
    ...[".npmrc", ".yarnrc", ".yarnrc.yml", ".pip/pip.conf", ".m2/settings.xml"].map((file) =>
      join(home, file),
    ),
    ...configHomes.flatMap((folder) =>
      ["pip/pip.conf", "uv/uv.toml", "pnpm/rc", "go/env"].map((file) => join(folder, file)),
    ),
    ...["config.toml", "config"].map((file) => join(cargoHome(), file)),
    ...["npmrc", "pip.conf", "xdg/pip/pip.conf", "uv/uv.toml", "maven/settings.xml"].map(
      (file) => `/etc/${file}`,
    ),
  ];
}

export function cargoHome(): string {
  return process.env.CARGO_HOME ?? join(homedir(), ".cargo");
}

/** The default package registries, and those that the user's tools are configured for. */
export function registries(): Address[] {
  const variables = Object.entries(process.env).flatMap(([name, value = ""]) =>
    registryVariable.test(name) ? value : [],
  );
  const settings = toolConfigFiles().flatMap(
    (file) =>
      readConfig(file)
        .replace(/<!--.*?-->/gs, "")
        .match(registrySetting) ?? [],
  );
  const urls = [...variables, ...settings].flatMap((text) => text.match(/https?:\/\/[^\s"',|<\]]+/g) ?? []);
  return [...new Set([...defaultRegistries, ...urls.flatMap(addressesOf)])];
}

/** What Assay cannot read, the tool cannot read either. */
export function readConfig(file: string): string {
  try {
    // Most are missing, and an error costs many times what a look does.
    return existsSync(file) ? decodeUtf8(readFileSync(file)) : "";
  } catch {
    return "";
  }
}
