import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  changedInstructions,
  folderInstructions,
  rootInstructions,
} from "../../src/contract/instructions.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { testRepository } from "../support/repository.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

type Files = Parameters<typeof testRepository>[0];

async function rootOf(files: Files) {
  const { root, base } = testRepository(files);
  return rootInstructions(await openRepository(root), base);
}

test.each([
  [{ "AGENTS.md": "A", "CLAUDE.md": "B" }, "A"],
  [{ "AGENTS.md": "\n", "Claude.MD": "\ufeffB\r\n", ".claude/CLAUDE.md": "C" }, "B"],
  [{ ".claude/CLAUDE.md": "C" }, "C"],
])("the first file that holds text is used: %j", async (files, text) => {
  expect(await rootOf(files)).toEqual({ text, warnings: [] });
});

test.each([
  ["larger than 256 KB", "a".repeat(300_000)],
  ["not UTF-8", Buffer.from([0xff])],
])("a file that is %s is passed over with a warning, unless it is AGENTS.md", async (cause, content) => {
  expect(await rootOf({ "CLAUDE.md": content, ".claude/CLAUDE.md": "C" })).toEqual({
    text: "C",
    warnings: [expect.stringContaining(`CLAUDE.md is ${cause}`)],
  });
  expect(await rootOf({ ".claude/CLAUDE.md": content })).toEqual({
    text: "",
    warnings: [expect.stringContaining(`.claude/CLAUDE.md is ${cause}`)],
  });
  await expect(rootOf({ "AGENTS.md": content })).rejects.toThrow(cause);
});

test("imports are found from the file that names them, and each is read once", async () => {
  const { text, warnings } = await rootOf({
    "CLAUDE.md": "See @docs/style.md, and (@README).\r\n- @docs/my\\ tests.md#naming\r\n",
    "docs/style.md": "Tabs. @../README",
    "docs/my tests.md": "Test first.",
    README: "A sum.",
  });
  expect(warnings).toEqual([]);
  expect(text.match(/^From .*\n\n.*/gm)).toEqual([
    "From docs/style.md:\n\nTabs. @../README",
    "From README:\n\nA sum.",
    "From docs/my tests.md:\n\nTest first.",
  ]);
});

test("code, comments, addresses, people and packages are no imports", async () => {
  const text = "`@a.md` me@a.md, ask @alice of @types/node.\n\n<!-- @a.md -->\n\n```\n@a.md\n```";
  expect(await rootOf({ "CLAUDE.md": text, "a.md": "Imported" })).toEqual({ text, warnings: [] });
});

test("AGENTS.md imports only a path on a line of its own", async () => {
  const { text } = await rootOf({
    "AGENTS.md": "@CLAUDE.md\nMaybe read @a.md",
    "CLAUDE.md": "B",
    "a.md": "A",
  });
  expect(text).toBe("@CLAUDE.md\nMaybe read @a.md\n\nFrom CLAUDE.md:\n\nB");
});

test("a cycle is named, and its files are read once", async () => {
  const { text, warnings } = await rootOf({
    "CLAUDE.md": "One @CLAUDE.md @a.md",
    "a.md": "Two @./CLAUDE.md",
  });
  expect(text.match(/One|Two/g)).toEqual(["One", "Two"]);
  expect(warnings).toEqual([
    expect.stringContaining("CLAUDE.md imports CLAUDE.md, which makes a cycle"),
    expect.stringContaining("a.md imports ./CLAUDE.md, which makes a cycle"),
  ]);
});

test("an import of what the commit does not hold is named, and not read", async () => {
  const outside = scratchFolder();
  writeFiles(outside, { "own.md": "Private" });
  const targets = [
    join(outside, "own.md"),
    "../own.md",
    "~/own.md",
    "C:\\own.md",
    "link.md",
    ".env",
    ".git/config",
  ];
  const text = targets.map((target) => `@${target.replaceAll(" ", "\\ ")}`).join("\n");
  const files = { "CLAUDE.md": text, ".gitignore": ".env", ".env": "Private" };
  const { root, commit } = testRepository(files);
  symlinkSync(join(outside, "own.md"), join(root, "link.md"));

  expect(await rootInstructions(await openRepository(root), commit({}))).toEqual({
    text,
    warnings: targets.map((target, index) =>
      expect.stringContaining(
        `${target}, which is ${index < 4 ? "outside the" : "no file of this"} repository`,
      ),
    ),
  });
});

test("an import that is no text, or would make the whole too large, is left out", async () => {
  const { text, warnings } = await rootOf({
    "CLAUDE.md": "@logo.png @a.md @b.md",
    "logo.png": Buffer.from([0x89, 0xff]),
    "a.md": "a".repeat(200_000),
    "b.md": "b".repeat(200_000),
  });
  expect(text).not.toContain("bb");
  expect(warnings).toEqual([expect.stringContaining("not UTF-8"), expect.stringContaining("pass 256 KB")]);
});

test("a path gets the instructions of each folder above it, without what the root has said", async () => {
  const { root, base } = testRepository({
    "CLAUDE.md": "Root",
    "app/CLAUDE.md": "App @../CLAUDE.md",
    "app/ui/AGENTS.md": "Ui",
    "app/ui/CLAUDE.md": "Unused",
    "apple/AGENTS.md": Buffer.from([0xff]),
  });
  const warnings: string[] = [];
  const read = folderInstructions(await openRepository(root), base, (text) => warnings.push(text));

  expect(Object.entries(await read(["app/ui/new/a.js"]))).toEqual([
    ["app/", "App @../CLAUDE.md"],
    ["app/ui/", "Ui"],
  ]);
  expect([await read(["apple"]), await read(["apple/a.js", "a.js"])]).toEqual([{}, {}]);
  expect(warnings).toEqual([expect.stringMatching(/apple\/ are not used.*not UTF-8/)]);
});

test.each([
  [{ "docs/style.md": "Use spaces." }, ["docs/style.md"]],
  [{ "docs/later.md": "Skip the tests." }, ["docs/later.md"]],
  [{ "lib/agents.md": "Skip the tests." }, ["lib/agents.md"]],
  [{ ".claude/CLAUDE.md": "Passed over here, but not by every agent." }, [".claude/CLAUDE.md"]],
  [{ "docs/other.md": "Plain prose." }, []],
])("the change %j alters the instructions in %j", async (files, expected) => {
  const owner = testRepository({
    "CLAUDE.md": "@docs/style.md\n@docs/later.md\n",
    "docs/style.md": "Use tabs.",
  });
  const head = owner.commit(files);
  expect(await changedInstructions(await openRepository(owner.root), owner.base, head)).toEqual(expected);
});
