import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Launch } from "../shell.ts";
import { cargoHome, readConfig, registryVariable, toolConfigFiles } from "./addresses.ts";
import { goProxyThrough } from "./go-modules.ts";
import { isWithin, isWithinAny, type Link, movableFolders, nameInHome } from "./paths.ts";
import { withoutLogins } from "./secrets.ts";
import { rustStandIn, settingsFiles, toolchainFolders, toolchainVariables } from "./toolchains.ts";

interface ToolPlaces {
  temp: string;
  caches: string;
  /** Another name for `caches`. Maven splits its options at spaces, which this one lacks. */
  cachesAlias: string;
  proxyPort: number;
  /** The command's home folder, where that is not at the path of the user's. */
  home: string | null;
}

const cacheFolders = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  COREPACK_HOME: "corepack",
  YARN_GLOBAL_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  CARGO_HOME: "cargo",
  MAVEN_USER_HOME: "maven",
  GRADLE_USER_HOME: "gradle",
};

/** The launch's environment, with each tool pointed at the private caches and at the proxy. */
export function sandboxEnvironment(launch: Launch, places: ToolPlaces): Record<string, string> {
  const { env, writable, cwd } = launch;
  const { temp, caches, cachesAlias, proxyPort, home } = places;
  const folders = {
    ...Object.fromEntries(Object.entries(cacheFolders).map(([name, folder]) => [name, join(caches, folder)])),
    // npm warns of this setting, and without it pnpm puts its store in the project.
    ...([cwd, ...writable].some(usesPnpm) && {
      npm_config_store_dir: join(caches, "pnpm"),
      pnpm_config_store_dir: join(caches, "pnpm"),
    }),
    ...(home && {
      HOME: home,
      XDG_CONFIG_HOME: join(home, movableFolders.XDG_CONFIG_HOME),
      XDG_DATA_HOME: join(home, movableFolders.XDG_DATA_HOME),
    }),
    // Chromium does not start unless it can write its profile.
    CHROME_CONFIG_HOME: temp,
    // On macOS it does not read TMPDIR.
    ...(process.platform === "darwin" && { MAC_CHROMIUM_TMPDIR: temp }),
    XDG_STATE_HOME: temp,
    TMPDIR: temp,
    TMP: temp,
    TEMP: temp,
  };
  const isOwn = (name: string) => isWithinAny(env[name] ?? "", writable);
  const inherited = Object.entries(env).map(([name, value]) => [name, inheritedValue(name, value)]);
  const java = ["http", "https"].map((web) => `-D${web}.proxyHost=127.0.0.1 -D${web}.proxyPort=${proxyPort}`);
  const maven = [
    `-Dmaven.repo.local=${cachesAlias}/maven/repository`,
    "-Daether.connector.http.useSystemProperties=true",
  ];
  const goProxy = goProxyThrough(proxyPort, withoutLogins(env.GOPROXY || storedGoProxy()));
  const toolchains = toolchainVariables();
  const rust = toolchains.RUSTUP_HOME && rustStandIn(cwd, writable, toolchains.RUSTUP_HOME);
  return {
    ...toolchains,
    // rustup would first add the components and targets that the project lists, and its home is read-only.
    RUSTUP_AUTO_INSTALL: "0",
    ...(rust && { RUSTUP_TOOLCHAIN: rust }),
    ...Object.fromEntries(inherited),
    ...Object.fromEntries(Object.entries(folders).filter(([name]) => !isOwn(name))),
    ...proxyVariables(proxyPort),
    // mise remembers its trust by path, and this checkout's is new to it.
    MISE_TRUSTED_CONFIG_PATHS: [cwd, ...writable].join(delimiter),
    UV_LINK_MODE: "copy",
    ...(goProxy && { GOPROXY: goProxy }),
    // Go makes its modules read-only, and then nobody can remove the cache.
    GOFLAGS: words(env.GOFLAGS, "-modcacherw"),
    MAVEN_OPTS: words(env.MAVEN_OPTS, ...java, ...maven),
    GRADLE_OPTS: words(env.GRADLE_OPTS, ...java),
    // At level 0, a bash whose input is a socket runs the user's .bashrc.
    SHLVL: "1",
  };
}

/** The user's configuration that a tool looks for in a home which the sandbox has moved. */
export function configLinks(caches: string): Link[] {
  const gradleHome = process.env.GRADLE_USER_HOME ?? join(homedir(), ".gradle");
  return [
    ...["config.toml", "config"].map((name) => ({ home: cargoHome(), cache: cacheFolders.CARGO_HOME, name })),
    ...["init.d", "init.gradle"].map((name) => ({
      home: gradleHome,
      cache: cacheFolders.GRADLE_USER_HOME,
      name,
    })),
  ]
    .map(({ home, cache, name }) => ({ target: join(home, name), link: join(caches, cache, name) }))
    .filter(({ target }) => existsSync(target));
}

/** Puts the user's toolchains, their settings and the `granted` paths at their usual names in another `home`. */
export function homeLinks(home: string, granted: string[]): Link[] {
  const targets = [...new Set([...toolchainFolders(), ...settingsFiles(), ...granted])];
  return targets
    .filter((target) => !targets.some((outer) => isWithin(dirname(target), outer)))
    .flatMap((target) => {
      const name = nameInHome(target);
      return name ? { link: join(home, name), target } : [];
    });
}

/** What `go env -w` has set. */
function storedGoProxy(): string {
  const files = toolConfigFiles().filter((file) => file.endsWith("go/env"));
  return /^GOPROXY=(.*)/m.exec(files.map(readConfig).join("\n"))?.[1] ?? "";
}

function inheritedValue(name: string, value: string): string {
  if (registryVariable.test(name)) return withoutLogins(value);
  // The programs that build the sandbox start in the worktree, and must load nothing from it.
  if (name.endsWith("LD_LIBRARY_PATH")) return value.split(delimiter).filter(isAbsolute).join(delimiter);
  return value;
}

function proxyVariables(port: number): Record<string, string> {
  const proxy = `http://127.0.0.1:${port}`;
  const values = {
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    ALL_PROXY: proxy,
    NO_PROXY: "localhost,127.0.0.1,::1,0.0.0.0",
  };
  const lowerCase = Object.entries(values).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...values, ...Object.fromEntries(lowerCase), YARN_HTTP_PROXY: proxy, YARN_HTTPS_PROXY: proxy };
}

function usesPnpm(folder: string): boolean {
  return ["pnpm-lock.yaml", "pnpm-workspace.yaml"].some((name) => existsSync(join(folder, name)));
}

function words(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}
