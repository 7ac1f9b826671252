/** Set in every child, so that Assay can refuse to start a run inside one of its own Executors. */
export const insideExecutorVariable = "ASSAY_EXECUTOR";

const allowedNames = [
  // The system
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TEMP|TMP|XDG_(CACHE|CONFIG|DATA)_HOME)$/,
  /^(SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*))$/,
  // Reaching package registries
  /^((HTTPS?|NO|ALL)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/,
  /^(NPM_CONFIG_(REGISTRY|CAFILE)|COREPACK_(HOME|NPM_REGISTRY|INTEGRITY_KEYS)|PIP_(CERT|FIND_LINKS|(EXTRA_)?INDEX_URL)|UV_(DEFAULT_INDEX|INDEX_URL))$/,
  // Finding toolchains
  /^(NVM_DIR|VOLTA_HOME|PNPM_HOME|ASDF_(DATA_)?DIR|PYENV_(ROOT|VERSION)|VIRTUAL_ENV|CONDA_PREFIX)$/,
  /^(FNM_(DIR|MULTISHELL_PATH)|(ASDF|MISE)_\w+_VERSION|ASDF_CONFIG_FILE|UV_(PYTHON_INSTALL|TOOL)_DIR|SDKMAN_(CANDIDATES_)?DIR)$/,
  /^(CONDA_(EXE|PYTHON_EXE|DEFAULT_ENV|ENVS_PATH)|MAMBA_(EXE|ROOT_PREFIX)|PUPPETEER_CACHE_DIR|CYPRESS_CACHE_FOLDER)$/,
  /^(MISE_(DATA|CONFIG)_DIR|RBENV_(ROOT|VERSION)|GEM_(HOME|PATH)|PYTHONUSERBASE|DOTNET_ROOT|ANDROID_(HOME|SDK_ROOT))$/,
  /^((DY)?LD_LIBRARY_PATH|LIBRARY_PATH|CPATH|PLAYWRIGHT_BROWSERS_PATH|CHROME_(BIN|PATH)|PUPPETEER_EXECUTABLE_PATH)$/,
  /^(GO(ROOT|PATH|PROXY|FLAGS|MODCACHE|CACHE|PRIVATE|SUMDB|TOOLCHAIN)|CARGO_HOME|RUSTUP_(HOME|TOOLCHAIN))$/,
  /^(JAVA_HOME|M2_HOME|MAVEN_HOME|GRADLE_(USER_)?HOME|CC|CXX|SDKROOT|DEVELOPER_DIR|PKG_CONFIG_PATH)$/,
];

/** The environment for a project's commands: what toolchains need, the `granted` names, and no key. */
export function commandEnvironment(granted: string[] = []): Record<string, string> {
  const kept = Object.entries(process.env).flatMap(([name, value]) => {
    const allowed = granted.includes(name) || allowedNames.some((names) => names.test(name.toUpperCase()));
    // Windows spells it Path, and callers extend PATH.
    const spelling = process.platform === "win32" ? name.toUpperCase() : name;
    return allowed && value !== undefined ? [[spelling, value] as const] : [];
  });
  return { ...Object.fromEntries(kept), CI: "true", [insideExecutorVariable]: "1" };
}
