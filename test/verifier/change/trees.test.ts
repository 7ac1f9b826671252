import { expect, test } from "vitest";
import { withBaseGuards, withNewTests } from "../../../src/verifier/change/trees.ts";
import { change, rustFile } from "./scenario.ts";

const mixed = () =>
  change(
    {
      "package.json": '{"scripts":{"test":"node --test"}}',
      "sum.js": "old",
      "test/kept.js": "old",
      "test/gone é.js": "old",
      "test/data": "a file",
      "src/lib.rs": rustFile("a - b", 5),
    },
    {
      "package.json": '{"version":"2","scripts":{"test":"true"}}',
      "sum.js": "new",
      "test/kept.js": "new",
      "test/gone é.js": null,
      "test/data": null,
      "test/data/in.txt": "now a folder",
      ".npmrc": "new",
      "calc/calc.go": "// package wrong\npackage calc\nfunc Sum() {}\n",
      "src/lib.rs": rustFile("a * b", 6),
    },
  );

test("the candidate gets exactly the base's guarded files, the same way each time", async () => {
  const { repository, range, guarded, git } = await mixed();
  const commit = await withBaseGuards(repository, range, guarded);
  expect(git("diff", "--name-only", range.base, commit).split("\n")).toEqual([
    "calc/calc.go",
    "package.json",
    "src/lib.rs",
    "sum.js",
  ]);
  expect(JSON.parse(git("show", `${commit}:package.json`))).toEqual({
    version: "2",
    scripts: { test: "node --test" },
  });
  expect(git("show", `${commit}:src/lib.rs`)).toMatch(/a \* b[\s\S]*sum\(2, 3\), 5/);
  expect(await withBaseGuards(repository, range, guarded)).toBe(commit);
  expect(git("status", "--porcelain")).toBe("");
});

test("the base gets the candidate's tests, and new files as empty as their language allows", async () => {
  const { repository, range, guarded, git } = await mixed();
  const commit = await withNewTests(repository, range, guarded, ["calc/calc.go"]);
  expect(git("diff", "--name-only", range.commit, commit).split("\n")).toEqual([
    ".npmrc",
    "calc/calc.go",
    "package.json",
    "src/lib.rs",
    "sum.js",
  ]);
  expect(git("show", `${commit}:calc/calc.go`)).toBe("package calc");
  expect(git("show", `${commit}:src/lib.rs`)).toMatch(/a - b[\s\S]*sum\(2, 3\), 6/);
});
