// Runs `bun test` with a JUnit report, and keeps what it prints about files that fail outside any test.
const { execFileSync } = require("node:child_process");
const { existsSync, readFileSync } = require("node:fs");
const { join, relative, sep } = require("node:path");
const { stripVTControlCharacters } = require("node:util");
const { env, run, startRecord } = require("./relay.cjs");
const { takeFiles } = require("./scope.cjs");

const args = process.argv.slice(2);
const options = args.slice(args.indexOf("test") + 1);
const testFile = /[._](test|spec)\.[cm]?[jt]sx?$/;

function writesJunit() {
  const version = execFileSync("bun", ["--version"], { env, encoding: "utf8" });
  return version.localeCompare("1.2", "en", { numeric: true }) >= 0;
}

const narrowsSuite = () =>
  existsSync("bunfig.toml") && /^\s*(root|pathIgnorePatterns)\s*=/m.test(readFileSync("bunfig.toml", "utf8"));

/** Bun adds filters up, so a command that has its own runs as it is. */
function selection() {
  if (options.some((option) => !option.startsWith("-")) || narrowsSuite()) return [];
  const files = (takeFiles() ?? []).filter((file) => testFile.test(file) && existsSync(file));
  const paths = files.map((file) => relative(".", file)).filter((path) => !path.startsWith(`..${sep}`));
  return paths.map((path) => `./${path}`);
}

if (options.some((option) => option.startsWith("--reporter")) || !writesJunit()) {
  run("bun", args);
} else {
  const record = startRecord();
  const report = ["--reporter=junit", `--reporter-outfile=${join(env.ASSAY_RECORD, "junit.xml")}`];
  record({ cwd: process.cwd() });
  run("bun", [...args, ...report, ...selection()], {
    stderr(line) {
      process.stderr.write(`${line}\n`);
      record({ line: stripVTControlCharacters(line) });
    },
  });
}
