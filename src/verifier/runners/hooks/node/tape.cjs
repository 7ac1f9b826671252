// Reports one result for each `test()` of tape, since the names of its assertions repeat.
const { fileURLToPath } = require("node:url");
const { startReport } = require("./events.cjs");
const modules = require("./modules.cjs");
const { isSelected, untilFailure } = require("./scope.cjs");

/** Every test that has not been reported yet, and where each was declared. */
const open = new Map();
const seen = { start: false, idle: false, crash: null };
let Test;
let harness;
let report;
let canary;

const isProjectFile = (file) =>
  Boolean(file) && !/^node:|[\\/]node_modules[\\/]/.test(file) && !file.startsWith(__dirname);

/** tape does not know a test's file, so it is read off the stack. */
function caller() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_error, frames) => frames, stackTraceLimit: 30 });
  const frame = new Error().stack.find((each) => isProjectFile(each.getFileName()));
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const file = frame?.getFileName();
  return { file: file?.startsWith("file:") ? fileURLToPath(file) : file, line: frame?.getLineNumber() };
}

/** tape's assertions do not throw. They are tried on a test that no harness knows, so nothing is printed. */
function testSubject(calls) {
  return {
    name: "tape",
    holder: Test.prototype,
    shared: [Test.prototype._assert, Test.prototype.emit],
    calls: { ...calls, notOk: [true], equals: [1, 2], same: [[1], [2]], error: calls.ifError },
    call(method, values) {
      const test = new Test("canary", () => {});
      let failure;
      test.on("result", (result) => {
        if (!result.ok && !result.skip && !result.todo) failure = new Error(result.name);
      });
      test[method](...values);
      if (failure) throw failure;
    },
  };
}

function begin() {
  if (report) return;
  report = startReport("tape");
  const { createCanary, assertCalls } = require("./canary.cjs");
  // Projects add a `rejects` of their own to tape, which reports later and in its own way.
  const { rejects: _, ...calls } = assertCalls;
  canary = createCanary(report.disarmed, () => [testSubject(calls)]);
}

function watch(test, place) {
  const state = { place, started: false, held: 0, excused: 0, failure: undefined, todo: Boolean(test._todo) };
  open.set(test, state);
  test.on("prerun", () => {
    seen.start = true;
    state.started = true;
    canary.check();
  });
  test.on("test", (child) =>
    watch(child, { ...place, line: caller().line, path: [...place.path, child.name] }),
  );
  test.on("result", (result) => {
    if (typeof result === "string") return;
    if (result.skip || result.todo) {
      state.excused++;
      state.todo ||= !result.ok;
    } else if (result.ok) state.held++;
    else if (open.has(test)) state.failure ??= describe(result);
    else if (!state.failure) {
      state.failure = describe(result);
      report.test({
        ...place,
        path: [...place.path, "after its end"],
        status: "failed",
        error: state.failure,
      });
    }
  });
  test.once("end", () => {
    const skipped = test._skip || state.todo || (state.excused > 0 && state.held === 0);
    tell(test, state.failure ? "failed" : skipped ? "skipped" : "passed", state.failure);
    canary.check();
    if (state.failure && untilFailure) process.exit(1);
  });
}

function describe({ name, expected, actual }) {
  if (expected === undefined && actual === undefined) return String(name);
  const { inspect } = require("node:util");
  return `${name}: expected ${inspect(expected)}, got ${inspect(actual)}`;
}

function tell(test, status, error) {
  if (open.has(test)) report.test({ ...open.get(test).place, status, error });
  open.delete(test);
}

function finish(code) {
  const cutShort = !seen.idle || seen.crash;
  if (!report && !(cutShort && process.env.ASSAY_EVENTS)) return;
  begin();
  canary.checkAll();
  const error = seen.crash?.error ?? `The process exited with code ${code} before the test had ended.`;
  const unfinished = [...open].filter(([, state]) => state.started);
  for (const [test, state] of unfinished) {
    state.failure ??= error;
    tell(test, "failed", state.failure);
  }
  if (harness?._only && !cutShort) for (const test of open.keys()) tell(test, "skipped");
  const outsideTests = unfinished.length === 0 && (seen.crash || (cutShort && !seen.start));
  if (outsideTests) {
    const file = [...modules.loading, process.argv[1]].find(isProjectFile);
    report.test({ path: [], file, status: "failed", loadFailure: true, error });
  }
  if (open.size === 0 && !(cutShort && (unfinished.length > 0 || !seen.start))) report.end();
}

modules.whenLoaded(/\/tape\/lib\/results\.js$/, (Results, module) => {
  if (Test) return;
  Test = module.require("./test");
  const { push } = Results.prototype;
  Results.prototype.push = function (test) {
    // Any later harness is one that a test made for itself.
    harness ??= this;
    if (this === harness) {
      begin();
      const place = { ...caller(), path: [test.name] };
      if (isSelected(place.file)) watch(test, place);
      else test._skip = true;
    }
    return push.call(this, test);
  };
  process.on("beforeExit", () => {
    seen.idle = true;
  });
  process.on("uncaughtExceptionMonitor", (error) => {
    if (process.listenerCount("uncaughtException") === 0) seen.crash = { error };
  });
  // tape's own listener exits at once, so none after it is called.
  process.prependOnceListener("exit", finish);
});
