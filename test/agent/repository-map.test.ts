import { expect, test } from "vitest";
import { outline, repositoryMap } from "../../src/agent/repository-map.ts";
import { snapshot } from "../../src/platform/snapshot.ts";
import { testRepository } from "../support/repository.ts";

test("a small repository is listed whole, but for side folders, and a name cannot begin a line", () => {
  const files = [
    "a\nb",
    "my notes",
    "docs/a/b.md",
    "logo/a.png",
    "src/main/java/A.java",
    "src/main/java/util/B.java",
  ];
  expect(outline(files)).toEqual([
    './: src/main/java/(2) docs/(1) logo/(1) "a\\nb" "my notes"',
    "src/main/java/: util/(1) A.java",
    "src/main/java/util/: B.java",
  ]);
});

test.each([
  [
    "folders",
    (n: number) => `packages/p${n % 500}/src/file${n}.ts`,
    /^packages\/: p0\/src\/\(100\) .* \+\d+ more$/m,
  ],
  ["files in the root", (n: number) => `file${n}.ts`, /^\.\/: file0.ts .* \+49\d+ more$/],
])("the map of very many %s is bounded, and counts what it leaves out", (_, name, line) => {
  const text = outline(Array.from({ length: 50_000 }, (_, n) => name(n))).join("\n");
  expect(text.length).toBeLessThanOrEqual(1500);
  expect(text).toMatch(line);
});

test("the map has the Owner's five latest subjects, and of a sparse worktree only its files", async () => {
  const repository = testRepository({ "a.js": "", "b.js": "", ".npmrc": "" });
  for (const number of [1, 2, 3, 4, 5]) repository.commit({}, `fix: ${number}\n\nBody`);
  repository.write({ "c.js": "" });
  const { commit } = await snapshot(repository);

  expect(await repositoryMap(repository, commit)).toMatch(
    /\n\.\/: a.js b.js c.js\nThe latest commits:\n- fix: 5\n(- fix: \d\n){3}- fix: 1$/,
  );
  expect(await repositoryMap(repository, commit, (path) => path === "b.js")).toMatch(
    /sparse: it holds 1 of the repository's 4 files.*\n\.\/: b.js\n/,
  );
});
