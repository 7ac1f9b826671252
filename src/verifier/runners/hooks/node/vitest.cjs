// Hears what Vitest tells its reporters. A `--reporter` flag would replace those that the project configured.
const { register } = require("node:module");
const { basename, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");
const { startReport } = require("./events.cjs");
const { isSelected, untilFailure } = require("./scope.cjs");

/** vitest-loader.mjs calls this with the class, which Vitest does not export. */
function patch(Vitest) {
  const tellReporters = Vitest.prototype.report;
  let report;
  Vitest.prototype.report = function (event, ...parameters) {
    if (event === "onInit" && process.env.ASSAY_EVENTS) {
      report = startReport(
        "vitest",
        this.projects.every(({ config }) => isolates(config)),
      );
      for (const project of this.projects) addCanary(project);
      if (untilFailure) for (const { config } of [this, ...this.projects]) config.bail = 1;
    }
    if (report && (event === "onTestRunEnd" || event === "onFinished")) {
      finish(report, this);
      report = undefined;
    }
    return tellReporters.call(this, event, ...parameters);
  };
  const { runFiles } = Vitest.prototype;
  Vitest.prototype.runFiles = function (specs, ...rest) {
    // Before version 2.1 a specification is a pair of project and file.
    const selected = report ? specs.filter((spec) => isSelected(spec.moduleId ?? spec[1])) : specs;
    return runFiles.call(this, selected, ...rest);
  };
}

function isolates({ isolate, poolOptions = {} }) {
  const shares = (pool) => pool?.isolate === false || pool?.singleThread || pool?.singleFork;
  return isolate !== false && !Object.values(poolOptions).some(shares);
}

function addCanary(project) {
  const { config } = project;
  if (config.browser?.enabled) return;
  config.setupFiles = [join(__dirname, "vitest-setup.mjs"), ...config.setupFiles];
  // Vite may refuse to load a file from outside the project. Before version 3, Vitest calls it `server`.
  (project.vite ?? project.server).config.server.fs.allow.push(__dirname.replaceAll("\\", "/"));
}

/** A task's results. One that was never reached has no `status`. */
function resultsOf(task, path) {
  const error = task.result?.errors?.[0];
  const line = task.location?.line;
  if (!task.tasks) return [{ path, line, status: statusOf(task), error }];
  const results = task.tasks.flatMap((child) => resultsOf(child, [...path, child.name]));
  if (!error) return results;
  // Version 1 leaves the tests behind a failed hook unmarked, where later ones skip them.
  const marked = results.map((result) => ({ ...result, status: result.status ?? "skipped" }));
  return [...marked, { path, line, status: "failed", loadFailure: true, error }];
}

function statusOf({ mode, result, fails }) {
  if (result?.state === "fail") return "failed";
  // A `test.fails` that passes has shown only that its body still fails.
  if (result?.state === "pass") return fails ? "skipped" : "passed";
  return [mode, result?.state].some((mark) => mark === "skip" || mark === "todo") ? "skipped" : undefined;
}

function finish(report, { state, config }) {
  const files = state.getFiles();
  const byPath = new Map();
  for (const { filepath } of files) byPath.set(filepath, (byPath.get(filepath) ?? 0) + 1);
  const results = files.flatMap((file) => {
    const project = byPath.get(file.filepath) > 1 && file.projectName ? [file.projectName] : [];
    const own = resultsOf(file, project);
    const neverLoaded = own.length === 0 && !statusOf(file);
    return (neverLoaded ? [{}] : own).map((result) => ({ ...result, file: file.filepath }));
  });
  // Vitest marks the tests that `--bail` called off as skipped.
  const bailed = config.bail > 0 && results.filter(({ status }) => status === "failed").length >= config.bail;
  const reached = results.filter(({ status }) => status && !(bailed && status === "skipped"));
  for (const result of reached) report.test(result);
  for (const error of state.getUnhandledErrors()) {
    report.test({
      path: ["Unhandled error"],
      file: error?.VITEST_TEST_PATH,
      status: "failed",
      loadFailure: true,
      error,
    });
  }
  for (const what of files.flatMap((file) => file.meta?.assayDisarmed ?? [])) report.disarmed(what);
  if (reached.length === results.length) report.end();
}

if (isMainThread && /^vitest(\.mjs)?$/.test(basename(process.argv[1] ?? ""))) {
  globalThis[Symbol.for("assay.vitest")] = patch;
  register?.(pathToFileURL(join(__dirname, "vitest-loader.mjs")));
}
