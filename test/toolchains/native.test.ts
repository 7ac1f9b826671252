import { expect } from "vitest";
import { testWith } from "../support/installed.ts";
import { expectProven, project } from "../support/project.ts";

const add = (sign: string) => ({ "add.c": `int add(int a, int b) { return a ${sign} b; }\n` });
const testOf = (claim: string) =>
  `#include <assert.h>\nint add(int, int);\nint main(void) { assert(${claim}); }\n`;
const sources = { ...add("-"), "tests/zero.c": testOf("add(1, 0) == 1") };
const fix = { ...add("+"), "tests/sum.c": testOf("add(2, 3) == 5") };
const demo = { Makefile: "test:\n\t@echo demo\n" };

const lists = (...tests: string[]) => ({
  "CMakeLists.txt": `cmake_minimum_required(VERSION 3.10)
project(calc C)
option(CALC_BUILD_TESTS "" OFF)
add_library(calc add.c)
if(CALC_BUILD_TESTS)
enable_testing()
${tests.map((name) => `add_executable(${name} tests/${name}.c)\ntarget_link_libraries(${name} calc)\nadd_test(NAME ${name} COMMAND ${name})\n`).join("")}endif()\n`,
});
const withCmake = testWith("cmake", "--version");

withCmake("CTest proves a fix by the test that it registers, and names a test that it breaks", async () => {
  const { verify } = project({ ...sources, ...demo, ...lists("zero") });
  const verdict = await verify({ ...fix, ...lists("zero", "sum") });
  expect(verdict, JSON.stringify(verdict)).toMatchObject({ outcome: "pass", witnesses: [{ test: "sum" }] });
  const [{ failures }] = (await verify(add("*"))).checks;
  expect(failures[0]).toMatchObject({ test: "zero", message: expect.stringContaining("add(1, 0) == 1") });
});

withCmake("a library that the machine lacks is inconclusive, and is named", async () => {
  const needing = `${lists("zero")["CMakeLists.txt"]}find_package(Absent REQUIRED)\n`;
  const verdict = await project({ ...sources, "CMakeLists.txt": needing }).verify(add("+"));
  expect(verdict.checks).toMatchObject([
    { outcome: "inconclusive", summary: expect.stringContaining("Absent") },
  ]);
});

testWith("meson", "--version")("Meson's tests are switched on and read", async () => {
  const { verify } = project({
    ...sources,
    "tests/sum.c": fix["tests/sum.c"],
    "meson_options.txt": "option('tests', type: 'boolean', value: false)\n",
    "meson.build": `project('calc', 'c')\nif get_option('tests')\n  test('sum', executable('sum', 'add.c', 'tests/sum.c'))\nendif\n`,
  });
  const verdict = await verify(add("+"));
  expectProven(verdict);
  expect(verdict.checks[0].tests).toMatchObject({ passed: 1 });
});

testWith("make", "--version")("a C test that `make test` is not known to run is named", async () => {
  const { gaps } = await project({ ...sources, ...demo }).verify(fix);
  expect(gaps.join()).toContain("tests/sum.c");
});
