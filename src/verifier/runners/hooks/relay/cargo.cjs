// Runs `cargo test` with its test binaries and rustdoc wrapped, and records what the compiler said.
const { spawnSync } = require("node:child_process");
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { dirname, join, sep } = require("node:path");
const { env, parseObject, run, startRecord } = require("./relay.cjs");
const { mutantCache, takeFiles, untilFailure } = require("./scope.cjs");

const args = process.argv.slice(2);
const takesValue = ["--color", "--config", "-C", "-Z"];
const commandAt = args.findIndex((arg, at) => !/^[+-]/.test(arg) && !takesValue.includes(args[at - 1]));
const leftAlone = /^(--no-run|--list|--help|-h|--message-format|--logfile)(=|$)/;
const picksTargets = /^(--(lib|bins?|tests?|examples?|bench(es)?|all-targets|doc|manifest-path)|-C)(=|$)/;

if (["test", "t"].includes(args[commandAt]) && !args.some((arg) => leftAlone.test(arg))) {
  if (mutantCache) compileLightly();
  relay(mutantCache && !args.some((arg) => picksTargets.test(arg)) ? steps() : [[]]);
} else run("cargo", args);

/** For the project's own crates alone, so that the downloaded ones stay compiled. A denied warning stops no mutant. */
function compileLightly() {
  // Cargo asks the compiler about itself again whenever this file is new.
  const wrapper = join(mutantCache, "rustc.sh");
  const script = '#!/bin/sh\nexec "$@" --cap-lints=warn -Cdebuginfo=0 -Cstrip=debuginfo\n';
  if (!existsSync(wrapper)) writeFileSync(wrapper, script, { mode: 0o755 });
  if (!/cap-lints/.test(env.RUSTFLAGS ?? "")) env.RUSTC_WORKSPACE_WRAPPER ??= wrapper;
  env.CARGO_INCREMENTAL ??= "1";
}

/**
 * Cargo builds every test before it runs one. These are the flags of commands that each build one part, so that a
 * failure, or a choice of files, spares the rest. No flags stand for all that is left.
 */
function steps() {
  const files = takeFiles();
  if (!files && !untilFailure) return [[]];
  const packages = readPackages();
  const targets = packages.flatMap((each) => each.targets);
  const libraries = targets.filter(({ kind }) => kind.some((each) => /lib$|^proc-macro$/.test(each)));
  if (libraries.some(({ test }) => !test)) return [[]];
  if (!files) return libraries.length > 0 && libraries.length === packages.length ? [["--lib"], []] : [[]];

  const holds = (target, file) => file.startsWith(dirname(target.src_path) + sep);
  const suites = targets.filter(({ kind, src_path }) => kind[0] === "test" && files.includes(src_path));
  if (suites.some((suite) => suite["required-features"])) return [[]];
  const rest = files.filter((file) => !suites.some(({ src_path }) => src_path === file));
  const owners = targets.filter((target) => target.test && rest.some((file) => holds(target, file)));
  const own = owners.filter((target) => libraries.includes(target));
  const isAllKnown =
    owners.length === own.length && rest.every((file) => own.some((each) => holds(each, file)));
  const parts = [
    own.length > 0 && ["--lib"],
    suites.length > 0 && suites.flatMap(({ name }) => ["--test", name]),
    isAllKnown ? own.some(({ doctest }) => doctest) && ["--doc"] : [],
  ].filter(Boolean);
  return parts.length > 0 ? parts : [[]];
}

/** No mutant changes a manifest, so Cargo is asked once for each folder. */
function readPackages() {
  const file = join(mutantCache, "cargo-metadata.json");
  const known = existsSync(file) ? parseObject(readFileSync(file, "utf8")) : undefined;
  if (known?.cwd === process.cwd()) return known.packages;
  const query = [...args.slice(0, commandAt), "metadata", "--no-deps", "--format-version=1"];
  const { packages } = parseObject(spawnSync("cargo", query, { env, encoding: "utf8" }).stdout ?? "") ?? {};
  if (packages) writeFileSync(file, JSON.stringify({ cwd: process.cwd(), packages }));
  return packages ?? [];
}

function relay([targets, ...later], hasFailed = false) {
  const record = startRecord();
  const files = takeFiles();
  if (files) writeFileSync(join(env.ASSAY_RECORD, "selected"), `${files.join("\n")}\n`);
  const added = [
    ...targets,
    ...(untilFailure ? [] : ["--no-fail-fast"]),
    "--message-format=json",
    `--config=target.'cfg(all())'.runner=${JSON.stringify(["sh", join(__dirname, "runner.sh")])}`,
    `--config=build.rustdoc=${JSON.stringify(join(__dirname, "rustdoc.sh"))}`,
  ];
  const own = args.slice(commandAt + 1).filter((arg) => arg !== "--no-fail-fast");
  let building = true;

  run("cargo", [...args.slice(0, commandAt + 1), ...added, ...own], {
    stdout(line) {
      // Once the build has finished, the output is the tests' own.
      const message = building && parseObject(line);
      if (!message) return console.log(line);
      building = message.reason !== "build-finished";
      if (message.message?.rendered) process.stderr.write(message.message.rendered);
      if (message.executable || message.message?.level === "error" || !building) record(message);
    },
    stderr(line) {
      if (!line.includes("`--logfile` is deprecated")) console.error(line);
    },
    onClose() {
      record({ reason: "end" });
      if (hasFailed) process.exitCode ||= 101;
      const fails = process.exitCode !== 0;
      if (later.length > 0 && !(fails && untilFailure)) relay(later, fails);
    },
  });
}
