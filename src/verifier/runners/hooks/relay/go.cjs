// Runs `go test` with -json, records the events, and prints what the command would have printed.
const { spawnSync } = require("node:child_process");
const { existsSync, readFileSync } = require("node:fs");
const { dirname, join, relative, resolve } = require("node:path");
const { env, parseObject, run, startRecord } = require("./relay.cjs");
const { mutantCache, takeFiles, untilFailure } = require("./scope.cjs");

const args = process.argv.slice(2);
const flags = [...(env.GOFLAGS ?? "").split(" "), ...args];
const has = (names) => flags.some((flag) => new RegExp(`^--?(test\\.)?(${names})(=(?!false)|$)`).test(flag));

// -C must stay the first flag, before or after the command's name.
const afterChdir = (at) => at + (args[at] === "-C" ? 2 : args[at]?.startsWith("-C=") ? 1 : 0);
const commandAt = afterChdir(0);
const flagsAt = afterChdir(commandAt + 1);

if (args[commandAt] === "test" && !has("c|n|h|help|list")) relay();
else run("go", args);

function relay() {
  const record = startRecord();
  const packages = new Set();
  const print = has("json")
    ? (_, line) => console.log(line)
    : has("v|bench|fuzz")
      ? printAll
      : failurePrinter();
  // -count turns the result cache off. One failure must not hide the other results.
  const added = ["-json", "-count=1", `-failfast=${untilFailure}`];
  // Vet would refuse many a mutant that compiles.
  if (mutantCache && !has("vet")) added.push("-vet=off");
  if (!has("exec") && env.GOARCH !== "wasm") added.push(`-exec=sh "${join(__dirname, "exec.sh")}"`);
  const own = args.slice(flagsAt).filter((arg) => !/^--?(test\.)?failfast(=|$)/.test(arg));

  run("go", [...args.slice(0, flagsAt), ...added, ...narrowed(own)], {
    stdout(line) {
      // Before Go 1.24 a failed build is a line of plain text.
      const event = parseObject(line) ?? {
        Action: "output",
        Package: /^FAIL\s+(\S+)/.exec(line)?.[1],
        Output: `${line}\n`,
      };
      if (event.Package) packages.add(event.Package);
      if (!event.Output?.startsWith("=== ")) record(event);
      print(event, line);
    },
    onClose() {
      for (const [Package, Dir] of folders(packages)) record({ Action: "folder", Package, Dir });
      record({ Action: "end" });
    },
  });
}

/** The arguments for the selected files alone: their tests by name, and their packages in place of `./...`. */
function narrowed(own) {
  const files = takeFiles()?.filter((file) => file.endsWith("_test.go") && existsSync(file));
  if (!files) return own;
  const declared = /(?<=^func )(Test|Fuzz|Example)[^\s(]*/gm;
  const names = files.flatMap((file) => readFileSync(file, "utf8").match(declared) ?? []);
  const packagesOf = (arg, at) => {
    const isPattern = /^\.(\/.*)?\/\.\.\.$/.test(arg) && !/^--?coverpkg$/.test(own[at - 1]) && flagsAt === 1;
    const top = resolve(arg.slice(0, -"...".length));
    const chosen = isPattern ? [...new Set(files.map(dirname))].filter((folder) => isIn(top, folder)) : [];
    return chosen.length > 0 ? chosen.map((folder) => `./${relative(".", folder)}`) : arg;
  };
  return [...(has("run") ? [] : [`-run=^(${names.join("|")})$`]), ...own.flatMap(packagesOf)];
}

/** A pattern stops at the border of another module. */
function isIn(top, folder) {
  if (folder === top) return true;
  return folder.startsWith(top) && !existsSync(join(folder, "go.mod")) && isIn(top, dirname(folder));
}

function folders(packages) {
  const chdir = args.slice(0, flagsAt).filter((_, at) => at !== commandAt);
  const list = ["list", ...chdir, "-e", "-find", "-f", "{{.ImportPath}}\t{{.Dir}}", ...packages];
  const { stdout } = spawnSync("go", list, { env, encoding: "utf8" });
  return stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("\t"));
}

function printAll({ Output = "" }) {
  process.stdout.write(Output);
}

/** As without -v: a test's output appears only if it does not pass. */
function failurePrinter() {
  const held = new Map();
  return ({ Action, Package, Test, Output = "" }) => {
    if (!held.has(Package)) held.set(Package, new Map());
    const tests = held.get(Package);
    if (Output.startsWith("=== ") || Output === "PASS\n") return;
    if (Test && (Action === "pass" || Action === "skip")) tests.delete(Test);
    else if (Test) tests.set(Test, (tests.get(Test) ?? "") + Output);
    else if (Output) {
      process.stdout.write([...tests.values(), Output].join(""));
      tests.clear();
    }
  };
}
