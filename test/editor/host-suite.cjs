// Runs inside the extension host, on a repository that holds a complete run which is not yet applied.
const assert = require("node:assert/strict");
const { readFile, writeFile } = require("node:fs/promises");
const { join } = require("node:path");
const vscode = require("vscode");

const inRepository = (...path) => join(vscode.workspace.workspaceFolders[0].uri.fsPath, ...path);
const sumOnDisk = () => readFile(inRepository("sum.js"), "utf8");

const cases = {
  async "every command in the manifest is registered"() {
    const extension = vscode.extensions.getExtension("assay.assay");
    await extension.activate();
    const registered = await vscode.commands.getCommands();
    for (const { command } of extension.packageJSON.contributes.commands) {
      assert.ok(registered.includes(command), command);
    }
  },

  async "Apply Changes waits for unsaved edits, then brings the change over"() {
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(inRepository("sum.js")));
    await editor.edit((edits) => edits.insert(new vscode.Position(0, 0), "// unsaved\n"));
    await vscode.commands.executeCommand("assay.applyChanges");
    assert.match(await sumOnDisk(), /a - b/);

    await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    await vscode.commands.executeCommand("assay.applyChanges");
    assert.match(await sumOnDisk(), /a \+ b/);
  },
};

exports.run = async () => {
  const failures = [];
  for (const [name, run] of Object.entries(cases)) {
    await run().catch((error) => failures.push(`${name}: ${error.stack}`));
  }
  // A host that was killed also exits with 0, so only this file shows that the suite ran.
  await writeFile(inRepository(".git", "host-suite.json"), JSON.stringify({ failures }));
  assert.deepEqual(failures, []);
};
