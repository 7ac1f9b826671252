import { randomUUID } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { commandEnvironment } from "../../../src/platform/environment.ts";
import { decoyHome, sandboxScene, sandboxTestWith } from "../../support/sandbox.ts";
import { writeFiles } from "../../support/scratch.ts";

const test = sandboxTestWith();

/** Laid out as a virtualenv: `bin/tool` links to a program of the system, and its data is in `lib`. */
function install(folder: string): string {
  writeFiles(folder, { "lib/data": "found", "pyvenv.cfg": "" });
  mkdirSync(join(folder, "bin"));
  symlinkSync("/bin/sh", join(folder, "bin/tool"));
  return `"${folder}/bin/tool" -c 'cat "\${0%/*}/../lib/data"'`;
}

/** A free name directly in the system's temp folder, apart from the repository's. */
function looseName(): string {
  const path = join(tmpdir(), `my café ${randomUUID()}`);
  onTestFinished(() => rmSync(path, { force: true, recursive: true }));
  return path;
}

test("a check runs a virtualenv's program by its path, wherever that lies", async () => {
  const home = decoyHome({});
  const { run, owner } = await sandboxScene({}, "verifier");
  const lines = [looseName(), join(owner.root, ".venv"), join(home, ".env")].map(install);
  expect((await run(lines.join(" && "))).output).toBe("foundfoundfound");
});

test("a check runs a program of the Owner's node_modules, and sees no more of that tree", async () => {
  const { run, owner } = await sandboxScene({}, "verifier");
  const modules = join(owner.root, "node_modules");
  writeFiles(modules, { "runner/cli.sh": `cat "${modules}/other/data" "${owner.root}/a.txt" 2>&-` });
  writeFiles(modules, { "other/data": "found" });
  mkdirSync(join(modules, ".bin"));
  symlinkSync("../runner/cli.sh", join(modules, ".bin/runner"));
  expect((await run(`sh "${modules}/.bin/runner"`)).output).toBe("found");
});

test("a PATH that leads through a link in a hidden folder still finds its tools", async () => {
  const { run } = await sandboxScene();
  const [tools, link] = [looseName(), looseName()];
  writeFiles(tools, { "bin/greet": "#!/bin/sh\necho hello" });
  chmodSync(join(tools, "bin/greet"), 0o755);
  symlinkSync(tools, link);
  const env = { ...commandEnvironment(), PATH: `${link}/bin:${process.env.PATH}` };
  expect((await run("greet", { env })).output).toBe("hello\n");
});

test("a check may overwrite a file that an earlier command left in /tmp, and the host's stays", async () => {
  const { run } = await sandboxScene({}, "verifier");
  const log = looseName();
  writeFileSync(log, "old\n");
  expect((await run(`echo new >> "${log}" && cat "${log}"`)).output).toBe("old\nnew\n");
  expect(readFileSync(log, "utf8")).toBe("old\n");
});

test("git reads history that the repository borrows from another", async () => {
  const { run, owner } = await sandboxScene();
  const lender = join(looseName(), "lender.git");
  owner.git("clone", "--bare", "--quiet", ".", lender);
  rmSync(join(owner.root, ".git/objects"), { recursive: true });
  owner.write({ ".git/objects/info/alternates": `${lender}/objects\n` });
  expect((await run("git log --format=%s")).output).toBe("Start\n");
});

test("the Executor can run what the Owner's commands name, and opens nothing by naming it", async () => {
  const { run } = await sandboxScene();
  const line = install(looseName());
  expect(await run(line)).toMatchObject({
    exitCode: 127,
    output: expect.stringContaining("The sandbox hides"),
  });
  expect((await run(line, { ownerLines: [line] })).output).toBe("found");
});

test("a refused write is explained, and an ordinary failure is not blamed on the sandbox", async () => {
  const { run } = await sandboxScene();
  expect((await run("git branch mine")).output).toContain("writes only its own folder");
  expect((await run("cat /tmp/no/such/file")).output).not.toContain("sandbox");
});

test("libraries are found where the user says, and never in the working folder", async () => {
  const { run } = await sandboxScene();
  decoyHome({});
  vi.stubEnv("LD_LIBRARY_PATH", ":/opt/python/lib:lib");
  expect((await run('printf %s "$LD_LIBRARY_PATH"')).output).toBe("/opt/python/lib");
});
