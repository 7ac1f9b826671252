import { join } from "node:path";
import { expect, test } from "vitest";
import { missingGrants } from "../../../src/executor/acp/permissions.ts";
import { scratchFolder } from "../../support/scratch.ts";

const [worktree, home, outside] = [scratchFolder(), scratchFolder(), scratchFolder()];
const file = join(outside, "new", "note.txt");

test.each([
  ["a relative path", "edit", { path: "src/..new.ts" }, [], []],
  ["the agent's home", "edit", { file_path: join(home, "tmp", "x") }, [], []],
  ["a command that names no path", "execute", "not an object", [], []],
  ["a way up", "edit", { path: "../x" }, [], [`write ${join(worktree, "..")}`]],
  ["a read outside", "read", { filePath: file }, [], [`read ${file}`]],
  ["a read where it may write", "read", { path: file }, [`write ${outside}`], []],
  ["a write where it may only read", "edit", { path: file }, [`read ${outside}`], [`write ${outside}`]],
  ["a new host", "fetch", { url: "https://docs.invalid/a" }, [], ["reach docs.invalid:443"]],
  ["a granted host", "fetch", { url: "http://docs.invalid:81" }, ["reach docs.invalid:81"], []],
] as const)("what the Owner must grant for %s", (_, kind, rawInput, approvals, grants) => {
  const bounds = { worktree, home, approvals: [...approvals] };
  expect(missingGrants({ toolCallId: "1", kind, rawInput }, bounds)).toEqual(grants);
});
