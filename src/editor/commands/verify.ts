import * as vscode from "vscode";
import { causesOf } from "../../protocol/causes.ts";
import type { Project, VerifyRequest } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { gapFields, gapsOf, noteGap } from "../../protocol/gaps.ts";
import { fullReceipt, plainText, receipt } from "../../protocol/receipt.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import { unsavedGaps } from "../documents.ts";
import { askText, cancellable, confirm, reportingErrors } from "../notifications.ts";
import { editorWords } from "../remedies.ts";
import { withoutIcons } from "../text.ts";
import { showReport } from "../views/read-only.ts";
import type { TestingView } from "../views/testing.ts";
import type { Workspace } from "../workspace.ts";
import { settleFolder } from "./lanes.ts";

const title = "Verify Working Tree";

export async function verify(workspace: Workspace, testing: TestingView): Promise<void> {
  if (!(await settleFolder(workspace))) return;
  const { project } = await workspace.open();
  const verifyAndShow = async (request: VerifyRequest | null): Promise<void> => {
    const verified = request && (await verifyAsking(project, request));
    if (!verified) return;
    await testing.showWorkingTree(project, verified.verdict);
    const parts = [receipt, fullReceipt].map((form) =>
      plainText(form(verified.verdict, { host: editorWords })),
    );
    await showReport("Receipt", parts.join(`\n\n${"─".repeat(40)}\n\n`));
    // The command does not wait: a notification may stay unanswered for ever.
    void reportingErrors(() => withAccepted(verified.request, verified.verdict).then(verifyAndShow));
  };
  await verifyAndShow({});
}

/** Asks for whatever the Verifier lacks, and gives the request as it then was. Null when the Owner backs out. */
export async function verifyAsking(
  project: Project,
  request: VerifyRequest,
  token?: vscode.CancellationToken,
): Promise<{ request: VerifyRequest; verdict: Verdict } | null> {
  const unsaved = unsavedGaps();
  try {
    const verdict = await cancellable(
      "Verifying",
      (progress) => project.verify({ ...request, ...progress }),
      token,
    );
    return verdict
      ? { request, verdict: { ...verdict, ...gapFields([...gapsOf(verdict), ...unsaved.map(noteGap)]) } }
      : null;
  } catch (error) {
    const supplied = await supplyFor(error, project);
    return supplied && verifyAsking(project, { ...request, ...supplied }, token);
  }
}

/** Throws an error that no answer mends. */
async function supplyFor(error: unknown, { root }: Project): Promise<VerifyRequest | null> {
  if (error instanceof AssayError && error.code === "requests_pending") {
    const detail = `${error.message}\n\nAssay remembers this choice for ${root}.`;
    const approved = await confirm("Approve the project's requests?", detail, "Approve");
    return approved ? { allowRequests: true } : null;
  }
  if (error instanceof AssayError && error.code === "no_base") {
    const prompt = `${error.message} Which branch or commit is its base?`;
    const base = await askText({ title, prompt, whenEmpty: "Type a branch or a commit." });
    return base ? { base } : null;
  }
  throw error;
}

/** The request that verifies again with the findings that the Owner accepts, if any. */
async function withAccepted(request: VerifyRequest, verdict: Verdict): Promise<VerifyRequest | null> {
  const open = causesOf(verdict).filter(({ severity }) => severity === "review");
  if (verdict.outcome !== "review" || open.length === 0) return null;
  const asked = "The verdict waits for your review of the findings in the receipt.";
  const button = open.length === 1 ? "Accept Findings" : "Accept Findings…";
  if (!(await vscode.window.showWarningMessage(asked, button))) return null;
  const items = open.map(({ id, sentences }) => ({ label: withoutIcons(sentences.join(" ")), id }));
  const options = { title, placeHolder: "Which findings are intended?", ignoreFocusOut: true };
  const chosen =
    items.length === 1 ? items : await vscode.window.showQuickPick(items, { ...options, canPickMany: true });
  if (!chosen?.length) return null;
  return { ...request, accept: [...(request.accept ?? []), ...chosen.map(({ id }) => id)] };
}
