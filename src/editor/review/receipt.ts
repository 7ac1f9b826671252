import * as vscode from "vscode";
import { causesOf } from "../../protocol/causes.ts";
import { fullReceipt, plainText, receipt } from "../../protocol/receipt.ts";
import { editorWords } from "../remedies.ts";
import { withoutIcons } from "../text.ts";
import { reportUri, setReadOnly } from "../views/read-only.ts";
import type { Results, TreeResult } from "./results.ts";

export const receiptUri = reportUri("Receipt");

export const staleNotice = "Stale: your files have changed since this verdict. Verify again.";

/** Keeps the receipt of the working tree true, with what can be done about it above its first line. */
export function registerReceipt(results: Results): vscode.Disposable {
  let drawn: TreeResult | null = null;
  const draw = () => {
    if (results.workingTree === drawn) return;
    drawn = results.workingTree;
    setReadOnly(
      receiptUri,
      drawn ? receiptText(drawn) : "That verdict was for another folder. Verify again.",
    );
    const valid = drawn ? actionsOn(drawn).map(({ command }) => command) : [];
    for (const name of ["showVerifiedChanges", "showScreenshots", "acceptFindings"])
      void vscode.commands.executeCommand("setContext", `assay.can.${name}`, valid.includes(`assay.${name}`));
  };
  const top = new vscode.Range(0, 0, 0, 0);
  return vscode.Disposable.from(
    results.onDidChange(draw),
    vscode.languages.registerCodeLensProvider(
      { scheme: receiptUri.scheme, pattern: `**${receiptUri.path}` },
      {
        onDidChangeCodeLenses: results.onDidChange,
        provideCodeLenses: () =>
          (drawn ? actionsOn(drawn) : [verifyAgain]).map((action) => new vscode.CodeLens(top, action)),
      },
    ),
  );
}

function receiptText({ verdict, isStale }: TreeResult): string {
  const parts = [receipt, fullReceipt].map((form) => plainText(form(verdict, { host: editorWords })));
  const text = parts.join(`\n\n${"─".repeat(40)}\n\n`);
  return isStale
    ? plainText([{ text: `${staleNotice}\n\nOf the earlier files it said:\n` }, { text, depth: 2 }])
    : text;
}

const verifyAgain = { title: "Verify Again", command: "assay.verifyAgain" };

function actionsOn({ verdict, isStale }: TreeResult): vscode.Command[] {
  if (isStale) return [verifyAgain];
  const ids = causesOf(verdict).flatMap(({ id, severity }) => (severity === "review" ? id : []));
  const rendered = verdict.checks.filter(({ screenshots }) => screenshots?.length);
  return [
    { title: "Show Changes", command: "assay.showVerifiedChanges" },
    ...rendered.map(({ id }) => ({
      title: withoutIcons(rendered.length > 1 ? `Show Screenshots of ${id}` : "Show Screenshots"),
      command: "assay.showScreenshots",
      arguments: [id],
    })),
    ...(ids.length > 0
      ? [{ title: "Accept Findings", command: "assay.acceptFindings", arguments: [ids] }]
      : []),
    verifyAgain,
  ];
}
