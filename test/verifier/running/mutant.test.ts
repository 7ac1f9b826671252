import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { processExists } from "../../../src/platform/lease.ts";
import { withTrials } from "../../../src/verifier/running/trial.ts";
import { testCheck } from "../../support/contract.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { mutantsOf, overlayOf } from "../reach-scenario.ts";
import { scenario } from "../scenario.ts";

test("nothing that a mutant's tests do reaches the next trial, among the dependencies either", async () => {
  const run = "cat a b node_modules/*; ls; echo x | tee b left node_modules/lib node_modules/new > /dev/null";
  const setup = ["mkdir node_modules && printf L > node_modules/lib"];
  const runs = await mutantsOf(run, { a: "0", b: "B" }, [{ edit: { a: "1" } }, { edit: { a: "2" } }, {}], {
    setup,
  });
  expect(runs.map(({ output }) => output)).toEqual([1, 2, 0].map((a) => `${a}BLa\nb\nnode_modules`));
});

test("a mutant runs the tests of a script without its lint, and sees what the install builds", async () => {
  const scripts = { prepare: "cp a built", lint: "exit 1", pretest: "npm run lint", test: "cat built" };
  const project = { "package.json": JSON.stringify({ scripts, dependencies: {} }), a: "0" };
  const setup = ["npm install --no-audit --no-fund --no-package-lock"];
  const runs = await mutantsOf("npm test", project, [{ edit: { a: "1" } }], { setup });
  expect(runs).toMatchObject([{ exitCode: 0, output: "1" }]);
});

test("mutants run at once, each in its own checkout, and leave no log", async () => {
  const meeting = scratchFolder();
  const check = testCheck({
    run: `touch "${meeting}/$(cat a)"; until [ -e "${meeting}/1" -a -e "${meeting}/2" ]; do sleep 0.01; done; cat a`,
  });
  const { bench, base: commit } = await scenario({ a: "0" }, { checks: [check] });
  const runs = await withTrials(bench, ({ run }) =>
    Promise.all(
      ["1", "2"].map((a) => run({ check, commit, label: "it", overlay: overlayOf({ a }), isMutant: true })),
    ),
  );
  expect(runs.map(({ output }) => output)).toEqual(["1", "2"]);
  expect(existsSync(join(bench.repository.stateDir, "logs"))).toBe(false);
});

test("a mutant that forks, floods its output and hangs is ended whole", async () => {
  const pidFile = join(scratchFolder(), "pid");
  const edit = { "a.sh": `sleep 600 & echo $! > "${pidFile}"; yes` };
  const [run] = await mutantsOf("sh a.sh", { "a.sh": "" }, [{ edit, timeoutMs: 1000 }]);
  expect(run?.trouble).toBe("timed_out");
  expect(run?.output.length).toBeLessThanOrEqual(4000);
  await expect
    .poll(() => processExists(Number(readFileSync(pidFile, "utf8"))), { timeout: 10_000 })
    .toBe(false);
});
