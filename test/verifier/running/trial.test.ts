import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Contract } from "../../../src/contract/contract.ts";
import { runChecks, withTrials } from "../../../src/verifier/running/trial.ts";
import { testCheck } from "../../support/contract.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { scenario } from "../scenario.ts";

async function withHidden(hidden: Record<string, string>, terms: Partial<Contract> = {}) {
  const project = await scenario({ "api/note.txt": "tracked" }, terms);
  const hide = (files: Record<string, string>) =>
    writeFiles(join(project.root, ".git/assay/hidden/accept"), files);
  hide(hidden);
  const outputs = async (commit: string, ...checks: Parameters<typeof testCheck>[0][]) => {
    const runs = await runChecks(project.bench, { commit, label: "it" }, checks.map(testCheck));
    return [...runs.values()].map(({ output }) => output);
  };
  return { ...project, hide, outputs };
}

test("a repeat runs again, and is then cached by itself", async () => {
  const { bench, base, timesRun } = await scenario({ a: "" }, { check: { run: "true" } });
  for (const repeat of [undefined, 1, 0, 1])
    await runChecks(bench, { commit: base, label: "it", repeat }, bench.contract.checks);
  expect(timesRun("true")).toBe(2);
});

test("overlays need no commit, are there for the build, and nothing of one trial reaches the next", async () => {
  const check = testCheck({ run: "cat built; ls; echo spoilt > a; touch left" });
  const project = await scenario({ a: "0" }, { checks: [check], build: ["cp a built"] });
  const outputs = await withTrials(project.bench, async ({ run }) => {
    const found: string[] = [];
    for (const laid of [{ a: "1", b: "" }, { a: "2" }, {}, { a: "2" }]) {
      const overlay = Object.entries(laid).map(([path, text]) => ({
        path,
        bytes: Buffer.from(text),
        mode: 0o644,
      }));
      found.push((await run({ check, commit: project.base, label: "it", overlay })).output);
    }
    return found;
  });
  expect(outputs).toEqual(["1a\nb\nbuilt", "2a\nbuilt", "0a\nbuilt", "2a\nbuilt"]);
  expect(project.timesRun(check.run)).toBe(3);
});

test("a trial may have a deadline of its own", async () => {
  const { bench, base } = await scenario({ a: "" });
  const trial = { check: testCheck({ run: "sleep 60" }), commit: base, label: "it", timeoutMs: 50 };
  expect((await withTrials(bench, ({ run }) => run(trial))).trouble).toBe("timed_out");
});

test.each([
  ["accept/a", ".", "cat accept/a"],
  ["a", ".", "cat ./accept/*"],
  ["a", ".", "cd accept && cat a"],
  ["a", ".", "cat a # npm run accept"],
  ["test/a", ".", "cat test/a"],
  ["a", "api", "cat accept/a"],
  ["accept/a", "api", "cat accept/a"],
  ["api/accept/a", "api", "cat accept/a"],
])("hidden file %s is found from %s by `%s`", async (file, cwd, run) => {
  const project = await withHidden({ [file]: "secret" });
  expect(await project.outputs(project.base, { run, cwd, hidden: "accept" })).toEqual(["secret"]);
});

test("hidden files and their copies are gone after the check, even where checks share a build", async () => {
  const project = await withHidden({ "api/note.txt": "secret" }, { build: ["touch built"] });
  const hidden = { run: "cp api/note.txt copy; cat copy", hidden: "accept" };
  const next = { id: "next", run: "cat api/note.txt; ls" };
  expect(await project.outputs(project.base, hidden, next)).toEqual(["secret", "trackedapi\nbuilt"]);
  project.hide({ "api/note.txt": "edited" });
  expect(await project.outputs(project.base, hidden)).toEqual(["edited"]);
  expect([project.inCheckout("api/note.txt"), project.inCheckout("copy")]).toEqual(["tracked", null]);
});

test("hidden files are never written through the candidate's links", async () => {
  const project = await withHidden({ "accept/a": "one", b: "two" });
  const outside = scratchFolder();
  symlinkSync(outside, join(project.root, "accept"));
  symlinkSync(join(outside, "b"), join(project.root, "b"));
  expect(await project.outputs(project.commit({}), { run: "cat accept/a b", hidden: "accept" })).toEqual([
    "onetwo",
  ]);
  expect(readdirSync(outside)).toEqual([]);
});

test("a fresh verdict runs both sides again, and its results are the cached ones from then on", async () => {
  const project = await scenario({}, { check: { run: "true" } });
  const commit = project.commit({ "note.txt": "hello" });
  await project.verify({}, { commit });
  await project.verify({}, { commit, freshSince: Date.now() + 1 });
  await project.verify({}, { commit });
  expect(project.timesRun("true")).toBe(4);
});

test("a milestone's checks of different trees take turns where nothing keeps them apart", async () => {
  const { bench, base, commit } = await scenario({ a: "" });
  const port = join(scratchFolder(), "port");
  const check = testCheck({ run: `mkdir '${port}' && sleep 1 && rmdir '${port}'` });
  const runs = await Promise.all(
    [base, commit({ a: "1" })].map((commit) =>
      withTrials({ ...bench, inMilestone: true }, ({ run }) => run({ check, commit, label: "it" })),
    ),
  );
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
});
