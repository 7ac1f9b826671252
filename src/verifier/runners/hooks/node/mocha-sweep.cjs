// Runs Mocha's tests again and again in one process, for sweep.cjs.
const { readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { pathToFileURL } = require("node:url");
const { isModuleNamespaceObject } = require("node:util").types;
const { isSelected } = require("./scope.cjs");
const { idOf, isTimeout, rememberStart, trySweep } = require("./sweep.cjs");

const idOfTest = (test) => idOf(test.file, test.titlePath());

/** What a `--require` does to the project's modules would be lost when they load anew. */
function preparesProject(name) {
  try {
    const file = require.resolve(resolve(name));
    return !file.includes("node_modules") && /["'](\.\.?|#[\w/]*|[@~])["'/]/.test(readFileSync(file, "utf8"));
  } catch {
    // It names a package.
    return false;
  }
}

/** Loads every file, and gives those that each run needs: the chosen ones, and any that may prepare something for all. */
async function filesToReload(mocha, load) {
  const { suite } = mocha;
  const hooks = () => [suite._beforeAll, suite._beforeEach, suite._afterEach, suite._afterAll].flat().length;
  const files = [];
  let before;
  suite.on("pre-require", () => {
    before = { hooks: hooks(), tests: suite.total() };
  });
  suite.on("post-require", (_context, file) => {
    if (!isSelected(file) && hooks() === before.hooks && suite.total() > before.tests) return;
    const loaded = require.cache[file];
    files.push({ file, isCommon: loaded !== undefined && !isModuleNamespaceObject(loaded.exports) });
  });
  await load();
  return files;
}

function keepOnly(suite, isWanted) {
  suite.tests = suite.tests.filter(isWanted);
  for (const child of suite.suites) keepOnly(child, isWanted);
}

async function runAnew(Mocha, options, files, only) {
  const mocha = new Mocha({ ...options, bail: true, reporter: class {} });
  try {
    for (const { file, isCommon } of files) {
      mocha.suite.emit("pre-require", globalThis, file, mocha);
      mocha.suite.emit("require", isCommon ? require(file) : await import(pathToFileURL(file)), file, mocha);
      mocha.suite.emit("post-require", globalThis, file, mocha);
    }
  } catch {
    return {};
  }
  keepOnly(mocha.suite, (test) => (only ? idOfTest(test) === only : isSelected(test.file)));
  const result = {};
  const failures = await new Promise((done) =>
    mocha
      .run(done)
      .on("pass", (test) => {
        result.passed ||= idOfTest(test) === only;
      })
      .once("fail", (test, error) => {
        // An uncaught error may be of any earlier run.
        const isOwn = test.type === "test" && !error?.uncaught && !isTimeout(error?.message);
        if (isOwn) result.failed = idOfTest(test);
      }),
  );
  mocha.dispose();
  return { ...result, passed: result.passed && failures === 0 };
}

/** In place of `mocha`'s own run. `load` loads its files. */
exports.sweepWith = async (Mocha, mocha, load, report) => {
  const { options } = mocha;
  if (options.delay || options.isWorker || [options.require ?? []].flat().some(preparesProject)) return;
  const reset = rememberStart();
  const files = await filesToReload(mocha, load);
  await trySweep(report, (only) => {
    reset();
    return runAnew(Mocha, options, files, only);
  });
};
