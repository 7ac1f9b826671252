// What the relays share: each runs the real program, and leaves a record folder for its reader.
const { spawn } = require("node:child_process");
const { mkdirSync, openSync, writeFileSync, writeSync } = require("node:fs");
const { delimiter, dirname, join } = require("node:path");
const { createInterface } = require("node:readline");
const { hasProbes } = require("./scope.cjs");

// Without ASSAY_EVENTS, what a test itself runs reports nothing.
const { ASSAY_EVENTS, ELECTRON_RUN_AS_NODE, NODE_OPTIONS, ASSAY_PROJECT_NODE_OPTIONS, ...env } = process.env;
if (ASSAY_PROJECT_NODE_OPTIONS) env.NODE_OPTIONS = ASSAY_PROJECT_NODE_OPTIONS;

/** Returns a function that adds a line to the record's `stream` file. */
function startRecord() {
  env.ASSAY_RECORD = join(__dirname, "records", `${Date.now()}-${process.pid}`);
  // A shim would put the variable back for a test that hands on nothing but its PATH.
  env.PATH = env.PATH.split(delimiter)
    .filter((entry) => !entry.startsWith(dirname(__dirname)))
    .join(delimiter);
  mkdirSync(env.ASSAY_RECORD, { recursive: true });
  if (hasProbes) writeFileSync(join(env.ASSAY_RECORD, "probed"), "");
  const stream = openSync(join(env.ASSAY_RECORD, "stream"), "wx");
  return (value) => writeSync(stream, `${JSON.stringify(value)}\n`);
}

/** Ends with the program's exit code. Output that has no listener goes straight through. */
function run(program, args, { stdout, stderr, onClose } = {}) {
  const stdio = ["inherit", stdout ? "pipe" : "inherit", stderr ? "pipe" : "inherit"];
  const child = spawn(program, args, { env, stdio });
  if (stdout) createInterface({ input: child.stdout }).on("line", stdout);
  if (stderr) createInterface({ input: child.stderr }).on("line", stderr);
  child.on("close", (code) => {
    process.exitCode = code ?? 1;
    onClose?.();
  });
}

function parseObject(line) {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

module.exports = { env, parseObject, run, startRecord };
