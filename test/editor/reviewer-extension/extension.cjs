const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const vscode = require("vscode");

/** Takes lists of calls from the test at the address in `.reviewer`, and makes each list's calls in one tick. */
async function serve(address, methods) {
  let outcomes = null;
  for (;;) {
    const response = await fetch(address, { method: "POST", body: JSON.stringify(outcomes) });
    const calls = await response.json();
    outcomes = await Promise.all(
      calls.map(async ([name, ...values]) => {
        try {
          return { value: await methods[name](...values) };
        } catch ({ code, message }) {
          return { refused: code ?? message };
        }
      }),
    );
  }
}

exports.activate = async (context) => {
  const assay = await vscode.extensions.getExtension("assay.assay").activate();
  const reviews = [];
  const events = [];
  context.subscriptions.push(
    assay.onPlanReview((review) => reviews.push(review)),
    assay.onRunEvent((event) => events.push(event)),
  );
  const methods = {
    ...assay,
    heardReviews: async () => reviews,
    heardEvents: async () => events,
    async invokeTool(input) {
      const { content } = await vscode.lm.invokeTool("assay_verify", { input });
      return content.map(({ value }) => value).join("");
    },
  };
  const address = readFileSync(join(vscode.workspace.workspaceFolders[0].uri.fsPath, ".reviewer"), "utf8");
  // It rejects, into the editor's log, when the test closes its server.
  void serve(address, methods);
};
