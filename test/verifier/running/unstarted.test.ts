import { expect, test } from "vitest";
import { rustStandIn } from "../../../src/platform/sandbox/toolchains.ts";
import { lackedToolchain, refusalIn, whyUnstarted } from "../../../src/verifier/running/unstarted.ts";
import { testRepository } from "../../support/repository.ts";
import { scenario } from "../scenario.ts";

test.each([
  [
    'Exception in thread "main" java.io.IOException: Unable to tunnel\n\tat java.base/x\n\tat org.gradle.wrapper.Download.get',
    "java.io.IOException: Unable to tunnel",
  ],
  [
    "[ERROR] Failed to execute goal x: Fatal error compiling: error: release version 99 not supported -> [Help 1]",
    "release version 99 not supported",
  ],
  [
    "* What went wrong:\nA problem occurred evaluating root project 'a'.\n> Plugin with id 'maven' not found.\n\n* Try:",
    "A problem occurred evaluating root project 'a'. > Plugin with id 'maven' not found",
  ],
  ["CMake Error at F.cmake:230 (message):\n  Could NOT find GTest\nCall Stack", "Could NOT find GTest"],
  ['meson.build:2:0: ERROR: Dependency "cmocka" not found', 'Dependency "cmocka" not found'],
  ["* What went wrong:\nExecution failed for task ':compileJava'.\n> Compilation failed", undefined],
  ['Exception in thread "main" java.lang.AssertionError\n\tat shop.Main.main', undefined],
  ["CMake Error at CMakeLists.txt:3 (add_executable):\n  Cannot find source file:", undefined],
])("the cause in %j", (output, cause) => expect(whyUnstarted(output)).toBe(cause));

test.each([
  ["error: toolchain '1.70.0-x86_64' is not installed", "`rustup toolchain install 1.70.0-x86_64`"],
  ["error: rustc 1.70.0 is not supported by the following packages:", "`rustup update`"],
  ["go: go.mod requires go >= 1.99.0 (running go 1.26.8; GOTOOLCHAIN=local)", "install Go 1.99.0"],
  ["pyenv: version `3.7.1' is not installed (set by /a/.python-version)", "`pyenv install 3.7.1`"],
  ["error: No interpreter found for Python 3.7 in managed installations", "`uv python install 3.7`"],
  ["No preset version installed for command node", "`asdf install`"],
])("the remedy for %j", (output, remedy) => expect(lackedToolchain(output)).toContain(remedy));

test("a refused host is the cause only if the command complains of it", () => {
  expect(refusalIn("error: cannot fetch https://a.test/x", ["a.test:443"])).toContain("reach");
  expect(
    refusalIn("1 failed\n[The sandbox kept this command from fail.test.]", ["fail.test"]),
  ).toBeUndefined();
});

test.each([
  ['[toolchain]\r\nchannel = "1.95"\r\n', "stable-x"],
  ["1.95.1\n", "stable-x"],
  ['[toolchain]\nchannel = "1.9"', undefined],
  ['[toolchain]\nchannel = "1.80.0"', undefined],
  ['[toolchain]\ncomponents = ["rust-src"]', undefined],
])("the Rust that stands in for %j", (pin, name) => {
  const manifest = "lib/rustlib/multirust-channel-manifest.toml";
  const { root } = testRepository({
    "rust-toolchain.toml": pin,
    [`toolchains/stable-x/${manifest}`]: '[pkg.rustc]\nversion = "1.95.1 (a)"',
    [`toolchains/1.80.0-x/${manifest}`]: '[pkg.rustc]\nversion = "1.80.0 (a)"',
  });
  expect(rustStandIn(`${root}/crate`, [root], root)).toBe(name);
});

const readOnly = "error: could not create /opt/tool: Read-only file system";
const noPython = "pyenv: version `3.7.1' is not installed";
test.each([
  [readOnly, readOnly, "inconclusive"],
  [noPython, noPython, "inconclusive"],
  ["1 failed", readOnly, "fail"],
  [readOnly, `${readOnly}\nerror[E0425]: cannot find value`, "fail"],
  ["error[E0425]: cannot find value", "error[E0425]: cannot find value", "fail"],
])("a check that stops with %j and then %j is %s", async (before, after, outcome) => {
  const files = { "said.txt": before, "test/a.test.js": "// a" };
  const project = await scenario(files, { check: { run: "cat said.txt && exit 1" } });

  const verdict = await project.verify({ "said.txt": after, "test/a.test.js": "// b" });

  expect(verdict).toMatchObject({ outcome, findings: [] });
  if (outcome === "inconclusive") expect(verdict.gaps.join()).not.toContain("nothing points");
});
