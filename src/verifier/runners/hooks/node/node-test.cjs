// Listens to node:test's own stream of events, in the process that runs the tests. Unlike a reporter, this
// needs no flag that could clash with the project's, and hears of each result before the process can exit.
const EventEmitter = require("node:events");
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { isMainThread } = require("node:worker_threads");
const { startReport } = require("./events.cjs");
const { enterFile, isSelected, mutantCache, takeFiles, untilFailure } = require("./scope.cjs");

/** `node --test` gives each file a process of its own. */
const isolated = Boolean(process.env.NODE_TEST_CONTEXT);
const entry = process.argv[1];
const seen = { stream: false, tests: false, failure: false, plan: false, idle: false, crash: null };
let report;
let canary;

function begin() {
  report ??= startReport("node:test", isolated);
}

function startCanary(ownSubjects) {
  canary = require("./canary.cjs").createCanary(report.disarmed, ownSubjects);
}

function install() {
  const { init } = EventEmitter;
  EventEmitter.init = function (...parameters) {
    init.apply(this, parameters);
    if (seen.stream || this.constructor?.name !== "TestsStream") return;
    seen.stream = true;
    listen(this);
  };
  process.on("beforeExit", () => {
    seen.idle = true;
  });
  process.on("uncaughtExceptionMonitor", (error) => {
    seen.crash = { error };
  });
  process.on("exit", finish);
  if (!isolated) return;
  enterFile(entry);
  begin();
  report.loading(entry);
}

function listen(stream) {
  const names = [];
  const contextSubjects = require("./node-test-context.cjs").watchContext();
  let delegates = false;
  const on = (type, listener) => stream.on(type, (data) => delegates || listener(data));
  stream.once("test:enqueue", ({ name, file }) => {
    // A stream that starts with a file only repeats what the processes of the files report themselves.
    delegates = !isolated && resolve(name) === file;
    if (delegates) return narrowFiles(stream);
    seen.tests = true;
    begin();
    report.loading(null);
    startCanary(contextSubjects);
  });
  on("test:dequeue", () => canary?.check());
  on("test:start", ({ name, nesting }) => names.splice(nesting, names.length, name));
  on("test:pass", (data) => record(data, names, "passed"));
  on("test:fail", (data) => record(data, names, "failed"));
  on("test:plan", ({ nesting }) => {
    if (nesting > 0) return;
    begin();
    seen.plan = true;
  });
}

/** Node has no filter for files, so a process that does nothing stands in for each that is not wanted. */
function narrowFiles(stream) {
  if (!takeFiles() && !untilFailure) return;
  const { ChildProcess } = require("node:child_process");
  const idle = process.platform === "win32" ? [process.execPath, "--version"] : ["/bin/sh", "-c", ":"];
  const { spawn } = ChildProcess.prototype;
  let stopped = false;
  stream.on("test:fail", ({ todo }) => {
    stopped ||= untilFailure && !todo;
    // The file's own process has reported it, and the others are ended with this one.
    if (stopped && mutantCache) process.exit(1);
  });
  ChildProcess.prototype.spawn = function (options) {
    const runsFile = options.envPairs.some((pair) => pair.startsWith("NODE_TEST_CONTEXT="));
    const isUnwanted = runsFile && (stopped || !isSelected(options.args.at(-1)));
    return spawn.call(this, isUnwanted ? { ...options, file: idle[0], args: idle } : options);
  };
}

function record({ name, nesting, file, line, skip, todo, details }, names, outcome) {
  const status = [skip, todo].some((mark) => mark !== undefined && mark !== false) ? "skipped" : outcome;
  const { error, type } = details;
  canary?.check();
  const suite = type === "suite";
  seen.failure ||= status === "failed";
  if (suite && (status === "passed" || error?.failureType === "subtestsFailed")) return;
  const written = file?.startsWith("file:") ? fileURLToPath(file) : file;
  // Tests that a shared helper declares belong to the file that called it.
  const owner = isolated ? entry : (written ?? entry);
  begin();
  report.test({
    path: [...names.slice(0, nesting), name],
    status,
    file: owner,
    line: owner === written ? line : undefined,
    error: status === "failed" ? (error?.cause ?? error) : undefined,
    loadFailure: suite && status === "failed",
  });
  if (status === "failed" && untilFailure) process.exit(1);
}

function finish(code) {
  const loaded = (name) => process.moduleLoadList.includes(`NativeModule ${name}`);
  const stoppedAtImport = !seen.stream && !seen.idle && loaded("test") && process.env.ASSAY_EVENTS;
  if (!report && !stoppedAtImport) return;
  begin();
  const whole = seen.plan || (!seen.tests && (seen.idle || seen.crash));
  const file = { path: [], file: entry };
  if (whole ? code !== 0 && !seen.failure && entry : !seen.tests || seen.crash) {
    const error = seen.crash?.error ?? `The process exited with code ${code} outside any test.`;
    report.test({ ...file, status: "failed", loadFailure: true, error });
  } else if (whole && !loaded("test") && isolated && loaded("assert")) {
    // A plain script of assertions is one test.
    report.test({ ...file, status: "passed" });
    startCanary();
  }
  canary?.checkAll();
  if (whole) report.end();
}

if (isMainThread) install();
