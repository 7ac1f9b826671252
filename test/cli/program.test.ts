import { spawnSync } from "node:child_process";
import { existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { assayIn, builtCli, expectNoStack, launch } from "../support/cli.ts";
import { testRepository } from "../support/repository.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const assay = (...words: string[]) => assayIn(scratchFolder(), ...words);

test("--version and --help work outside a repository", async () => {
  expect(await assay("--version")).toMatchObject({ exitCode: 0, stdout: `${version}\n` });
  expect(await assay("run", "--help")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/--check[\s\S]*--model/),
  });
});

test.for([
  [[], /Name a command/],
  [["stauts"], /Did you mean status/],
  [["run", "it", "--chek", "x"], /--chek[\s\S]*assay run --help/],
  [["run", "it", "--requests", "0"], /above zero/],
  [["run", "it", "--sandbox", "maybe"], /on, off/],
  [["resume", "--check", "x"], /Unknown option/],
  [["status", "extra"], /Too many arguments/],
  [["reject"], /why/],
  [["rewind", "last"], /number of a turn/],
  [["fork", "other", "--at", "1.5"], /number of a turn/],
  [["--check", "status", "run", "it"], /not in a git repository/],
] as const)("the command line %j is a usage error", async ([words, message]) => {
  expect(await assay(...words)).toMatchObject({
    exitCode: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test.for([
  [["--json", "status"], "no_repository"],
  [["status", "--nonsense", "--json"], "usage"],
] as const)("with --json, the error of %j is one document", async ([words, code]) => {
  const { exitCode, json } = await assay(...words);

  expect(exitCode).toBe(2);
  expect(json).toEqual({
    version: 1,
    error: { code, message: expect.any(String), nextStep: expect.any(String) },
  });
});

test("an empty lane is no error, and global flags go on either side of the command", async () => {
  const { root } = testRepository({});

  expect(await assay("-C", root, "status")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^No run/),
  });
  expect((await assay("status", "-C", root, "--json")).json).toEqual({
    version: 1,
    lane: "main",
    id: null,
    status: null,
  });
  expect((await assay("--json", "log", "-C", root)).json).toEqual({ version: 1, activity: [], turns: [] });
});

test("an unexpected exception exits 70, with a stack only under ASSAY_DEBUG", async () => {
  const folder = scratchFolder();
  const fault =
    'process.on("newListener", (name) => name === "SIGHUP" && setImmediate(() => { throw new Error("Boom"); }));';
  writeFiles(folder, { "fault.mjs": fault });
  const env = { NODE_OPTIONS: `--import=${pathToFileURL(join(folder, "fault.mjs"))}` };

  const quiet = await launch(folder, ["verify", "--json"], env).ended;
  const debugging = await launch(folder, ["verify"], { ...env, ASSAY_DEBUG: "1" }).ended;

  expect(quiet).toMatchObject({
    exitCode: 70,
    json: { error: { code: "internal", message: "Internal error: Boom" } },
  });
  expectNoStack(quiet.stderr);
  expect(debugging.stderr).toMatch(/at .*fault\.mjs/);
});

test("a closed pipe is quiet", async () => {
  const { child, ended } = launch(scratchFolder(), ["--help"]);

  child.stdout.destroy();

  expect(await ended).toMatchObject({ exitCode: 0, stderr: "" });
});

test.runIf(existsSync("/dev/full"))("output that is lost to a full disk is an error", () => {
  const { status, stderr } = spawnSync(process.execPath, [builtCli, "--help"], {
    stdio: ["ignore", openSync("/dev/full", "w"), "pipe"],
    encoding: "utf8",
  });

  expect({ status, stderr }).toEqual({ status: 70, stderr: expect.stringContaining("could not be written") });
});
