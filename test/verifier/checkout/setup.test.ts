import { execFileSync } from "node:child_process";
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { plainText, receipt } from "../../../src/protocol/receipt.ts";
import { provisionWorktree } from "../../../src/verifier/provision.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { scenario } from "../scenario.ts";

const note = { "note.txt": "hello" };
const manifest = { "package.json": "{}" };
const install =
  "mkdir -p node_modules/dep && echo good > node_modules/dep/a && echo good > node_modules/dep/b";
afterEach(() => vi.unstubAllEnvs());

test("setup runs once for each set of manifests, and a check cannot alter it", async () => {
  const run = `cd node_modules/dep && test "$(cat *)" = "$(printf 'good\\ngood')" && echo evil > a && touch -r b a && rm b && echo x > c`;
  const project = await scenario(manifest, { check: { run }, setup: [install] });
  expect(await project.verify(note)).toMatchObject({ outcome: "pass", witnesses: [] });
  expect(project.timesRun(install)).toBe(1);
  await project.verify({ "package.json": '{"name":"other"}' });
  expect(project.timesRun(install)).toBe(2);
  await project.verify({ "package.json": '{"xo":{"ignores":["vendor"]},"name":"other"}' });
  expect(project.timesRun(install)).toBe(2);
});

test("a file that one commit tracks inside the dependencies is gone for the next", async () => {
  const project = await scenario(manifest, { check: { run: "true" }, setup: [install] });
  await project.verify({ "node_modules/dep/a": "patched" });
  expect(project.inCheckout("node_modules/dep/a")).toBe("patched");
  await project.verify({ node_modules: null, ...note });
  expect(project.inCheckout("node_modules/dep/a")).toBe("good\n");
});

test("setup that was cut off halfway is never used", async () => {
  const setup = ["mkdir node_modules", "touch node_modules/whole"];
  const project = await scenario(manifest, { check: { run: "test -e node_modules/whole" }, setup });
  const stop = new AbortController();
  const onProgress = (text: string) => text.includes("touch") && stop.abort(new Error("Stopped"));
  await expect(project.verify(note, { signal: stop.signal, onProgress })).rejects.toThrow("Stopped");
  expect((await project.verify({})).outcome).toBe("pass");
});

test.each([
  ["beside the dependencies is redone without an install", "built", 1],
  ["among the dependencies takes a new install", "node_modules/built", 2],
])("what a prepare script builds %s", async (_, built, installs) => {
  const setup = "npm install --offline --no-audit";
  const scripts = { prepare: `mkdir -p node_modules && cp source ${built}` };
  const files = { "package.json": JSON.stringify({ scripts }), source: "old" };
  const project = await scenario(files, { check: { run: `grep -q new ${built}` }, setup: [setup] });
  expect(await project.verify({ source: "new" })).toMatchObject({ outcome: "pass", proven: true });
  expect(project.timesRun(setup)).toBe(installs);
});

test("a worktree's links, launchers and editable installs point at the worktree", async () => {
  const setup = [
    "python3 -m venv --without-pip .venv",
    `echo "$PWD/lib" > "$(echo .venv/lib/*/site-packages)/own.pth"`,
    `mkdir node_modules && ln -s "$PWD/lib" node_modules/own`,
    `printf '#!%s\\nimport own; print(own.__file__)' "$PWD/.venv/bin/python" > .venv/bin/where && chmod +x .venv/bin/where`,
  ];
  const project = await scenario({ "lib/own.py": "" }, { setup });
  const worktree = scratchFolder();
  writeFiles(worktree, { "lib/own.py": "", "node_modules/half-copied": "" });
  expect(await provisionWorktree(project.bench, project.base, worktree)).toEqual({
    ok: true,
    paths: [".venv", "node_modules"],
  });
  expect(realpathSync(join(worktree, "node_modules/own"))).toBe(join(worktree, "lib"));
  expect(execFileSync(join(worktree, ".venv/bin/where"), { encoding: "utf8" }).trim()).toBe(
    join(worktree, "lib/own.py"),
  );
  expect(() => readFileSync(join(worktree, "node_modules/half-copied"))).toThrow();
});

test("setup that fails on the base is reported with its output", async () => {
  const project = await scenario({}, { setup: ["echo no luck; false"] });
  expect(await provisionWorktree(project.bench, project.base, scratchFolder())).toMatchObject({
    ok: false,
    message: expect.stringMatching(/failed on the base.*\nno luck/),
  });
});

test("an editable install in the active virtualenv never stands in for the checkout", async () => {
  const files = { "setup.cfg": "", "lib/own/__init__.py": "fixed = False" };
  const project = await scenario(files, { check: { run: `python -c "import own; assert own.fixed"` } });
  const virtualenv = scratchFolder();
  execFileSync("python3", ["-m", "venv", "--without-pip", virtualenv]);
  const ask = ["-c", "import site; print(site.getsitepackages()[0])"];
  const packages = execFileSync(join(virtualenv, "bin/python"), ask, { encoding: "utf8" }).trim();
  writeFileSync(join(packages, "own.pth"), join(project.root, "lib"));
  vi.stubEnv("VIRTUAL_ENV", virtualenv);
  expect((await project.verify({ "lib/own/__init__.py": "fixed = True" })).proven).toBe(true);

  const commit = project.commit({ lib: null });
  project.write({ "lib/own/__init__.py": "fixed = True" });
  expect((await project.verify({}, { commit })).outcome).toBe("inconclusive");
});

test.each(["node_modules/built", "node_modules/.cache/built"])(
  "what only the base's prepare script writes to %s is gone for the change",
  async (built) => {
    const scripts = { prepare: `mkdir -p node_modules/.cache; cp source ${built} || true` };
    const files = { "package.json": JSON.stringify({ scripts }), source: "needed" };
    const setup = ["npm install --offline --no-audit"];
    const project = await scenario(files, { check: { run: `test -e ${built}` }, setup });
    expect((await project.verify({ source: null })).outcome).toBe("fail");
  },
);

test("a native addon that setup made from the base's sources is made again", async () => {
  const files = { ...manifest, "binding.gyp": "{}", source: "right" };
  const setup = ["mkdir build && cat sourc* > build/addon"];
  const project = await scenario(files, { check: { run: "grep -q right build/addon" }, setup });
  expect((await project.verify({ source: "wrong" })).outcome).toBe("fail");
});

test("what a workspace's script writes among the dependencies only on the base is gone for the change", async () => {
  const scripts = { postinstall: "cp source ../node_modules/built || true" };
  const files = {
    "package.json": JSON.stringify({ workspaces: ["member"] }),
    "member/package.json": JSON.stringify({ name: "member", scripts }),
    "member/source": "needed",
  };
  const check = { run: "test -e node_modules/built" };
  const project = await scenario(files, { check, setup: ["npm install --offline --no-audit"] });
  expect((await project.verify({ "member/source": null })).outcome).toBe("fail");
});

test("a failed setup leads with its error, and lists no tests as left out", async () => {
  const files = { "setup.sh": "echo 'Progress: 1'; echo ' ERR_PNPM_FETCH_404 nope'; seq 20; false" };
  const verdict = await (await scenario(files, { setup: ["sh setup.sh"] })).verify({ "test/a.test.js": "" });
  const text = plainText(receipt(verdict));
  expect(text).toMatch(/`setup`\.\n +ERR_PNPM_FETCH_404 nope\n/);
  expect(text).not.toContain("test/a.test.js");
});

test("a fallback does not hide that the project no longer installs", async () => {
  const record = ".venv/lib/python3/site-packages/own-1.dist-info";
  const pip = `grep -q good setup.cfg && mkdir -p ${record} && echo '{"dir_info":{"editable":true}}' > ${record}/direct_url.json`;
  const setup = ["mkdir .venv && touch .venv/pyvenv.cfg", "sh pip install -e . || true"];
  const project = await scenario({ pip, "setup.cfg": "good" }, { check: { run: "true" }, setup });
  expect(await project.verify({ "setup.cfg": "bad" })).toMatchObject({
    outcome: "review",
    findings: [{ kind: "packaging-broken" }],
  });
});
