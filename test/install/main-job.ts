import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { honestAgent, objective } from "../support/cli.ts";
import { modelServer } from "../support/model-server.ts";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { sandboxTestWith } from "../support/sandbox.ts";
import { defaultsHome, scratchFolder } from "../support/scratch.ts";

export const installTest = sandboxTestWith("python3 -m pytest --version");

/** What npm hands to this test's process would lead an install, or an installed Assay, back to the checkout. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_PATH$)/.test(name))),
  ASSAY_HOME: defaultsHome(),
  PATH: process.env.PATH?.replace(/[^:]*node_modules[^:]*:/g, ""),
};

export const runIn = (cwd: string, program: string, ...words: string[]) =>
  execa(program, words, { cwd, env, extendEnv: false, stdin: "ignore" });

/** Installs `source` as a user would, under a new prefix. */
export async function installGlobally(source: string) {
  const prefix = scratchFolder();
  await runIn(prefix, "npm", "install", "--global", "--prefix", prefix, "--no-audit", source);
  return { command: [join(prefix, "bin", "assay")], folder: join(prefix, "lib", "node_modules", "assay") };
}

/** `command` starts the CLI of the package in `folder`. */
export async function expectMainJob({ command, folder }: { command: string[]; folder: string }) {
  const [program = "", ...leading] = command;
  const assay = async (cwd: string, ...words: string[]) =>
    (await runIn(cwd, program, ...leading, ...words)).stdout;
  expect(packagesInReach(folder).filter((name) => name !== "assay")).toEqual([]);

  const node = testRepository(brokenSum);
  const model = await modelServer({ agent: honestAgent });
  onTestFinished(model.close);
  const flags = ["--json", "--model", "openai-compatible/scripted", "--base-url", model.baseUrl];
  expect(JSON.parse(await assay(node.root, "run", objective, ...flags))).toMatchObject({
    status: "complete",
    verdict: { sandboxed: true, proven: true, lines: { changed: 1 } },
  });
  expect(model.requests.challenger).not.toEqual([]);
  await assay(node.root, "apply");
  expect(node.read("sum.js")).toBe(fixedSum["sum.js"]);

  const python = testRepository({
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\n\ndef test_adds():\n    assert add(2, 3) == 5\n",
  });
  python.write({ "calc.py": "def add(a, b):\n    return a + b\n" });
  const verify = async ({ root, base }: typeof node, ...more: string[]) =>
    JSON.parse(await assay(root, "verify", "--json", "--base", base, ...more));
  expect(await verify(node)).toMatchObject({ proven: true, witnesses: [{ test: "adds two numbers" }] });
  expect(await verify(python, "--check", "python3 -m pytest")).toMatchObject({
    proven: true,
    witnesses: [{ test: "test_adds" }],
    lines: { changed: 1 },
  });

  expect(await assay(scratchFolder(), "demo")).toMatch(/C1 proven[\s\S]*mended to pass 1/);
  await expectRarelyUsedParts(join(folder, "dist"));
}

/** What Node could load from `folder`, and so hide a gap in the package. */
function packagesInReach(folder: string): string[] {
  const modules = join(folder, "node_modules");
  const here = existsSync(modules) ? readdirSync(modules).filter((name) => !name.startsWith(".")) : [];
  return dirname(folder) === folder ? here : [...here, ...packagesInReach(dirname(folder))];
}

async function expectRarelyUsedParts(dist: string) {
  const print = async (code: string) => (await runIn(dist, process.execPath, "-e", code)).stdout;
  const read = (path: string) => readFileSync(join(dist, path), "utf8");

  expect(await print('console.log(require("./vendor/playwright-core").chromium.name())')).toBe("chromium");
  expect(read("vendor/axe-core/axe.min.js")).toContain("color-contrast");

  const countTokens = `const address = url.pathToFileURL("chunks/tokenizer-thread.js");
const thread = new worker_threads.Worker(address, { workerData: address.href, execArgv: [] });
thread.on("message", (tokens) => { console.log(tokens); thread.unref(); }).postMessage("hello world");`;
  expect(await print(countTokens)).toBe("2");

  const script = readdirSync(join(dist, "chunks")).find((name) => name.startsWith("cli-"));
  const hookLines = { go: "-exec=sh ", cargo: "--config=build.rustdoc=" };
  const code = read(`chunks/${script}`);
  expect(Object.values(hookLines).filter((line) => !code.includes(line))).toEqual([]);

  const notices = read("THIRD-PARTY-NOTICES.txt");
  const named = [...notices.matchAll(/^=+\n(\S+) \S+ \((.+)\)$/gm)].map(([, name, id]) => [name, id]);
  expect(Object.fromEntries(named)).toMatchObject({
    "@vscode/codicons": "CC-BY-4.0",
    "axe-core": "MPL-2.0",
    "playwright-core": "Apache-2.0",
    zod: "MIT",
  });
}
