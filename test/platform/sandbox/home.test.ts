import { chmodSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { commandEnvironment } from "../../../src/platform/environment.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import { projectsBeside } from "../../../src/platform/sandbox/file-rules.ts";
import { openSandbox } from "../../../src/platform/sandbox/open.ts";
import { withRead } from "../../../src/platform/shell.ts";
import { ensureWorktree } from "../../../src/platform/worktree.ts";
import { testRepository } from "../../support/repository.ts";
import { decoyHome, sandboxScene, sandboxTestWith } from "../../support/sandbox.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

const test = sandboxTestWith();
const script = (line: string) => `#!/bin/sh\n${line}\n`;
const says = (word: string) => script(`echo ${word}`);

/** A home folder in which scripts can be run, with `links` by their targets and `onPath` first on PATH. */
function homeWith(files: Record<string, string>, onPath: string[] = [], links: Record<string, string> = {}) {
  const home = decoyHome(files);
  for (const [name, content] of Object.entries(files)) {
    if (content.startsWith("#!")) chmodSync(join(home, name), 0o755);
  }
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(dirname(join(home, link)), { recursive: true });
    symlinkSync(join(home, target), join(home, link));
  }
  for (const name of Object.keys(process.env)) {
    if (/^(XDG|NVM|FNM|VOLTA|ASDF|MISE|PYENV|UV|RUSTUP|CARGO|SDKMAN|PLAYWRIGHT)_/.test(name))
      vi.stubEnv(name, undefined);
  }
  vi.stubEnv("PATH", [...onPath.map((folder) => join(home, folder)), process.env.PATH].join(":"));
  return home;
}

const decoys = Object.fromEntries(
  [
    ...[
      "notes.txt",
      ".env",
      "code/other/.env",
      "code/other/.git/assay/journal",
      "code/tool/.env",
      "scripts/.env",
    ],
    ...[".config/unheard-of/login", ".local/share/unheard-of/login", ".local/state/history", ".cache/token"],
    ...[".cargo/credentials.toml", ".local/share/uv/credentials/credentials.toml", "go/src/app/.env"],
  ].map((path) => [path, "DECOY"]),
);

test("nothing in the home folder is read, whatever PATH and other variables name around it", async () => {
  const programs = ["bin", ".local/bin", "code/tool/bin", "scripts", "go/bin", ".cargo/bin"];
  const home = homeWith(
    {
      ...decoys,
      ...Object.fromEntries(programs.map((folder, index) => [`${folder}/tool${index}`, says(folder)])),
      ".config/mise/config.toml": '[env]\nSERVICE = "DECOY"\n[tools]\nnode = "22"\n',
      ".condarc": "channels:\n  - https://conda.example.test/t/DECOY/mine\n",
      "miniforge3/.condarc": "channels:\n  - https://me:DECOY@example.test/mine\n",
    },
    [...programs, "", ".local"],
    { "bin/data": "notes.txt", "bin/projects": "code" },
  );
  const variables = {
    GOPATH: "go",
    CARGO_HOME: ".cargo",
    XDG_DATA_HOME: ".local/share",
    PYTHONUSERBASE: ".local",
  };
  for (const [name, path] of Object.entries(variables)) vi.stubEnv(name, join(home, path));
  const { run } = await sandboxScene({}, "verifier");
  const tools = programs.map((_, index) => `tool${index};`).join(" ");
  const { output } = await run(
    `grep -Rs DECOY ~ "${home}/code/other/.env" "${home}/code"; ${tools} cat ~/.config/mise/config.toml`,
  );
  expect(output).toBe(`${programs.join("\n")}\n[tools]\nnode = "22"\n`);
});

test("from a linked worktree, no checkout of the Owner's is read, nor another repository's state", async () => {
  const [main, other] = [testRepository({ "a.txt": "a\n" }), testRepository({ "a.txt": "a\n" })];
  const elsewhere = scratchFolder();
  const [linked, sibling] = [join(elsewhere, "linked"), join(elsewhere, "sibling")];
  for (const folder of [linked, sibling]) main.git("worktree", "add", "--quiet", "--detach", folder);
  for (const folder of [main.root, linked, sibling]) writeFiles(folder, { ".env": "DECOY" });
  writeFiles(elsewhere, { "plain.txt": "plain\n" });
  other.write({ ".git/assay/journal": "DECOY" });
  const worktreeOf = async (root: string, base: string) => {
    const repository = await openRepository(root);
    const worktree = join(repository.worktreesDir, "run1");
    await ensureWorktree({ repository, root: worktree, branch: "assay/run/1" }, base, { populated: false });
    return { repository, worktree };
  };
  await worktreeOf(other.root, other.base);
  const { repository, worktree } = await worktreeOf(linked, main.base);
  const shell = await openSandbox(repository, { reach: [] });
  onTestFinished(shell.close);
  // As on a disk that no rule hides.
  const readable = [elsewhere, dirname(main.root), other.root];
  const { output } = await shell.run({
    line: `grep -rs DECOY "${readable.join('" "')}"; cat "${elsewhere}/plain.txt"; git log --format=%s`,
    cwd: worktree,
    env: commandEnvironment(),
    writable: [worktree],
    readable,
    timeoutMs: 60_000,
  });
  expect(output).toBe("plain\nStart\n");
});

const layouts = {
  files: {
    ".nvm/versions/node/v22/bin/by-nvm": script('cat "$NVM_DIR/alias/default"'),
    ".nvm/alias/default": "nvm\n",
    "Library/Application Support/fnm/node-versions/v22/installation/bin/by-fnm": says("fnm"),
    ".volta/bin/volta-shim": script('exec "$VOLTA_HOME/tools/image/node/22/bin/node"'),
    ".volta/tools/image/node/22/bin/node": says("volta"),
    ".asdf/shims/by-asdf": script(
      'read -r _ v < ~/.tool-versions; exec ~/.asdf/installs/nodejs/"$v"/bin/node',
    ),
    ".asdf/installs/nodejs/22/bin/node": says("asdf"),
    ".tool-versions": "nodejs 22\n",
    ".local/bin/mise": script(
      'grep -q 22 ~/.config/mise/config.toml && "$MISE_DATA_DIR/installs/node/22/bin/node"',
    ),
    ".local/share/mise/installs/node/22/bin/node": says("mise"),
    ".config/mise/config.toml": '[tools]\nnode = "22"\n',
    ".pyenv/shims/by-pyenv": script('cat "$PYENV_ROOT/version"'),
    ".pyenv/version": "pyenv\n",
    ".local/share/uv/python/cpython-3.13/bin/python3.13": says("uv"),
    "envs/science/bin/by-conda": script('cat "$(dirname "$0")/../ssl/cacert.pem"'),
    "envs/science/ssl/cacert.pem": "conda\n",
    "envs/science/conda-meta/history": "",
    ".cargo/bin/rustup": script("cat ~/.rustup/settings.toml"),
    ".rustup/settings.toml": "rustup\n",
    "tools/go/bin/by-go": script('cat "$(dirname "$0")/../pkg/tool/compile"'),
    "tools/go/pkg/tool/compile": "go\n",
    ".sdkman/candidates/java/21/bin/by-sdkman": says("sdkman"),
    ".local/bin/by-playwright": script('"$PLAYWRIGHT_BROWSERS_PATH/chromium-1/chrome-linux/chrome"'),
    ".cache/ms-playwright/chromium-1/chrome-linux/chrome": says("playwright"),
  },
  links: {
    ".local/state/fnm_multishells/1_2": "Library/Application Support/fnm/aliases/default",
    "Library/Application Support/fnm/aliases/default":
      "Library/Application Support/fnm/node-versions/v22/installation",
    ".volta/bin/by-volta": ".volta/bin/volta-shim",
    ".local/share/mise/shims/by-mise": ".local/bin/mise",
    ".local/bin/by-uv": ".local/share/uv/python/cpython-3.13/bin/python3.13",
    ".cargo/bin/by-rustup": ".cargo/bin/rustup",
    ".sdkman/candidates/java/current": ".sdkman/candidates/java/21",
  },
  onPath: [
    ...[".nvm/versions/node/v22/bin", ".local/state/fnm_multishells/1_2/bin", ".volta/bin", ".asdf/shims"],
    ...[
      ".local/share/mise/shims",
      ".pyenv/shims",
      ".local/bin",
      "envs/science/bin",
      ".cargo/bin",
      "tools/go/bin",
    ],
    ".sdkman/candidates/java/current/bin",
  ],
  names: "nvm fnm volta asdf mise pyenv uv conda rustup go sdkman playwright".split(" "),
};

test("toolchains run from the home folder, also for an agent that has another", async () => {
  homeWith({ ...decoys, ...layouts.files }, layouts.onPath, layouts.links);
  const { run, worktree } = await sandboxScene();
  const line = `${layouts.names.map((name) => `by-${name};`).join(" ")} grep -Rs DECOY ~`;
  const own = scratchFolder();
  const moved = { env: { ...commandEnvironment(), HOME: own }, writable: [worktree, own] };
  for (const fields of [{}, moved]) {
    expect((await run(line, fields)).output).toBe(`${layouts.names.join("\n")}\n`);
  }
});

test("a command writes a home and a temp folder of its own, which the next check does not get", async () => {
  const home = homeWith({});
  const { run } = await sandboxScene({}, "verifier");
  const line =
    'cat ~/.config/a/b "$TMPDIR/b" 2>&-; mkdir -p ~/.config/a && echo x | tee ~/.config/a/b "$TMPDIR/b"';
  expect([(await run(line)).output, (await run(line)).output]).toEqual(["x\n", "x\n"]);
  expect(existsSync(join(home, ".config"))).toBe(false);
});

test("a command that misses a hidden file is told of `read`, which shows it and no more", async () => {
  const home = homeWith({ "data/set.csv": "rows\n", ...decoys }, [], { linked: "data" });
  const { run, shell, launch } = await sandboxScene();
  const { output } = await run("cat ~/data/set.csv");
  expect(output).toContain(`The sandbox hides ${home}/data/set.csv. The user can show a path with \`read\``);
  const line = "cat ~/linked/set.csv; { echo x > ~/linked/set.csv; } 2>&- || grep -Rs DECOY ~ || echo kept";
  const granted = await withRead(shell, ["~/linked"]).run({ ...launch(), line, timeoutMs: 60_000 });
  expect(granted.output).toBe("rows\nkept\n");
});

test("an agent in the home folder loads its package, without the dotfiles", async () => {
  homeWith(
    {
      "agents/mine/package.json": "{}",
      "agents/mine/.env": "DECOY",
      "agents/mine/cli/main.js": `#!${process.execPath}\nrequire("../src/say.js")`,
      "agents/mine/src/say.js":
        'console.log(require("word"), require("fs").existsSync(__dirname + "/../.env"))',
      "agents/node_modules/word/index.js": 'module.exports = "hello"',
    },
    [".local/bin"],
    { ".local/bin/agent": "agents/mine/cli/main.js" },
  );
  const { shell, launch } = await sandboxScene();
  const running = await shell.start({ ...launch(), file: "agent", args: [] });
  expect([await text(running.stdout), await running.exited]).toEqual(["hello false\n", 0]);
});

test("the repositories beside a checkout count as the Owner's, but for those that hold a tool", () => {
  const folder = scratchFolder();
  const files = ["mine/.git/HEAD", "other/.git/HEAD", "sdk/.git/HEAD", "sdk/bin/tool", "data/set.csv"];
  writeFiles(folder, Object.fromEntries(files.map((path) => [path, ""])));
  expect(projectsBeside([join(folder, "mine")], { PATH: join(folder, "sdk/bin") })).toEqual([
    join(folder, "other"),
  ]);
});
