import { beforeEach, expect, test, vi } from "vitest";
import { detectChecks, detectSetup } from "../../src/contract/detect.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { testContract } from "../support/contract.ts";
import { testRepository } from "../support/repository.ts";

type Files = Record<string, string>;

async function detect(files: Files, setup: string[] | null = null) {
  const { root, base } = testRepository(files);
  const repository = await openRepository(root);
  const checks = await detectChecks(repository, base);
  return {
    checks: checks.map(({ id, run }) => `${id}: ${run}`),
    ...(await detectSetup(repository, base, testContract({ checks, setup }))),
  };
}

const manifest = (fields: object = {}) =>
  JSON.stringify({ scripts: { test: "jest" }, devDependencies: { jest: "1" }, ...fields });
const scripts = (table: object) => ({ "package.json": JSON.stringify({ scripts: table }) });
const plainTest = { "tests/test_a.py": "def test_a(): assert True\n" };
const unitTest = "import unittest\nclass TestA(unittest.TestCase):\n  def test_a(self): pass\n";
const venv = "python3 -m venv .venv";
const pip = ".venv/bin/python -m pip install --disable-pip-version-check";
const pyproject = `[project]
dependencies = ["six"]
optional-dependencies = { test = ["pytest"], docs = ["sphinx"] }
[dependency-groups]
dev = [{ include-group = "base" }]
base = ["ruff>=0.1"]
[tool.ruff]
`;

const built = '[build-system]\nrequires = ["setuptools"]\n[project]\nname = "a"\n';

beforeEach(() => {
  vi.stubEnv("VIRTUAL_ENV", "");
});

test.each<[string, Files, string[]]>([
  ["nothing", { "README.md": "" }, []],
  [
    "tests that run from the build's output",
    scripts({ test: "node --test dist/", build: "tsc" }),
    ["test: npm run build && npm test", "build: npm run build"],
  ],
  [
    "tests that load a tracked output",
    {
      ...scripts({ test: "mocha", build: "babel src -d lib" }),
      "lib/a.js": "",
      "test/a.js": 'require("../lib/a")',
    },
    ["test: npm run build && npm test", "build: npm run build"],
  ],
  [
    "tests that load sources in lib",
    {
      ...scripts({ test: "mocha", build: "babel lib -d dist" }),
      "lib/a.js": "",
      "test/a.js": 'require("../lib/a")',
    },
    ["test: npm test", "build: npm run build"],
  ],
  [
    "tests that build by themselves",
    scripts({ pretest: "tsc", test: "node --test dist/", build: "tsc" }),
    ["test: npm test", "build: npm run build"],
  ],
  [
    "tests that load the package's built entry",
    {
      "package.json": manifest({ main: "./lib/index.js", scripts: { test: "mocha", build: "tsc" } }),
      "test/a.js": 'require("../")',
    },
    ["test: npm run build && npm test", "build: npm run build"],
  ],
  [
    "tests that load sources beside a built entry",
    {
      "package.json": manifest({ main: "./lib/index.js", scripts: { test: "mocha", build: "tsc" } }),
      "test/a.js": 'require("../src")',
    },
    ["test: npm test", "build: npm run build"],
  ],
  [
    "scripts of each kind",
    scripts({ test: "jest -w 2", lint: "eslint .", typecheck: "tsc", build: "x" }),
    ["test: npm test", "lint: npm run lint", "types: npm run typecheck", "build: npm run build"],
  ],
  ["npm's placeholder", scripts({ test: 'echo "Error: no test specified" && exit 1' }), []],
  [
    "watching and rewriting",
    scripts({
      test: "jest --watchAll",
      "test:ci": "jest --watchAll=false",
      lint: "run-s lint:*",
      "lint:js": "eslint --fix",
      build: "tsc -w",
    }),
    ["test: npm run test:ci"],
  ],
  [
    "a broken workspace file",
    { "pnpm-workspace.yaml": "packages: [**]", "a/package.json": manifest() },
    ["test: npm test"],
  ],
  ["a broken manifest", { "package.json": "{" }, []],
  ["node:test without a script", { "a.test.mjs": 'import "node:test"' }, ["test: node --test"]],
  ["pytest", plainTest, ["test: python3 -m pytest"]],
  ["a src layout", { ...plainTest, "src/a/__init__.py": "" }, ["test: python3 -m pytest -o pythonpath=src"]],
  ["unittest", { "tests/test_a.py": unitTest }, ["test: python3 -m unittest discover -s tests"]],
  [
    "a configured linter",
    { ...plainTest, "pyproject.toml": pyproject },
    ["test: python3 -m pytest", "lint: python3 -m ruff check --no-fix ."],
  ],
  [
    "two ecosystems",
    { "go.mod": "", "Cargo.toml": "[workspace]" },
    ["test-go: go test ./...", "lint: go vet ./...", "test-cargo: cargo test --workspace"],
  ],
  ["Maven's wrapper", { "pom.xml": "", mvnw: "" }, ["test: sh ./mvnw -B --fail-at-end test"]],
  [
    "Maven beside Gradle",
    { "pom.xml": "", mvnw: "", "build.gradle": "", gradlew: "" },
    ["test: sh ./mvnw -B --fail-at-end test"],
  ],
  [
    "a Maven module that needs another's archive",
    { "pom.xml": "<module>a</module>", "a/pom.xml": "<type>test-jar</type>" },
    ["test: mvn -B --fail-at-end -Dmaven.javadoc.skip=true package"],
  ],
  [
    "CMake, with its switch for tests and no other",
    {
      "CMakeLists.txt": `project(Fmt)\n${["FMT_TEST", "FMT_CUDA_TEST", "NO_TESTS", "FMT_DOC"].map((name) => `option(${name} "" OFF)\n`).join("")}enable_testing()`,
      "test/CMakeLists.txt": "add_test(a a)",
      BUILD: "",
    },
    [
      "test: cmake -S . -B build-tests -DFMT_TEST=ON && cmake --build build-tests && cd build-tests && ctest --output-on-failure",
    ],
  ],
  [
    "CMake with a switch for tests that it never declares",
    {
      "CMakeLists.txt":
        "project(a)\nset(WITH_TESTS OFF)\nif(WITH_TESTS)\nendif()\nif(ENABLE_TESTS)\nenable_testing()\nadd_test(a a)\nendif()",
    },
    [
      "test: cmake -S . -B build -DENABLE_TESTS=ON && cmake --build build && cd build && ctest --output-on-failure",
    ],
  ],
  [
    "CMake without tests",
    { "CMakeLists.txt": "project(a)", Makefile: "check:\n\t./t" },
    ["test: make check"],
  ],
  ["Gradle", { "build.gradle.kts": "" }, ["test: gradle test --no-daemon --continue"]],
  [
    "make",
    { Makefile: "test := 1\ncheck: all\n\t./t\nlint: fmt\nfmt:\n\tgofmt -w .\n" },
    ["test: make check"],
  ],
  ["make beside a script", { ...scripts({ test: "x" }), Makefile: "test:\n\tnpm test" }, ["test: npm test"]],
])("checks for %s", async (_, files, checks) => expect((await detect(files)).checks).toEqual(checks));

test.each<[string, Files, string[]]>([
  ["no dependencies", scripts({ test: "x" }), []],
  [
    "npm",
    { "package.json": `\ufeff${manifest()}`, "package-lock.json": "" },
    ["npm ci --no-audit --no-fund"],
  ],
  ["no lockfile", { "package.json": manifest() }, ["npm install --no-package-lock --no-audit --no-fund"]],
  ["pnpm", { "package.json": manifest(), "pnpm-lock.yaml": "" }, ["pnpm install --frozen-lockfile"]],
  ["modern yarn", { "package.json": manifest(), "yarn.lock": "__metadata:" }, ["yarn install --immutable"]],
  [
    "Python with no dependencies",
    { ...plainTest, "pyproject.toml": "[project]", "requirements.txt": "# none" },
    [],
  ],
  ["requirements", { ...plainTest, "requirements.txt": "six" }, [venv, `${pip} -r requirements.txt pytest`]],
  [
    "extras and groups",
    { ...plainTest, "pyproject.toml": pyproject },
    [venv, `${pip} -e '.[test]' 'ruff>=0.1' pytest || ${pip} six pytest 'ruff>=0.1'`],
  ],
  ["a package with no dependencies", { ...plainTest, "pyproject.toml": built }, [venv, `${pip} -e . pytest`]],
  [
    "setup.py",
    { ...plainTest, "setup.py": "setup(tests_require=['mock', \"a[b]\"])" },
    [venv, `${pip} -e . mock 'a[b]' pytest`],
  ],
  [
    "requirements with hashes",
    { ...plainTest, "pyproject.toml": built, "requirements.txt": "six==1 --hash=sha256:0" },
    [venv, `${pip} -r requirements.txt`, `${pip} -e . pytest`],
  ],
  [
    "tox.ini",
    {
      ...plainTest,
      "pyproject.toml": `${built}optional-dependencies = { cli = ["click"] }`,
      "ci/unit.txt": "mock",
      "tox.ini": [
        ...[
          "[testenv]",
          "extras = cli, gone",
          "deps =",
          "  freezegun  # clocks",
          "",
          "  -r{toxinidir}/ci/unit.txt",
        ],
        ...["  old: six<1", "  py{39,310}: tomli", "  !pypy: lxml", "  --pre", "commands = pytest"],
        ...["[testenv:docs]", "deps = sphinx"],
      ].join("\r\n"),
    },
    [venv, `${pip} -r ci/unit.txt -e '.[cli]' freezegun lxml pytest`],
  ],
  [
    "Hatch and PDM",
    {
      ...plainTest,
      "pyproject.toml": `${built}[tool.hatch.envs.test]\ndependencies = ["a"]\n[tool.pdm.dev-dependencies]\ntest = ["b"]`,
    },
    [venv, `${pip} -e . b a pytest`],
  ],
  [
    "a uv workspace",
    {
      "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\nexclude = ["packages/old"]',
      "uv.lock": 'name = "pytest"',
      "packages/a/pyproject.toml": `${built}[dependency-groups]\ntest = ["pytest"]`,
      "packages/a/test_a.py": "",
      "packages/old/pyproject.toml": pyproject,
    },
    ["uv sync --frozen --all-packages --group test"],
  ],
  [
    "uv",
    { ...plainTest, "pyproject.toml": pyproject, "uv.lock": 'name = "pytest"' },
    ["uv sync --frozen --extra test --group dev"],
  ],
  [
    "Poetry",
    { "pyproject.toml": "[tool.poetry.dependencies]\nsix = '1'", "test_a.py": unitTest },
    [venv, "poetry install --no-interaction"],
  ],
])("setup for %s", async (_, files, commands) => expect((await detect(files)).commands).toEqual(commands));

test("a Python package is installed again when its version or what it compiles changes", async () => {
  const { manifests } = await detect({
    ...plainTest,
    "pyproject.toml": `${built}dynamic = ["version"]`,
    "src/a/__init__.py": '__version__ = "1"',
    "src/a/fast.c": "",
    "src/a/slow.py": "",
  });
  expect(manifests).toEqual(["pyproject.toml", "src/a/__init__.py", "src/a/fast.c"]);
});

test("an active virtualenv needs no setup", async () => {
  vi.stubEnv("VIRTUAL_ENV", "env");
  expect((await detect({ ...plainTest, "requirements.txt": "six" })).commands).toEqual([]);
});

test("an extension module is built even with an active virtualenv", async () => {
  vi.stubEnv("VIRTUAL_ENV", "env");
  const { commands } = await detect({ ...plainTest, "setup.py": "setup(ext_modules=[fast])" });
  expect(commands).toEqual([venv, `${pip} -e . pytest`]);
});

test("uv builds a project again whatever its cache keys say", async () => {
  const files = { "pyproject.toml": `${built}[tool.uv]\ncache-keys = []`, "uv.lock": 'name = "pytest"' };
  expect((await detect({ ...plainTest, ...files })).commands.join()).toContain("--reinstall-package a");
});

test("workspaces are installed once, and their manifests count", async () => {
  const files = { "package.json": '{"workspaces":["./packages/*"]}', "yarn.lock": "", ".npmrc": "" };
  expect(
    await detect({ ...files, "packages/a/package.json": manifest(), "examples/b/package.json": manifest() }),
  ).toEqual({
    checks: ["test: yarn test"],
    commands: ["yarn install --frozen-lockfile"],
    managers: [{ name: "yarn", version: "1", pinned: false }],
    manifests: [".npmrc", "package.json", "packages/a/package.json", "yarn.lock"],
  });
});

test("projects side by side each get their checks and setup", async () => {
  const files = { "my web/package.json": manifest(), "api/pyproject.toml": "", "api/tests/test_a.py": "" };
  expect(await detect(files)).toMatchObject({
    checks: ["test-api: python3 -m pytest", "test-my-web: npm test"],
    commands: ["cd './my web' && npm install --no-package-lock --no-audit --no-fund"],
  });
});

test("declared setup is keyed by every manifest and the files it names", async () => {
  expect(
    await detect({ "a/b/Gemfile.lock": "", "setup.sh": "", "a.rb": "" }, ["sh ./setup.sh"]),
  ).toMatchObject({
    commands: ["sh ./setup.sh"],
    manifests: ["a/b/Gemfile.lock", "setup.sh"],
  });
});
