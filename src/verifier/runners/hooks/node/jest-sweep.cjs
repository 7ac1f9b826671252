// Runs Jest's test files again and again in one process, for sweep.cjs. Jest gives each run modules of its own.
const { startReport } = require("./events.cjs");
const { idOf, isTimeout, rememberStart, trySweep } = require("./sweep.cjs");

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** In place of `runner`'s own run, which is `runTests`. */
exports.sweepWith = async (runner, runTests, tests, watcher) => {
  const { _globalConfig: config, _context: context } = runner;
  // What that starts would serve every mutant, and never be torn down.
  if (config.globalSetup || tests.some((test) => test.context.config.globalSetup)) return;
  const reset = rememberStart();

  async function runFile(test, only) {
    const names = only?.slice(`${idOf(test.path, [])} › `.length).replaceAll(" › ", " ");
    const testNamePattern = only ? `^${literal(names)}$` : config.testNamePattern;
    const single = new runner.constructor({ ...config, testNamePattern }, context);
    let result;
    single.on("test-file-success", ([, told]) => {
      result = told;
    });
    reset();
    await runTests.call(single, [test], watcher, { serial: true });
    if (!result || result.testExecError || result.assay.hadUncaught) return {};
    const idOfTest = ({ ancestorTitles, title }) => idOf(test.path, [...ancestorTitles, title]);
    const failure = result.testResults.find(({ status }) => status === "failed");
    if (failure) return isTimeout(failure.failureMessages[0]) ? {} : { failed: idOfTest(failure) };
    const passed = result.testResults.filter(({ status }) => status === "passed").map(idOfTest);
    return { passed: !only || passed.includes(only) };
  }

  await trySweep(startReport("jest"), async (only) => {
    let result = {};
    for (const test of tests.filter(({ path }) => !only || only.startsWith(`${idOf(path, [])} › `))) {
      result = await runFile(test, only);
      if (!result.passed) break;
    }
    return result;
  });
};
