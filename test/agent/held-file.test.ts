import { readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLocated, replaceLocated } from "../../src/agent/tools/held-file.ts";
import { locate } from "../../src/agent/workspace.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

test.runIf(process.platform === "linux")(
  "a link that appears in a located path is not followed",
  async () => {
    const [worktree, outside] = [realpathSync(scratchFolder()), scratchFolder()];
    writeFiles(worktree, { "sub/a": "mine", b: "mine" });
    writeFiles(outside, { a: "private" });
    const located = async (path: string) => (await locate(worktree, path)).absolute;
    const [inFolder, deep, file] = [await located("sub/a"), await located("sub/new/c"), await located("b")];
    for (const [name, target] of Object.entries({ sub: outside, b: join(outside, "a") })) {
      rmSync(join(worktree, name), { recursive: true });
      symlinkSync(target, join(worktree, name));
    }

    expect(() => readLocated(inFolder)).toThrow("The path changed");
    expect(() => readLocated(file)).toThrow(`open '${file}'`);
    for (const path of [inFolder, deep]) expect(() => replaceLocated(path, "x")).toThrow("The path changed");
    replaceLocated(file, "x");
    expect([readdirSync(outside), readFileSync(join(outside, "a"), "utf8")]).toEqual([["a"], "private"]);
  },
);
