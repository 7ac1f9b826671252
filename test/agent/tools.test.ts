import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { toolsIn } from "./scenario.ts";

describe("bad and sloppy calls", () => {
  test("each gets an error that says what to send", async () => {
    const { use } = await toolsIn({ a: "1" });
    expect(await use("bash", {})).toContain("The tools are: read, write");
    expect(await use("write", { path: "a" })).toMatch(/^content: .*path, content/);
    expect(await use("read", "{oops")).toContain("not a JSON object");
    expect(await use("read", { path: "a\0b" })).toContain("null bytes");
    expect(await use("write", { path: "a/b", content: "" })).toMatch(/EEXIST|ENOTDIR/);
    expect(await use("todo_write", { todos: [{ id: 1, content: "x", status: "?" }] })).toContain(
      "in_progress",
    );
  });

  test("made-up folders before a right path get that path as a hint, and nothing is written", async () => {
    const { use, file } = await toolsIn({ "lib/a.js": "1" });
    expect(await use("write", { path: "/home/user/lib/a.js", content: "2" })).toMatch(/mean lib\/a\.js\?$/);
    expect(await use("read", { path: "src/lib/a.js" })).toMatch(/mean lib\/a\.js\?$/);
    expect(await use("read", { path: "src/b.js" })).toContain("Find it with list or search.");
    expect(file("lib/a.js")).toBe("1");
  });

  test("numeric ids, JSON in a string and null for an optional field are understood", async () => {
    const { use, todos } = await toolsIn({ a: "1\n2\n" });
    await use("todo_write", {
      todos: JSON.stringify([{ id: 1, content: "x", status: "pending", note: null }]),
    });
    expect(todos).toEqual([{ id: "1", content: "x", status: "pending" }]);
    expect(await use("read", JSON.stringify(JSON.stringify({ path: "a", offset: "2", limit: null })))).toBe(
      "2\t2",
    );
    expect(await use("list", "")).toBe("a");
  });
});

describe("the worktree's bounds", () => {
  test("no path or link leads outside it or into .git", async () => {
    const { use, worktree, file } = await toolsIn({ ".git/config": "private", "src/a": "1" });
    const outside = scratchFolder();
    writeFiles(outside, { file: "private" });
    const links = {
      out: outside,
      dangling: join(outside, "new"),
      meta: ".git",
      inner: "src",
      loop: "no/../loop",
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(worktree, name));

    for (const path of ["../new", join(outside, "file"), "out/file", "dangling", "dangling/deep"]) {
      expect(await use("write", { path, content: "x" })).toContain("outside the worktree");
      expect(await use("read", { path })).toContain("outside the worktree");
    }
    for (const path of [".git/config", ".GIT/config", "src/.git", "meta/config"]) {
      expect(await use("write", { path, content: "x" })).toContain("inside .git");
    }
    expect(await use("write", { path: "loop", content: "x" })).toContain("loop");
    expect(await use("list", { path: "out" })).toContain("outside the worktree");
    expect(await use("search", { pattern: "private" })).toBe("[No matches.]");
    expect(readdirSync(outside)).toEqual(["file"]);

    await use("write", { path: "inner/..b", content: "2" });
    expect(file("src/..b")).toBe("2");
    expect(await use("read", { path: join(worktree, "src/a") })).toBe("1\t1");
  });
});

describe("edit", () => {
  test.each([
    ["takes $& literally", "a b", "b", "$& $1", "a $& $1"],
    [
      "keeps CRLF and a byte-order mark",
      "\ufeffa\r\nb\r\nc\r\n",
      "a\nb",
      "x\ny\nz",
      "\ufeffx\r\ny\r\nz\r\nc\r\n",
    ],
    ["leaves mixed endings as they are", "a\r\nb\nc\r\nd", "b", "x\r\ny", "a\r\nx\ny\nc\r\nd"],
    ["removes a whole CRLF", "a\r\nb\r\n", "\nb", "", "a\r\n"],
  ])("%s", async (_, before, old, replacement, after) => {
    const { use, file } = await toolsIn({ a: before });
    await use("edit", { path: "a", old, new: replacement });
    expect(file("a")).toBe(after);
  });

  test("shows the lines around the change", async () => {
    const { use } = await toolsIn({ a: "1\n2\n3\n4\n5\n6\n7\n" });
    expect(await use("edit", { path: "a", old: "4", new: "four" })).toMatch(/line 4\..*\n2\n3\nfour\n5\n6$/);
  });

  test("changes every place with all, and says when it has set white space aside", async () => {
    const { use, file } = await toolsIn({ a: "x\r\n\tf(1)\r\n\tf(2)\r\n" });
    expect(await use("edit", { path: "a", old: "f(", new: "g(", all: "true" })).toContain(
      "2 places, first at line 2",
    );
    expect(await use("edit", { path: "a", old: "  g(2)", new: "  h(2)" })).toContain(
      "line 3, in the file's own",
    );
    expect(file("a")).toBe("x\r\n\tg(1)\r\n\th(2)\r\n");
  });

  test("the numbers that read shows never get into a file", async () => {
    const { use, file } = await toolsIn({ a: "one\n\n\ttwo\n" });
    const shown = await use("read", { path: "a" });
    expect(shown).toBe("1\tone\n2\t\n3\t\ttwo");
    expect(await use("edit", { path: "a", old: shown, new: "x" })).toContain("`old` has line numbers");
    expect(await use("write", { path: "a", content: `${shown}\n4\tthree` })).toContain("has line numbers");
    expect(file("a")).toBe("one\n\n\ttwo\n");
  });

  test("explains a miss", async () => {
    const { use } = await toolsIn({ a: "x = 1\n\treturn a - b;\nx = 1\n" });
    expect(await use("edit", { path: "a", old: "  return a-b", new: "" })).toContain(
      "line 2:\n\treturn a - b;",
    );
    expect(await use("edit", { path: "a", old: "x = 1", new: "" })).toContain("2 times (lines 1, 3)");
    expect(await use("edit", { path: "a", old: "", new: "y" })).toContain("use write");
  });

  test("leaves a file that is not UTF-8 alone", async () => {
    const bytes = Buffer.from("café a", "latin1");
    const { use, worktree } = await toolsIn({ a: bytes });
    expect(await use("edit", { path: "a", old: " a", new: " b" })).toContain("not UTF-8");
    expect(readFileSync(join(worktree, "a"))).toEqual(bytes);
  });
});

describe("read", () => {
  test("refuses binary, huge and special files", async () => {
    const { use, worktree } = await toolsIn({ binary: "a\0", huge: "a".repeat(6 * 2 ** 20), "src/a": "" });
    execFileSync("mkfifo", [join(worktree, "pipe")]);
    expect(await use("read", { path: "binary" })).toContain("binary, or");
    expect(await use("read", { path: "huge" })).toContain("over 5 MB");
    expect(await use("read", { path: "src" })).toContain("is a folder");
    expect(await use("read", { path: "pipe" })).toContain("not a regular file");
    expect(await use("write", { path: "pipe", content: "" })).toContain("not a regular file");
    expect(await use("search", { pattern: "z", path: "pipe" })).toBe("[No matches.]");
  });

  test("gives a long file in pages", async () => {
    const { use } = await toolsIn({ a: `${"x".repeat(95)}\n`.repeat(400) });
    expect(await use("read", { path: "a" })).toContain("[Lines 1-301 of 400. Go on with offset 302.]");
    expect(await use("read", { path: "a", offset: 401 })).toBe("a has only 400 lines.");
  });
});

describe("list and search", () => {
  const files = {
    ".git": "gitdir: /nowhere",
    ".gitignore": "deps/\n",
    "deps/x/a": "id 1",
    "src/[é].js": "no\nid 22\n",
  };

  test("skip what is ignored unless it is named, whatever the worktree's .git says", async () => {
    const { use } = await toolsIn(files);
    expect(await use("list", {})).toBe(".gitignore\nsrc/[é].js");
    expect(await use("search", { pattern: "id \\d+" })).toBe("src/[é].js-1-no\nsrc/[é].js:2:id 22");
    expect(await use("search", { pattern: "id", path: "src/[é].js" })).toMatch(/\nsrc\/\[é]\.js:2:id 22$/);
    expect(await use("search", { pattern: "id", path: "deps/x" })).toBe("deps/x/a:1:id 1");
    expect(await use("list", { path: "deps" })).toBe("deps/x/a");
    expect(await use("list", { path: "gone" })).toContain("There is no");
  });

  test("a glob fits a name at any depth, or a path from the root or the folder", async () => {
    const { use } = await toolsIn({ "a.ts": "x", "a.md": "x", "src/b.js": "x", "src/deep/c.ts": "x" });
    expect(await use("list", { glob: "*.{ts,js}" })).toBe("a.ts\nsrc/b.js\nsrc/deep/c.ts");
    expect(await use("list", { glob: "./src/*.js" })).toBe("src/b.js");
    expect(await use("list", { path: "src", glob: "deep/*" })).toBe("src/deep/c.ts");
    expect(await use("search", { pattern: "x", glob: "src/**/*.ts" })).toBe("src/deep/c.ts:1:x");
    expect(await use("search", { pattern: "x", path: "src", glob: "!*.ts" })).toBe("src/b.js:1:x");
    expect(await use("search", { pattern: "x", glob: "*.{py" })).toBe("[No file matches the glob *.{py]");
    expect(await use("search", { pattern: "y", glob: "*.ts" })).toBe("[No matches.]");
    expect(await use("list", { path: "src/*.js" })).toContain("as glob");
  });

  test("a few matches come with the lines around them, and many come alone", async () => {
    const { use } = await toolsIn({ a: "1\n2\n3\nhit\n5\n6\n7\n", b: "many\n-\n".repeat(9) });
    expect(await use("search", { pattern: "hit" })).toBe("a-2-2\na-3-3\na:4:hit\na-5-5\na-6-6");
    expect(await use("search", { pattern: "many" })).toMatch(/^(b:\d+:many\n?){9}$/);
  });

  test("a large tree is listed by folder", async () => {
    const many = Array.from({ length: 201 }, (_, index) => [`src/many/${index}`, ""]);
    const { use } = await toolsIn({ ...Object.fromEntries(many), "src/a": "" });
    expect(await use("list", { path: "src" })).toBe("src/a\nsrc/many/ (201 files)");
  });

  test("a broken or explosive pattern gets an answer", async () => {
    const { use } = await toolsIn({ a: `${"a".repeat(60)}!` });
    expect(await use("search", { pattern: "(" })).toContain("check the regular expression");
    expect(await use("search", { pattern: "^(a+)+$" })).toMatch(/No matches|search failed|Stopped after/);
  });
});

describe("shell", () => {
  test("gives output and exit code, and is recorded as something Assay ran", async () => {
    const { use, tools } = await toolsIn({ a: "hello\n" });
    const result = await use("shell", { command: "cat a; exit 3" });
    expect(result).toBe("hello\n[exit code 3]");
    expect(tools).toEqual([{ name: "shell", summary: "cat a; exit 3", result, ok: false, ranByAssay: true }]);
  });

  test("ends a command at its deadline", async () => {
    const { use } = await toolsIn();
    expect(await use("shell", { command: "sleep 60", timeout_s: 0.2 })).toContain("timed out after 0.2 s");
  });

  test("cuts long output in the middle, which read then gives", async () => {
    const { use } = await toolsIn();
    const result = await use("shell", { command: "seq 20000" });
    expect(result).toMatch(/^1\n.*left out.*\n20000\n/s);
    const path = /output:\w+/.exec(result)?.[0];
    expect(await use("read", { path, offset: 10_000, limit: 2 })).toMatch(/^10000\n10001\n/);
  });
});

test("an edit shows the lines that it changed, not those that only marked its place", async () => {
  const text = "a\nb\nc\nd\ne\nf\ng\nh\n";
  const { use } = await toolsIn({ file: text });
  expect(await use("edit", { path: "file", old: text, new: `${text}added\n` })).toMatch(/line 9\..*added$/s);
});

test.each([
  ["\ufeffa\r\nb\r\n", "a\nc\nb\n", "\ufeffa\r\nc\r\nb\r\n"],
  ["\ufeffa\n", "\ufeffb\n", "\ufeffb\n"],
  ["a\r\nb\nc\n", "a\nb\nc\nd", "a\r\nb\nc\nd"],
  ["a\r\nb\r\n", "a\r\n\nc\n", "a\r\n\r\nc\r\n"],
  ["a\n", "a\r\n", "a\r\n"],
])("writing over %j keeps its byte-order mark and line endings", async (old, content, expected) => {
  const { use, file } = await toolsIn({ file: old });
  await use("write", { path: "file", content });
  expect(file("file")).toBe(expected);
});

test.each(["latin1", "utf16le"] as const)("a file in %s is never written over", async (encoding) => {
  const bytes = Buffer.from("café\n", encoding);
  const { use, worktree } = await toolsIn({ file: bytes });
  expect(await use("read", { path: "file" })).toMatch(/not UTF-8|UTF-16/);
  expect(await use("write", { path: "file", content: "caf\ufffd!\n" })).toContain("not UTF-8");
  expect(readFileSync(join(worktree, "file"))).toEqual(bytes);
});

test("a file in a submodule is not changed, since no commit would hold it", async () => {
  const listing = '[submodule "x"]\n\tpath = deps/lib\n';
  const { use, file } = await toolsIn({ ".gitmodules": listing, "deps/lib/a": "1" });
  expect(await use("write", { path: "deps/lib/a", content: "2" })).toContain("submodule deps/lib");
  expect(await use("write", { path: "deps/library", content: "2" })).toContain("Wrote");
  expect(file("deps/lib/a")).toBe("1");
});
