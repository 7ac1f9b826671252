import { lstatSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { expandHome } from "../paths.ts";
import { cargoHome, readConfig, toolConfigFiles } from "./addresses.ts";
import { entriesOf, exists, inHome, isFile, isWithinAny, placesOf, real } from "./paths.ts";
import { isExecutable } from "./programs.ts";

/** The variable that tells a toolchain where it lies, and the places in a home folder where it does unless told. */
const roots: Record<string, string[]> = {
  NVM_DIR: [".nvm", ".config/nvm"],
  FNM_DIR: [".local/share/fnm", ".fnm", "Library/Application Support/fnm"],
  VOLTA_HOME: [".volta"],
  ASDF_DATA_DIR: [".asdf"],
  MISE_DATA_DIR: [".local/share/mise"],
  PYENV_ROOT: [".pyenv"],
  UV_PYTHON_INSTALL_DIR: [".local/share/uv/python", "Library/Application Support/uv/python"],
  UV_TOOL_DIR: [".local/share/uv/tools"],
  RUSTUP_HOME: [".rustup"],
  SDKMAN_DIR: [".sdkman"],
  RBENV_ROOT: [".rbenv"],
  PLAYWRIGHT_BROWSERS_PATH: [".cache/ms-playwright", "Library/Caches/ms-playwright"],
  PUPPETEER_CACHE_DIR: [".cache/puppeteer"],
  CYPRESS_CACHE_FOLDER: [".cache/Cypress", "Library/Caches/Cypress"],
};

/** Programs and libraries only. Where a tool keeps a login beside them, their folder is named and not the tool's. */
const otherParts = [
  "miniconda3 anaconda3 miniforge3 mambaforge micromamba opt/anaconda3 opt/miniconda3 .local/share/mamba",
  ".conda/envs .conda/environments.txt .pixi/envs .local/lib Library/Python .local/pipx/venvs .local/pipx/shared",
  ".local/share/pipx .local/share/pnpm Library/pnpm .bun/bin .bun/install/global .nodenv .goenv .gvm/gos go/bin",
  ".jenv .jdks Library/Java .gradle/init.d .gradle/init.gradle .rvm .rubies .gem/ruby .local/share/gem/ruby",
  ".nuget/packages .ghcup .opam .mix/archives .linuxbrew .nix-profile",
].flatMap((line) => line.split(" "));

const otherSettings = [
  ".tool-versions .nvmrc .node-version .python-version .ruby-version .java-version .asdfrc .mise.toml mise.toml",
  ".config/uv/.python-version .condarc .mambarc .conda/.condarc .config/conda/.condarc .m2/toolchains.xml",
  ".gitconfig .gitignore .gitignore_global .config/git/config .config/git/ignore .config/git/attributes",
].flatMap((line) => line.split(" "));

/** What a program in `bin` loads from the folder above. */
const prefixParts = ["bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"];
/** The folder that holds one of these is a toolchain and nothing else: conda's, Go's, a JDK, Maven, a browser… */
const installationMarks = [
  ...["conda-meta", "pkg/tool", "lib/modules", "jre/lib/rt.jar", "bin/m2.conf", "bin/cache/dart-sdk"],
  ...["icudtl.dat", "host/fxr"],
];
const scriptName = /\.(sh|bash|[cm]?[jt]s|py|rb|pl|php|jar)$/;

/** Points each toolchain at its installation, so that it is found from any home folder. */
export function toolchainVariables(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(roots).flatMap(([name, places]) => {
      const found = process.env[name] || places.map(inHome).find((path) => exists(path));
      return found ? [[name, found]] : [];
    }),
  );
}

/**
 * The installed Rust that has the version which the project pins, where rustup knows it by another name only:
 * `1.95.0` or `stable` for "1.95". Naming one in any other case would override the pins of inner folders.
 */
export function rustStandIn(cwd: string, checkouts: string[], rustupHome: string): string | undefined {
  const pinned = pinnedRust(cwd, checkouts);
  if (!pinned) return undefined;
  const installed = entriesOf(join(rustupHome, "toolchains")).sort((a, b) =>
    b.localeCompare(a, "en", { numeric: true }),
  );
  if (installed.some((folder) => basename(folder).startsWith(`${pinned}-`))) return undefined;
  const found = installed.find((folder) => {
    const manifest = readConfig(join(folder, "lib/rustlib/multirust-channel-manifest.toml"));
    const version = /^\[pkg\.rustc\]\s+version = "([\d.]+) /m.exec(manifest)?.[1];
    return `${version}.`.startsWith(`${pinned}.`);
  });
  return found && basename(found);
}

function pinnedRust(folder: string, checkouts: string[]): string | undefined {
  if (!isWithinAny(folder, checkouts) || folder === dirname(folder)) return undefined;
  const file = ["rust-toolchain", "rust-toolchain.toml"].map((name) => join(folder, name)).find(isFile);
  if (!file) return pinnedRust(dirname(folder), checkouts);
  // A link may lead to a file that the command must not read.
  if (!lstatSync(file).isFile()) return undefined;
  return /^\s*(?:channel\s*=\s*["'])?(\d+\.\d+(?:\.\d+)?)(?:["']|\s*$)/m.exec(readConfig(file))?.[1];
}

/** The well-known toolchains that the user has installed. */
export function toolchainFolders(): string[] {
  const { PYTHONUSERBASE } = process.env;
  const goVersions = entriesOf(inHome("sdk")).filter((path) => exists(join(path, "pkg/tool")));
  return [
    ...[...Object.values(roots).flat(), ...otherParts].map(inHome),
    ...["bin", "env"].map((name) => join(cargoHome(), name)),
    ...(PYTHONUSERBASE ? [join(PYTHONUSERBASE, "lib")] : []),
    ...goVersions,
  ].filter((path) => exists(path));
}

/** The user's settings of git and of toolchains, and the files that those name. Any of them may hold a token. */
export function settingsFiles(): string[] {
  const mise = process.env.MISE_CONFIG_DIR ?? inHome(".config/mise");
  const files = [
    ...toolConfigFiles(),
    ...otherSettings.map(inHome),
    ...["config.toml", "mise.toml", "settings.toml"].map((name) => join(mise, name)),
    ...entriesOf(join(mise, "conf.d")),
  ];
  return [...files, ...files.flatMap(filesNamedBy)].filter(isFile);
}

/** The settings that an installation keeps among its own files. */
export function settingsIn(folder: string): string[] {
  return ["etc/npmrc", ".condarc", "pip.conf", "conf/settings.xml"].map((name) => join(folder, name));
}

/** Certificates to trust, and what a git config includes. */
function filesNamedBy(file: string): string[] {
  const setting =
    /^[ \t]*(?:cafile|cert|\w*cainfo|ssl_verify|excludesfile|attributesfile|path)[ \t]*[=:](.+)/gim;
  return [...readConfig(file).matchAll(setting)].map(([, value = ""]) =>
    resolve(dirname(file), expandHome(value.trim().replaceAll('"', ""))),
  );
}

/** Whether a path that a command names is something to run, as opposed to data. */
export function isProgram(path: string): boolean {
  if (isFile(path)) return isExecutable(path) || placesOf(path).some((place) => scriptName.test(place));
  return basename(path) === "bin" || isInstallation(path) || exists(join(path, "pyvenv.cfg"));
}

/** The programs that links in `folder` lead to, such as those that pipx and npm put in `~/.local/bin`. */
export function linkedPrograms(folder: string): string[] {
  return entriesOf(folder, (entry) => entry.isSymbolicLink()).filter(
    (link) => isFile(link) && isExecutable(link),
  );
}

/**
 * What a program, or a folder of programs, needs around it. `isBroad` folders, such as the home folder, hold
 * much else, and nothing is concluded from lying in one.
 */
export function installationOf(path: string, isBroad: (folder: string) => boolean): string[] {
  const [bundle] = /^.*?\/(node_modules|[^/]+\.app)(?=\/|$)/.exec(path) ?? [];
  if (bundle && !isBroad(bundle)) return [bundle];
  const folder = isFile(path) ? dirname(path) : path;
  const prefix = ["bin", "sbin", "shims", "condabin"].includes(basename(folder)) ? dirname(folder) : folder;
  if (isBroad(prefix)) return [path];
  if (isInstallation(prefix)) return [prefix];
  const isVirtualenv = exists(join(prefix, "pyvenv.cfg"));
  if (prefix === folder && !isVirtualenv) return [path];
  const parts = prefixParts.map((name) => join(prefix, name)).filter((part) => exists(part));
  return path === prefix ? parts : [path, ...parts];
}

/** The code of the package that holds an agent's `program`, without its dotfiles. */
export function packageOf(program: string, isBroad: (folder: string) => boolean): string[] {
  const [file] = real([program]);
  if (!file || !isFile(file)) return [];
  const folders: string[] = [];
  for (let folder = dirname(file); !isBroad(folder); folder = dirname(folder)) folders.push(folder);
  const own = folders.find((folder) =>
    ["package.json", "pyproject.toml"].some((name) => exists(join(folder, name))),
  );
  const code = own ? entriesOf(own, ({ name }) => !name.startsWith(".")) : [];
  return [...code, ...folders.map((folder) => join(folder, "node_modules"))];
}

/** They name a place where a tool keeps its logins or the user's projects too, or that the sandbox replaces. */
const widePlaces =
  /^(HOME|USERPROFILE|XDG_\w+|TMPDIR|TE?MP|GO(PATH|MODCACHE|CACHE)|(CARGO|GRADLE_USER|COREPACK)_HOME|PYTHONUSERBASE|MISE_CONFIG_DIR)$/;

/** The paths that an environment tells tools to use. */
export function pathsIn(env: Record<string, string>): string[] {
  return Object.entries(env).flatMap(([name, value]) =>
    widePlaces.test(name) ? [] : value.split(delimiter).filter((path) => isAbsolute(path)),
  );
}

function isInstallation(folder: string): boolean {
  return installationMarks.some((mark) => exists(join(folder, mark)));
}
