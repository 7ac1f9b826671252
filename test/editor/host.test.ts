import { resolve } from "node:path";
import { inject, test } from "vitest";
import { browserPage, editorUrl } from "./support/driver.ts";
import { expectHostSuiteToPass } from "./support/host-suite.ts";

test("the extension-host suite passes on the installed extension", () =>
  expectHostSuiteToPass(async (folder, suite) => {
    const remote = (path: string) => `vscode-remote://${new URL(inject("editorUrl")).host}${path}`;
    const payload = [
      // Test mode needs an extension under development. Assay itself stays the installed one.
      ["extensionDevelopmentPath", remote(resolve("test/editor/model-extension"))],
      ["extensionTestsPath", remote(suite)],
    ];
    const page = await browserPage();
    await new Promise((exited, failed) => {
      page
        .exposeFunction("codeAutomationExit", exited)
        .then(() => page.goto(editorUrl({ folder, payload: JSON.stringify(payload) })))
        .catch(failed);
    });
  }));
