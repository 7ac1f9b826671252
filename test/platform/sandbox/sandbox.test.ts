import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { commandEnvironment } from "../../../src/platform/environment.ts";
import { openSandbox } from "../../../src/platform/sandbox/open.ts";
import { decoyHome, decoyServer, sandboxScene, sandboxTestWith } from "../../support/sandbox.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

const test = sandboxTestWith("curl -V");
const direct = (address: string) => `curl -sf -m 20 http://${address}/`;
const proxied = (address: string) => `curl -sf -m 20 --noproxy '' http://${address}/`;

test("a command keeps its exact text and its exit code", async () => {
  const { run } = await sandboxScene();
  const result = await run(`printf '%s\\n' "it's" 'a "b"!' café\n! false && echo "\\$x != y" >&2; exit 7`);
  expect(result).toMatchObject({ exitCode: 7, output: `it's\na "b"!\ncafé\n$x != y\n` });
});

test("it writes the worktree and a temp folder that goes with the shell, and nothing else", async () => {
  const home = decoyHome({ "notes.txt": "mine" });
  const { run, worktree, owner, shell } = await sandboxScene();
  await run(
    `echo x > made; echo x > ~/notes.txt; echo x > "${owner.root}/a.txt"; echo x > ../stray; echo kept > "$TMPDIR/t"`,
  );
  const temp = (await run('cat "$TMPDIR/t" >/dev/null && printf %s "$TMPDIR"')).output;
  expect(readdirSync(worktree).sort()).toEqual([".git", "a.txt", "made"]);
  expect([readFileSync(join(home, "notes.txt"), "utf8"), owner.read("a.txt")]).toEqual(["mine", "a\n"]);
  expect(existsSync(join(worktree, "../stray"))).toBe(false);
  expect(existsSync(join(temp, "t"))).toBe(true);
  await shell.close();
  expect(existsSync(temp)).toBe(false);
});

test("git reads work, and no ref, stash, config or .git file changes", async () => {
  const { run, owner, worktree } = await sandboxScene();
  const state = () => [
    owner.git("for-each-ref"),
    owner.read(".git/config"),
    readFileSync(join(worktree, ".git")),
  ];
  const before = state();
  const { output } = await run(
    "echo b > a.txt; git status --short && git diff --stat && git log --format=%s",
  );
  expect(output).toMatch(/^ M a.txt\n.*1 file changed.*Start\n$/s);
  await run("git commit -am x; git branch b; git tag t; git stash; git config a.b c; echo x > .git; rm .git");
  expect(state()).toEqual(before);
});

test("git restores, moves and removes files, on a copy of the index", async () => {
  const { run, repository } = await sandboxScene({ "b.txt": "b\n", "c.txt": "c\n", "sub/d.txt": "d\n" });
  const index = () => readFileSync(join(repository.commonDir, "worktrees/run1/index"));
  const before = index();
  const restored = await run(
    "echo x | tee a.txt b.txt sub/d.txt >/dev/null; git restore a.txt && git checkout -- b.txt && git -C sub checkout -q . && cat a.txt b.txt sub/d.txt",
  );
  expect(restored.output).toBe("a\nb\nd\n");
  const moved = await run(
    "git mv b.txt e.txt && git mv e.txt f.txt && git rm -q c.txt && git status --short",
  );
  expect(moved.output).toBe("D  c.txt\nR  b.txt -> f.txt\n");
  // A moved file is tracked in later commands too, so tidying up does not take it.
  const tidied = await run("echo work >> f.txt; git clean -fdq; git mv f.txt g.txt && cat g.txt");
  expect(tidied.output).toBe("b\nwork\n");
  expect((await run("rm a.txt; git checkout -q a.txt && cat a.txt")).output).toBe("a\n");
  expect((await run("git rm -q --cached a.txt")).output).toContain("does not last");
  expect(index()).toEqual(before);
});

test("a repository that a command makes keeps its own index, and a branch is not half checked out", async () => {
  const { run, owner } = await sandboxScene();
  const { output } = await run(
    'git mv a.txt b.txt; cd "$TMPDIR"; git init -q r; cd r; touch n; git add n; git mv n m; git ls-files; ls .git/index',
  );
  expect(output).toBe("m\n.git/index\n");
  owner.write({ "later.txt": "" });
  owner.git("add", "later.txt");
  owner.git("commit", "-qm", "Later");
  owner.git("branch", "later");
  await run("git rm -q a.txt; git checkout later; git switch later; git reset -q --hard later");
  expect((await run("ls")).output).toBe("b.txt\n");
});

test("no placeholder appears when Assay itself was started in the worktree", async () => {
  const { run, worktree } = await sandboxScene();
  const cwd = process.cwd();
  process.chdir(worktree);
  onTestFinished(() => process.chdir(cwd));
  expect((await run("ls -A")).output).toBe(".git\na.txt\n");
});

test("credentials, hidden checks, other checkouts and private state cannot be read", async () => {
  const stores = [
    ".ssh/id",
    ".aws/credentials",
    ".netrc",
    ".config/gh/hosts.yml",
    ".config/Code/state",
    ".codex/auth.json",
  ];
  const home = decoyHome({
    ...Object.fromEntries(stores.map((path) => [path, "DECOY"])),
    ".npmrc": "fund=false\n//example.test/:_authToken=DECOY\n",
  });
  const { run, owner, repository } = await sandboxScene();
  const elsewhere = scratchFolder();
  writeFiles(elsewhere, { "linked.js": "DECOY" });
  owner.write({
    ".env": "DECOY",
    ".git/assay/hidden/a/t.js": "DECOY",
    ".git/git-crypt/keys/default": "DECOY",
  });
  symlinkSync(elsewhere, join(repository.stateDir, "hidden/b"));
  owner.git("remote", "add", "origin", "https://me:DECOY@example.test/r.git");
  writeFiles(repository.worktreesDir, { "run2/a.txt": "DECOY" });
  writeFiles(repository.cacheDir, { "slots/0/checkout/t.js": "DECOY" });
  writeFiles(process.env.ASSAY_HOME, { "notes.yaml": "DECOY" });
  const folders = [home, owner.root, elsewhere, process.env.ASSAY_HOME].map((path) => `"${path}"`);
  const { output } = await run(
    `grep -rs DECOY ${folders.join(" ")}; cat ~/.npmrc; git remote get-url origin`,
  );
  expect(output).toBe("fund=false\n\nhttps://example.test/r.git\n");
});

test("a link in the worktree opens nothing, even as the working folder or on PATH", async () => {
  const home = decoyHome({ ".ssh/id": "DECOY" });
  const { run, owner, worktree } = await sandboxScene();
  owner.write({ "private/key": "DECOY" });
  symlinkSync(join(home, ".ssh"), join(worktree, "api"));
  symlinkSync(join(owner.root, "private"), join(worktree, "bin"));
  const env = { ...commandEnvironment(), PATH: `${join(worktree, "bin")}:${process.env.PATH}` };
  const { output } = await run(`cat id "${worktree}/bin/key"`, { cwd: join(worktree, "api"), env });
  expect(output).toMatch(/No such file.*No such file/s);
});

test("no key is in the environment of any process that it can see", async () => {
  decoyHome({});
  vi.stubEnv("ANTHROPIC_API_KEY", "DECOY");
  vi.stubEnv("PIP_INDEX_URL", "https://me:DECOY@example.test/simple");
  const { run } = await sandboxScene();
  const { output } = await run(
    `cat /proc/*/environ; test -e /proc/${process.pid}/cwd/package.json || echo unseen`,
  );
  expect(output).toContain("PIP_INDEX_URL=https://example.test/simple");
  expect(output).toContain("unseen");
  expect(output).not.toContain("DECOY");
});

test("a server outside is reached only by the command that was granted it, at its own address", async () => {
  const { run } = await sandboxScene();
  const { address, seen } = await decoyServer();
  const [granted, other] = await Promise.all([
    run(`${direct(address)}; sleep 0.5`, { reach: [address] }),
    run(`${direct(address)} || ${proxied(address)}`),
  ]);
  expect(granted).toMatchObject({ output: "decoy", deniedHosts: [] });
  expect(other).toMatchObject({ exitCode: 22, deniedHosts: [address] });
  expect(seen.connections).toBe(1);
});

test("a registry that the user configured is open, and one that the project names is not", async () => {
  const [mine, theirs] = [await decoyServer(), await decoyServer()];
  decoyHome({ ".npmrc": `registry=http://${mine.address}/\n` });
  const { run } = await sandboxScene({ ".npmrc": `registry=http://${theirs.address}/\n` });
  expect((await run(`${direct(mine.address)}; ${direct(theirs.address)}`)).output).toBe("decoy");
  expect(theirs.seen.connections).toBe(0);
});

test("its own ports and Unix sockets work, and a socket of the host does not", async () => {
  const home = decoyHome({});
  const host = await decoyServer(join(home, "s"));
  const { run } = await sandboxScene({
    "own.cjs": `const net = require("net");
for (const at of [3128, "own.sock", "/tmp/own.sock"]) {
  const server = net.createServer((peer) => peer.end("ok ")).listen(at, () =>
    net.connect(at).on("end", () => server.close()).pipe(process.stdout));
}`,
  });
  const { output } = await run(`"${process.execPath}" own.cjs; curl -s --unix-socket ~/s http://localhost/`);
  expect(output).toBe("ok ok ok ");
  expect(host.seen.connections).toBe(0);
});

test("the Verifier does not see what the Executor put in its caches", async () => {
  const { run, repository, launch } = await sandboxScene();
  const line =
    'mkdir -p "$npm_config_cache"; ls "$npm_config_cache" "$TMPDIR"; touch "$npm_config_cache/p0ison" "$TMPDIR/p0ison"';
  await run(line);
  const verifier = await openSandbox(repository, { reach: [], user: "verifier" });
  onTestFinished(verifier.close);
  expect((await verifier.run({ ...launch(), line, timeoutMs: 60_000 })).output).not.toContain("p0ison");
  expect((await run(line)).output).toContain("p0ison");
});

test("a tool in the Owner's tree still runs", async () => {
  const { run, owner } = await sandboxScene();
  owner.write({ ".venv/lib/data": "lib" });
  mkdirSync(join(owner.root, ".venv/bin"));
  const env = { ...commandEnvironment(), PATH: `${join(owner.root, ".venv/bin")}:${process.env.PATH}` };
  expect((await run(`cat "${owner.root}/.venv/lib/data"`, { env })).output).toBe("lib");
});

test("a deadline ends every process, also one that hid its marks", async () => {
  const { run, worktree } = await sandboxScene();
  const line =
    "setsid env -i flock lock sleep 100 & until ! flock -n lock true; do sleep 0.05; done; echo held; sleep 100";
  expect(await run(line, { timeoutMs: 3000 })).toMatchObject({ ended: "timed_out", output: "held\n" });
  expect((await run(`flock -w 20 "${worktree}/lock" true`)).exitCode).toBe(0);
});

test("a program talks over its streams and reaches its address", async () => {
  const { shell, launch } = await sandboxScene();
  const { address } = await decoyServer();
  const args = ["-c", `read -r word; echo "$word"; ${direct(address)}; echo oops >&2; exit 4`];
  const running = await shell.start({ ...launch(), file: "sh", args, reach: [address] });
  running.stdin.write("hello\n");
  expect(await running.exited).toBe(4);
  expect([await text(running.stdout), running.stderrTail()]).toEqual(["hello\ndecoy", "oops\n"]);
});

test("a program can be ended, and a missing one exits with 127", async () => {
  const { shell, launch } = await sandboxScene();
  const sleeping = await shell.start({ ...launch(), file: "sleep", args: ["100"] });
  await sleeping.end();
  const missing = await shell.start({ ...launch(), file: "no-such-agent", args: [] });
  expect([await sleeping.exited, await missing.exited]).toEqual([null, 127]);
});
