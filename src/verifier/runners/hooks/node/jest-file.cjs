// Runs one file with the project's own `testRunner`, outside Jest's sandbox, and adds what Jest leaves untold.
const { createCanary, expectSubject } = require("./canary.cjs");
const { enterFile, untilFailure } = require("./scope.cjs");

const matchersKey = Symbol.for("$$jest-matchers-object");
const pathOf = (node) => (node.parent ? [...pathOf(node.parent), node.name] : []);

module.exports = async (globalConfig, config, environment, ...rest) => {
  const assay = { disarmed: [], expectedToFail: [], calledOff: [] };
  let hasFailed = false;
  const sandbox = environment.global;
  const [, file] = rest;
  for (const { env } of [process, sandbox.process]) enterFile(file, env);
  const canary = createCanary(
    (what) => assay.disarmed.push(what),
    () => [expectSubject(sandbox.expect, sandbox[matchersKey]?.matchers)],
  );
  const { handleTestEvent } = environment;
  environment.handleTestEvent = function (event, state) {
    if (event.name === "error") assay.hadUncaught = true;
    if (event.name === "run_start" || event.name === "test_done") canary.check();
    if (event.name === "test_done" && event.test.failing)
      assay.expectedToFail.push(pathOf(event.test).join("\n"));
    // Jest's `bail` waits for the file's end. A failure that will be retried is none yet.
    if (event.name === "test_done" && untilFailure && !sandbox[Symbol.for("RETRY_TIMES")])
      hasFailed ||= event.test.errors.length > 0;
    if (event.name === "test_start" && hasFailed) {
      event.test.mode = "skip";
      assay.calledOff.push(pathOf(event.test).join("\n"));
    }
    return handleTestEvent?.call(this, event, state);
  };
  const runner = require(config.assayTestRunner);
  const result = await (runner.default ?? runner)(globalConfig, config, environment, ...rest);
  canary.checkAll();
  return Object.assign(result, { assay });
};
