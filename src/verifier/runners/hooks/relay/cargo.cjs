// Runs `cargo test` with its test binaries and rustdoc wrapped, and records what the compiler said.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { env, parseObject, run, startRecord } = require("./relay.cjs");
const { takeFiles, untilFailure } = require("./scope.cjs");

const args = process.argv.slice(2);
const takesValue = ["--color", "--config", "-C", "-Z"];
const commandAt = args.findIndex((arg, at) => !/^[+-]/.test(arg) && !takesValue.includes(args[at - 1]));
const leftAlone = /^(--no-run|--list|--help|-h|--message-format|--logfile)(=|$)/;

if (["test", "t"].includes(args[commandAt]) && !args.some((arg) => leftAlone.test(arg))) relay();
else run("cargo", args);

function relay() {
  const record = startRecord();
  const files = takeFiles();
  if (files) writeFileSync(join(env.ASSAY_RECORD, "selected"), `${files.join("\n")}\n`);
  const added = [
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
    onClose: () => record({ reason: "end" }),
  });
}
