// Listens to Mocha's runner beside the project's reporter. With `--parallel`, each worker reports its files.
const { startReport } = require("./events.cjs");
const { whenLoaded } = require("./modules.cjs");
const { enterFile, isSelected, sweep, untilFailure } = require("./scope.cjs");

const inWorker =
  process.env.MOCHA_WORKER_ID !== undefined || /[\\/]nodejs[\\/]worker\.c?js$/.test(process.argv[1]);
/** The run in progress. A Mocha that a test starts in this process finds it `running`, and is left alone. */
let current;

function begin() {
  if (current) return current;
  const report = startReport("mocha");
  current = { report, canary: require("./canary.cjs").createCanary(report.disarmed), running: false };
  return current;
}

function watchLoading(Mocha, method) {
  const load = Mocha.prototype[method];
  if (!load) return;
  Mocha.prototype[method] = function (...parameters) {
    if (current?.running) return load.apply(this, parameters);
    if (sweep && method === "loadFilesAsync")
      return sweepInstead(Mocha, this, () => load.apply(this, parameters));
    const { report } = begin();
    let file;
    this.suite.on("pre-require", (_context, next) => {
      file = next;
      report.loading(file);
    });
    // Mocha gives up at the first file that fails to load, so the report gets no end.
    const fail = (error) => {
      report.test({ path: [], file, status: "failed", loadFailure: true, error });
      current = undefined;
      throw error;
    };
    try {
      const loaded = load.apply(this, parameters);
      return loaded?.catch ? loaded.catch(fail) : loaded;
    } catch (error) {
      return fail(error);
    }
  };
}

function sweepInstead(Mocha, mocha, load) {
  const { exit } = process;
  current = { report: startReport("mocha"), running: true };
  const swept = require("./mocha-sweep.cjs").sweepWith(Mocha, mocha, load, current.report);
  return swept.finally(() => exit(1));
}

const pathOf = (node) => (node.parent ? [...pathOf(node.parent), node.title] : []);
const fileOf = (node) => node && (node.file ?? fileOf(node.parent));
const testsOf = (suite) => [...suite.tests, ...suite.suites.flatMap(testsOf)];

/** Every file still loads, since any may hold root hooks. Mocha passes over a suite with no tests. */
function dropUnselected(suite) {
  suite.tests = suite.tests.filter((test) => isSelected(fileOf(test)));
  if (untilFailure) suite.bail(true);
  suite.suites.forEach(dropUnselected);
}

function listen(runner, { report, canary }) {
  const told = new Set();
  const brokenSuites = new Map();
  const hookError = (node) => node && (brokenSuites.get(node) ?? hookError(node.parent));

  function tell(test, status, error) {
    // Mocha can fail a test that it has passed, as when `done` is called twice.
    const path = told.has(test) ? [...pathOf(test), "after its end"] : pathOf(test);
    told.add(test).add(originalOf(test));
    report.test({ path, file: fileOf(test), status, error });
  }

  function failOutsideTest(hook, error) {
    if (hook.type === "hook") brokenSuites.set(hook.parent, error);
    // The title names whichever test was next, which is no stable identity.
    const title = hook.originalTitle ?? hook.title;
    const path = [...(hook.parent ? pathOf(hook.parent) : []), title];
    report.test({ path, file: fileOf(hook), status: "failed", loadFailure: true, error });
  }

  function finish() {
    canary.checkAll();
    const selected = (test) => runner._grep.test(test.fullTitle()) !== Boolean(runner._invert);
    const unreached = testsOf(runner.suite).filter((test) => !told.has(test) && selected(test));
    const stopped = runner._abort || (runner.failures > 0 && runner.suite.bail());
    for (const test of unreached) {
      const error = test.pending ? undefined : hookError(test.parent);
      if (error) tell(test, "failed", error);
      else if (!stopped) tell(test, "skipped");
    }
    // A worker cannot know which other files `--bail` has called off.
    if (!stopped || (unreached.length === 0 && !inWorker)) report.end();
    current = undefined;
  }

  report.loading(null);
  runner.once("start", () => dropUnselected(runner.suite));
  // A root hook may prepare something for any file.
  runner.on("hook", (hook) => enterFile(hook.parent?.root ? undefined : fileOf(hook)));
  runner.on("hook end", () => enterFile(runner.test && fileOf(runner.test)));
  runner.on("test", (test) => enterFile(fileOf(test)));
  runner.on("test", canary.check);
  runner.on("pass", (test) => tell(test, "passed"));
  runner.on("pending", (test) => test.type === "test" && !told.has(test) && tell(test, "skipped"));
  runner.on("fail", (node, error) =>
    node.type === "test" ? tell(node, "failed", error) : failOutsideTest(node, error),
  );
  runner.on("test end", canary.check);
  runner.once("end", finish);
}

/** A retry runs a copy, and older versions keep the original in the suite. */
function originalOf(test) {
  return test.currentRetry?.() > 0 ? test.parent.tests.find(({ title }) => title === test.title) : test;
}

whenLoaded(/\/mocha\/lib\/mocha\.c?js$/, (Mocha) => {
  if (!Mocha.Runner) return;
  watchLoading(Mocha, "loadFiles");
  watchLoading(Mocha, "loadFilesAsync");
  const { run } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.run = function (...parameters) {
    if (!begin().running) listen(this, current);
    current.running = true;
    return run.apply(this, parameters);
  };
});
