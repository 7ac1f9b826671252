// Adds a reporter and the canary to Jest's resolved configuration, where no flag or file can displace them.
const { join } = require("node:path");
const { disarmChildren } = require("./events.cjs");
const { whenLoaded } = require("./modules.cjs");
const { mutantCache, sweep, takeFiles, untilFailure } = require("./scope.cjs");

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function withHooks(project) {
  const files = takeFiles();
  const unselected = files ? [`^(?!(?:${files.map(literal).join("|")})$)`] : [];
  return Object.freeze({
    ...project,
    ...(mutantCache && { cacheDirectory: join(mutantCache, "jest") }),
    assayTestRunner: project.testRunner,
    testRunner: join(__dirname, "jest-file.cjs"),
    transformIgnorePatterns: [...project.transformIgnorePatterns, literal(__dirname)],
    testPathIgnorePatterns: [...project.testPathIgnorePatterns, ...unselected],
  });
}

function extend(resolved) {
  const { globalConfig, configs } = resolved;
  disarmChildren();
  const reporters = [
    ...(globalConfig.reporters ?? [["default", {}]]),
    [join(__dirname, "jest-reporter.cjs"), {}],
  ];
  return {
    ...resolved,
    globalConfig: Object.freeze({
      ...globalConfig,
      // A reporter's timers would pass for a mutant's.
      reporters: sweep ? [] : reporters,
      ...(untilFailure && { bail: 1 }),
      ...(mutantCache && { collectCoverage: false }),
      ...(takeFiles() && { passWithNoTests: true }),
    }),
    configs: configs.map(withHooks),
  };
}

whenLoaded(/\/jest-config\/build\/index\.js$/, (config) => {
  const { readConfigs } = config;
  config.readConfigs = (argv, ...rest) => {
    const resolved = readConfigs(argv, ...rest);
    if (argv.showConfig || !process.env.ASSAY_EVENTS) return resolved;
    return resolved.then ? resolved.then(extend) : extend(resolved);
  };
});

whenLoaded(/\/jest-runner\/build\/index\.js$/, ({ default: Runner }) => {
  if (!sweep) return;
  const { exit } = process;
  const { runTests } = Runner.prototype;
  Runner.prototype.runTests = function (tests, watcher) {
    const swept = require("./jest-sweep.cjs").sweepWith(this, runTests, tests, watcher);
    return swept.finally(() => exit(1));
  };
});
