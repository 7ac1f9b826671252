// Listens in AVA's main process to what its workers tell it. Each test file has a thread or a process of its own.
const { ChildProcess } = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");
const { fileURLToPath } = require("node:url");
const threads = require("node:worker_threads");

/** Stands in for a file that is not selected. AVA would fail one that declared no test. */
const emptyFile = `
  const { parentPort } = require("node:worker_threads");
  const test = { title: "not selected", knownFailing: false, todo: false };
  parentPort.postMessage({ ava: { type: "declared-test", ...test } });
  parentPort.postMessage({ ava: { type: "selected-test", ...test, skip: true } });`;
const fileFaults = ["uncaught-exception", "unhandled-rejection", "internal-error", "missing-ava-import"];

const fileOf = (options) =>
  options?.file?.startsWith("file:") ? fileURLToPath(options.file) : options?.file;

function describe(error) {
  const details = (error?.formattedDetails ?? error?.values ?? []).map(
    ({ label, formatted }) => `${label}\n${formatted}`,
  );
  const text = [error?.message ?? error?.originalError?.message ?? error?.formattedError, ...details];
  return require("node:util").stripVTControlCharacters(text.filter(Boolean).join("\n"));
}

function listen() {
  const report = require("./events.cjs").startReport("ava", true);
  const { isSelected } = require("./scope.cjs");
  let running = 0;
  let stoppedEarly = false;

  function watch(worker, options) {
    const file = fileOf(options);
    const pending = new Set();
    let broke = false;
    const tell = (title, status, error) => {
      pending.delete(title);
      stoppedEarly ||= status === "failed" && Boolean(options.failFast);
      report.test({ path: [title], file, status, error });
    };
    const breaks = (path, error) => {
      broke = true;
      stoppedEarly ||= Boolean(options.failFast);
      report.test({ path, file, status: "failed", loadFailure: true, error });
    };
    let open = true;
    const close = () => {
      if (!open) return;
      open = false;
      running--;
      if (!stoppedEarly) for (const title of pending) tell(title, "failed", "The test never ended.");
    };
    running++;
    worker.on("message", ({ ava: { type, title, skip, todo, err } = {} } = {}) => {
      if (type === "selected-test") skip || todo ? tell(title, "skipped") : pending.add(title);
      else if (type === "test-passed") tell(title, "passed");
      else if (type === "test-failed") tell(title, "failed", describe(err));
      else if (type === "hook-failed") breaks([title], describe(err));
      else if (fileFaults.includes(type) && !broke) breaks([], describe(err) || type);
      else if (type === "worker-finished") close();
    });
    worker.on("error", (error) => broke || breaks([], error));
    worker.on("exit", close);
  }

  threads.Worker = class Worker extends threads.Worker {
    constructor(script, settings) {
      const options = settings?.workerData?.options;
      const file = fileOf(options);
      const runs = isSelected(file);
      super(...(runs ? [script, settings] : [emptyFile, { ...settings, eval: true, execArgv: [] }]));
      if (file && runs) watch(this, options);
    }
  };
  syncBuiltinESMExports();

  // A process learns its file only once it has started, so these always run.
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (...parameters) {
    const result = spawn.apply(this, parameters);
    const { send } = this;
    if (!send) return result;
    this.send = (message, ...rest) => {
      if (message?.ava?.type === "options") watch(this, message.ava.options);
      return send.call(this, message, ...rest);
    };
    return result;
  };

  process.on("exit", () => running === 0 && !stoppedEarly && report.end());
}

if (threads.isMainThread && !process.argv.includes("reset-cache")) listen();
