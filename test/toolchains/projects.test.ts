import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { testWith } from "../support/installed.ts";
import { config, expectProven, type Files, manifest, project } from "../support/project.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";

const under = (folder: string, files: Files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const sumTests = (from: string) => brokenSum["test/sum.test.js"].replace("../sum.js", from);
const pythonTest = "from calc import add\n\ndef test_adds():\n    assert add(2, 3) == 5\n";
const pythonAdd = (sign: string) => `def add(a, b):\n    return a ${sign} b\n`;

describe("workspaces load the checkout's own packages", () => {
  const workspaces = (root: object, range: string) => ({
    "package.json": manifest({ name: "all", private: true, ...root }),
    "packages/sum/package.json": manifest({ name: "@shop/sum", main: "sum.js", scripts: {} }),
    "packages/sum/sum.js": brokenSum["sum.js"],
    "packages/app/package.json": manifest({ name: "@shop/app", dependencies: { "@shop/sum": range } }),
    "packages/app/test/sum.test.js": sumTests("@shop/sum"),
  });
  const fix = under("packages/sum", fixedSum);

  test("with npm", async () => {
    const root = { workspaces: ["packages/*"], scripts: { test: "npm test --workspaces --if-present" } };
    expectProven(await project(workspaces(root, "*"), "npm install --offline --no-audit").verify(fix));
  });

  testWith("pnpm", "--version")("with pnpm", async () => {
    const files = workspaces({ scripts: { test: "pnpm -r test" } }, "workspace:*");
    const members = { "pnpm-workspace.yaml": "packages: [packages/*]" };
    expectProven(await project({ ...files, ...members }, "pnpm install").verify(fix));
  });

  testWith("yarn", "--version")("with yarn, and no test script at the root", async () => {
    const files = workspaces({ workspaces: ["packages/*"], scripts: {} }, "1.0.0");
    expectProven(await project(files, "yarn install").verify(fix));
  });
});

describe("tests of compiled TypeScript", () => {
  const source = (body: string) => ({
    "src/sum.ts": `export const sum = (a: number, b: number): number => ${body};`,
  });
  const files = {
    "package.json": manifest({ scripts: { build: "tsc", test: "node --test" } }),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { outDir: "dist", rootDir: "src", module: "nodenext", lib: ["es5"] },
    }),
    "test/sum.test.js": sumTests("../dist/sum.js"),
    ...source("a - b"),
  };
  const withCompiler = { PATH: [resolve("node_modules/.bin"), process.env.PATH].join(delimiter) };

  test("get their build without being told", async () => {
    expectProven(await project(files).verify(source("a + b"), withCompiler));
  });

  test("get a declared build, and a type error fails", async () => {
    const { verify } = project({
      ...files,
      ...config({ build: "npm run build", checks: { test: "npm test" } }),
    });
    expectProven(await verify(source("a + b"), withCompiler));
    expect((await verify(source("a + b + c"), withCompiler)).outcome).toBe("fail");
  });
});

describe("Python", () => {
  const files = { "src/calc/__init__.py": pythonAdd("-"), "tests/test_calc.py": pythonTest };
  const fix = { "src/calc/__init__.py": pythonAdd("+") };
  const pyproject = `[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.9"
[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n[dependency-groups]\ndev = ["pytest"]\n`;
  const withPytest = testWith("python3", "-m", "pytest", "--version");

  testWith("uv", "--version")("a uv project is installed from its lockfile", async () => {
    expectProven(await project({ ...files, "pyproject.toml": pyproject }, "uv lock").verify(fix));
  });

  test("a package's own script and its version from a tag are those of the tree", async () => {
    const { verify } = project(
      {
        "pyproject.toml": `[build-system]\nrequires = ["setuptools", "setuptools-scm"]\n[tool.setuptools_scm]
version_file = "src/calc/_version.py"
[project]\nname = "calc"\ndynamic = ["version"]\nscripts = { calc = "calc.cli:main" }\n`,
        "src/calc/__init__.py": pythonAdd("-"),
        "src/calc/cli.py": "from calc import add\n\ndef main():\n    print(add(2, 3))\n",
        "tests/test_cli.py": `import importlib.metadata, subprocess, calc._version
def test_version(): assert importlib.metadata.version("calc").startswith("4.2")
def test_script(): assert subprocess.check_output(["calc"]).strip() == b"5"\n`,
      },
      "git -c user.name=a -c user.email=a@example.com tag -a v4.2.0 -m release",
    );
    const verdict = await verify(fix);
    expectProven(verdict);
    expect(verdict.witnesses).toMatchObject([{ test: "test_script" }]);
  });

  testWith("uv", "--version")(
    "the members of a uv workspace are installed, with their own groups",
    async () => {
      const workspace = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n',
        ...under("packages/calc", { ...files, "pyproject.toml": pyproject.replace("dev =", "test =") }),
        ...under("packages/app", {
          "pyproject.toml": `[project]\nname = "app"\nversion = "1"\ndependencies = ["calc"]
[tool.uv.sources]\ncalc = { workspace = true }\n`,
          "tests/test_calc.py": pythonTest,
        }),
      };
      const verdict = await project(workspace, "uv lock").verify(under("packages/calc", fix));
      expectProven(verdict);
      expect(verdict.witnesses).toHaveLength(2);
    },
  );

  withPytest(
    "the base does not borrow the fix through an editable install in the active virtualenv",
    async () => {
      const { root, verify } = project(
        { ...files, "pyproject.toml": pyproject },
        "python3 -m venv --without-pip --system-site-packages .venv",
        `echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/calc.pth"`,
      );
      expectProven(await verify(fix, { VIRTUAL_ENV: join(root, ".venv") }));
    },
  );

  withPytest("in a repository of two languages, only the checks of the changed part run", async () => {
    const { verify } = project({
      ...under("web", brokenSum),
      ...under("api", { "calc.py": pythonAdd("-"), "test_calc.py": pythonTest }),
      ...config({
        checks: {
          web: { run: "npm test", cwd: "web", when: "web/**" },
          api: { run: "python3 -m pytest", cwd: "api", when: "api/**" },
        },
      }),
    });
    const verdict = await verify({ "api/calc.py": pythonAdd("+") });
    expectProven(verdict);
    expect(verdict.witnesses).toMatchObject([{ check: "api", test: "test_adds" }]);
  });
});

test("a registry that is down is inconclusive, and a manifest that the change broke fails", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  const { verify } = project({
    ...brokenSum,
    ".npmrc": `registry=http://127.0.0.1:${port}\nfetch-retries=0`,
  });
  const needing = (range: string) => ({
    ...fixedSum,
    "package.json": manifest({ dependencies: { "left-pad": range } }),
  });
  expect((await verify(needing("1.3.0"))).outcome).toBe("inconclusive");
  expect((await verify(needing("not a version"))).outcome).toBe("fail");
});
