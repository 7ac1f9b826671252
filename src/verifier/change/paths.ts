export type Language = "javascript" | "python" | "go" | "rust" | "java" | "shell";

const extensions: [Language, RegExp][] = [
  ["javascript", /\.[cm]?[jt]sx?$/],
  ["python", /\.py$/],
  ["go", /\.go$/],
  ["rust", /\.rs$/],
  ["java", /\.(java|kts?|groovy|gradle|scala)$/],
  ["shell", /\.(sh|bash|zsh|bats)$/],
];
const otherCode =
  /\.(c|cc|cpp|cs|h|hpp|m|swift|rb|php|pl|lua|exs?|dart|zig|sql|vue|svelte|astro|html|s?css)$/;

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"));

const dependencyFolder =
  /(^|\/)(node_modules|bower_components|vendor|\.?venv|site-packages|__pypackages__|__pycache__|\.yarn|[^/]+\.(dist|egg)-info)\//;

const configName = anyOf(
  /^(conftest|sitecustomize|usercustomize|noxfile)\.py$|\.pth$/,
  /^\.?(pytest|tox|mypy|ruff|pip|uv|ty)\.(ini|toml|conf)$|^\.(coveragerc|flake8)$|^\.?pylintrc$/,
  /^\.(mocha|tap|nyc|c8|babel|swc|npm|yarn|eslint|prettier|stylelint|oxlint|shellcheck)rc(\.\w+)?$/,
  /^(jest|vitest|vite|babel|ava|playwright|cypress|karma|eslint|prettier|stylelint|nyc)[.-]([\w.-]+\.)?(conf|config|setup|workspace|preset)(\.[\w.-]+)?\.([cm]?[jt]s|json)$/,
  /^\.(eslint|prettier|stylelint)ignore$|^(mocha\.opts|jasmine\.json|bunfig\.toml|\.pnpmfile\.cjs|\.pnp\.c?js)$/,
  /^([jt]sconfig([.-][\w.-]+)?|biome|pyrightconfig|turbo|nx|node\.config)\.jsonc?$/,
  /^(go\.work|\.golangci\.\w+|staticcheck\.conf|\.?(clippy|rustfmt)\.toml|nextest\.toml|rust-toolchain(\.toml)?)$/,
  /^(mvnw(\.cmd)?|gradlew(\.bat)?|init\.gradle(\.kts)?|junit-platform\.properties|testng\.xml|checkstyle[\w-]*\.xml)$/,
);
const configPath = /(^|\/)(\.cargo\/config(\.toml)?$|\.mvn\/|gradle\/wrapper\/)/;

const testName = anyOf(
  /[._-](test|spec|test-d|cy)\.[cm]?[jt]sx?$|^tests?\.[cm]?[jt]sx?$|^test[-_].+\.[cm]?js$/,
  /^test_.*\.py$|_tests?\.py$|^tests?\.py$/,
  /_test\.go$|^tests?\.rs$|_tests?\.rs$/,
  /^(tests?([-_].+)?|.+[._-](unit)?tests?|\w+[a-z]Tests?)\.(c|cc|cpp|cxx)$/,
  /\.bats$|^tests?([-_].+)?\.(ba)?sh$|[._-]tests?\.(ba)?sh$|_(spec|test)\.(rb|exs|c|cc|cpp|dart)$/,
);
const jvmTestName = /^(Test[A-Z\d_]|TEST_|test_)\w*\.\w+$|(Tests?|TestCase|IT|Spec)\.\w+$/;
const testFolder = /(^|\/)(tests?|__tests__|e2e|(unit|integration)[-_]?[tT]ests?|testFixtures)\//;
/** Also the name of folders that hold a specification, so only code counts in it. */
const specFolder = /(^|\/)specs?\//;
const supportFolder =
  /(^|\/)(_*(fixtures?|mocks|snapshots)_*|golden|test[-_]?(data|utils?|helpers?|support|lib))\//i;
const supportName = anyOf(
  /\.(snap|golden|ambr)$|\.(approved|expected)(\.\w+)?$|\.(mock|fixture)s?\.\w+$/,
  /^_?test(ing)?[-_.]?([uU]til|[hH]elper|[sS]upport|[sS]etup|[fF]ixture)s?\.\w+$|^setup[-_.]?[tT]ests?\.\w+$/,
);
const helperFolder = /(^|\/)(tests?|__tests__|specs?)\/(.+\/)?(helpers?|support|common|utils?)\//;
const helperName = /^(_.*|helpers?|utils?|setup|common|support|fixtures?|mocks?)\.\w+$/;
/** C and C++ projects keep a copy of their test framework, and its entry point, among the tests. */
const nativeFramework = /(^|\/)(unity|g(oogle)?(test|mock)|catch2?|doctest|munit|main)[^/]*(\/|\.\w+$)/i;
/** A JVM package may be called anything, `test` and `vendor` included. */
const jvmMain = /(^|\/)src\/main\/(java|kotlin|groovy|scala|resources)\//;

export function languageOf(path: string): Language | undefined {
  return extensions.find(([, extension]) => extension.test(path))?.[0];
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The folders that hold `path`, nearest first and ending in `.`. */
export function foldersAbove(path: string): string[] {
  const end = path.lastIndexOf("/");
  return end < 0 ? ["."] : [path.slice(0, end), ...foldersAbove(path.slice(0, end))];
}

/** What the conventions of runners say of a path. Undefined for the project's own code and docs. */
export function roleByPath(path: string): "dependency" | "config" | "test" | "support" | undefined {
  const name = nameOf(path);
  const main = jvmMain.exec(path);
  if (main && !testFolder.test(path.slice(0, main.index + 1))) return undefined;
  if (dependencyFolder.test(path)) return "dependency";
  if (supportFolder.test(path)) return "support";
  if (configName.test(name) || configPath.test(path)) return "config";
  if (supportName.test(name)) return "support";
  if (testName.test(name)) return "test";
  if (!testFolder.test(path) && !(specFolder.test(path) && isCode(path))) return undefined;
  if (/^readme(\.|$)/i.test(name)) return undefined;
  return runsFromTestFolder(path) ? "test" : "support";
}

export function isTestPath(path: string): boolean {
  return roleByPath(path) === "test";
}

/** The project's own code: not docs, data, tests or configuration. */
export function isSourcePath(path: string): boolean {
  return isCode(path) && roleByPath(path) === undefined;
}

/** A file of the project that decides how a page looks. */
export function isInterfacePath(path: string): boolean {
  return (
    /\.(html?|css|scss|sass|less|jsx|tsx|vue|svelte|astro)$/i.test(path) && roleByPath(path) === undefined
  );
}

function isCode(path: string): boolean {
  return languageOf(path) !== undefined || otherCode.test(path);
}

function runsFromTestFolder(path: string): boolean {
  const name = nameOf(path);
  const language = languageOf(path);
  if (language === "java") return jvmTestName.test(name);
  if (language === "python") return name.startsWith("test");
  if (/\.(c|cc|cpp|cxx)$/.test(name)) {
    if (nativeFramework.test(path)) return false;
  } else if (language === "go" || language === undefined) return false;
  return !helperFolder.test(path) && !helperName.test(name);
}
