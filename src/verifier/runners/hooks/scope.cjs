// The part of the suite that a trial asks for. A file beside the hooks holds it, so no test finds it in its environment.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join, resolve } = require("node:path");

const asked = join(__dirname, "..", "scope.json");
const {
  files,
  untilFailure = false,
  mutantCache,
  hasProbes = false,
  checkout,
  sweep,
} = existsSync(asked) ? JSON.parse(readFileSync(asked, "utf8")) : {};

exports.untilFailure = untilFailure;
/** Set for a mutant: a folder that lasts until the next. */
exports.mutantCache = mutantCache;
exports.hasProbes = hasProbes;
exports.checkout = checkout;
/** Mutants to try in one process, in place of an ordinary run. */
exports.sweep = sweep;

/** Tells the probes of this process, and of those that it starts, whose tests are running. None means anyone's. */
exports.enterFile = (file, env = process.env) => {
  if (hasProbes) env.ASSAY_TEST_FILE = file ?? "";
};

/** The absolute paths of the test files to run, or undefined for all. A hook that takes them must go by them. */
exports.takeFiles = () => {
  if (files) writeFileSync(join(__dirname, "..", "scope.taken"), "");
  return files;
};

/** A test whose file is unknown runs. */
exports.isSelected = (file) => !file || (exports.takeFiles()?.includes(resolve(file)) ?? true);
