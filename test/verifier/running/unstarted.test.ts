import { expect, test } from "vitest";
import { whyUnstarted } from "../../../src/verifier/running/unstarted.ts";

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
