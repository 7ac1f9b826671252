// Tries many mutants in one process of a runner, with the project's modules loaded anew for each run. It only ever
// says that a test catches a mutant, and any doubt leaves the mutant to a process of its own. See lines/sweeps.ts.
const { lstatSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } = require("node:fs");
const { register } = require("node:module");
const { join, relative, sep } = require("node:path");
const { setImmediate } = require("node:timers/promises");
const { pathToFileURL } = require("node:url");
const { checkout, sweep } = require("./scope.cjs");

/** As reports/report.ts names it. */
exports.idOf = (file, path) => [relative(checkout, file).replaceAll(sep, "/"), ...path].join(" › ");

/** A busy machine can cause one. */
exports.isTimeout = (message) => /\btimed?[ -]?out\b/i.test(message);

/** Call it before any test file loads. What it returns forgets all that the project's code has done since. */
exports.rememberStart = () => {
  const [variables, globals] = [{ ...process.env }, new Set(Object.keys(globalThis))];
  const turn = new Int32Array(new SharedArrayBuffer(4));
  const url = pathToFileURL(checkout + sep).href;
  register(pathToFileURL(join(__dirname, "fresh-loader.mjs")), { data: { url, turn } });
  return () => {
    Atomics.add(turn, 0, 1);
    for (const file of Object.keys(require.cache).filter(isOwnScript)) delete require.cache[file];
    for (const name of Object.keys(globalThis)) if (!globals.has(name)) delete globalThis[name];
    for (const name of Object.keys(process.env)) if (!(name in variables)) delete process.env[name];
    const temp = mkdtempSync(join(__dirname, "t"));
    Object.assign(process.env, variables, { TMPDIR: temp, TMP: temp, TEMP: temp });
  };
};

function isOwnScript(file) {
  return (
    file.startsWith(checkout + sep) && !/[\\/]node_modules[\\/]|\.node$/.test(file.slice(checkout.length))
  );
}

const mutated = new Set(sweep?.mutants.map(({ path }) => join(checkout, path)));

/** What one run could leave for the next, and no reloading takes back: files, timers, servers and processes. */
function leftovers() {
  const stamps = (folder) =>
    readdirSync(folder).flatMap((name) => {
      const path = join(folder, name);
      if (name === "node_modules" || name === ".git" || mutated.has(path)) return [];
      const found = lstatSync(path);
      return found.isDirectory() ? [path, ...stamps(path)] : `${path} ${found.size} ${found.ctimeMs}`;
    });
  const pending = process.getActiveResourcesInfo().filter((kind) => /Timeout|TCP|UDP|Process/.test(kind));
  return [...stamps(checkout), ...pending].join("\n");
}

/** The test that caught the nearest mutant of the same file. */
function likeliest(caught, { path, start }) {
  const distance = (other) => Math.abs(other.start - start);
  return caught.filter((other) => other.path === path).sort((a, b) => distance(a) - distance(b))[0]?.test;
}

/**
 * `run` runs one test by its id, or all up to the first failure. It gives `passed`, or the id of the test that
 * `failed` by its own assertion or error. The report gets each mutant's number as it starts, and again if it is caught.
 */
exports.trySweep = async (report, run) => {
  const caught = [...sweep.caught];
  let justPassed;

  async function failureWith({ path, base64 }, test) {
    const file = join(checkout, path);
    const unbroken = readFileSync(file);
    justPassed = undefined;
    writeFileSync(file, Buffer.from(base64, "base64"));
    const { failed } = await run(test);
    writeFileSync(file, unbroken);
    return failed;
  }

  async function passes(test) {
    justPassed = (await run(test)).passed ? test : undefined;
    return justPassed === test;
  }

  /** The test must pass unbroken right before and right after, so that its failure is no other mutant's doing. */
  const catches = async (test, mutant) =>
    (justPassed === test || (await passes(test))) &&
    (await failureWith(mutant, test)) === test &&
    passes(test);

  async function catcherOf(mutant) {
    const likely = likeliest(caught, mutant);
    if (likely && (await catches(likely, mutant))) return likely;
    const first = await failureWith(mutant);
    // A new test must also show that it can pass twice in a row.
    const isSound = first && (await passes(first)) && (await passes(first));
    return isSound && (await catches(first, mutant)) ? first : undefined;
  }

  // It throws for a second runner of the same script, which would break the same files meanwhile.
  writeFileSync(join(__dirname, "sweep.taken"), "", { flag: "wx" });
  const atStart = leftovers();
  for (const [index, mutant] of sweep.mutants.entries()) {
    report.test({ path: [String(index)], status: "skipped" });
    const test = await catcherOf(mutant);
    await setImmediate();
    if (leftovers() !== atStart) return;
    if (!test) continue;
    caught.push({ ...mutant, test });
    report.test({ path: [String(index)], status: "failed", error: test });
  }
};
