import * as vscode from "vscode";
import { fullReceipt, plainText, receipt } from "../../protocol/receipt.ts";
import { editorWords } from "../remedies.ts";
import { reportUri, setReadOnly } from "../views/read-only.ts";
import type { Results, TreeResult } from "./results.ts";

export const receiptUri = reportUri("Receipt");

export const staleNotice = "Stale: your files have changed since this verdict. Verify again.";

/** Keeps the receipt of the working tree true, and the buttons above it. */
export function registerReceipt(results: Results): vscode.Disposable {
  let drawn: TreeResult | null = null;
  return results.onDidChange(() => {
    if (results.workingTree === drawn) return;
    drawn = results.workingTree;
    setReadOnly(
      receiptUri,
      drawn ? receiptText(drawn) : "That verdict was for another folder. Verify again.",
    );
    for (const [name, isValid] of Object.entries(validCommands(drawn)))
      void vscode.commands.executeCommand("setContext", `assay.can.${name}`, isValid);
  });
}

function receiptText({ verdict, isStale }: TreeResult): string {
  const parts = [receipt, fullReceipt].map((form) => plainText(form(verdict, { host: editorWords })));
  const text = parts.join(`\n\n${"─".repeat(40)}\n\n`);
  return isStale
    ? plainText([{ text: `${staleNotice}\n\nOf the earlier files it said:\n` }, { text, depth: 2 }])
    : text;
}

function validCommands(result: TreeResult | null) {
  const verdict = result?.isStale ? undefined : result?.verdict;
  return {
    showVerifiedChanges: result !== null,
    showScreenshots: verdict?.checks.some(({ screenshots }) => screenshots?.length) ?? false,
    acceptFindings: verdict?.findings.some(({ severity }) => severity === "review") ?? false,
  };
}
