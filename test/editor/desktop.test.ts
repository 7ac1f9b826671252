import { resolve } from "node:path";
import { runTests } from "@vscode/test-electron";
import { test } from "vitest";
import { expectHostSuiteToPass } from "./support/host-suite.ts";

test("the extension-host suite passes in desktop VS Code", () =>
  expectHostSuiteToPass((folder, suite) =>
    runTests({
      extensionDevelopmentPath: resolve("."),
      extensionTestsPath: suite,
      launchArgs: [folder, "--disable-extensions"],
    }),
  ));
