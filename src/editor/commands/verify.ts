import * as vscode from "vscode";
import { openCauses } from "../../protocol/causes.ts";
import type { Project, VerifyRequest } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { gapFields, gapsOf, noteGap } from "../../protocol/gaps.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import { fileUri, unsavedGaps } from "../documents.ts";
import { askText, cancellable, confirm, notify } from "../notifications.ts";
import { receiptUri } from "../review/receipt.ts";
import type { Results, TreeResult } from "../review/results.ts";
import { withoutIcons } from "../text.ts";
import { showScreenshots } from "../views/evidence.ts";
import { commitFileUri, showDiff } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";
import { settleFolder } from "./lanes.ts";

const title = "Verify Working Tree";

/** Starts afresh, with no finding accepted, and opens the receipt. */
export async function verify(workspace: Workspace, results: Results): Promise<void> {
  if (!(await settleFolder(workspace))) return;
  const { project } = await workspace.open();
  if (await verifyAsking(project, results, {}))
    await vscode.window.showTextDocument(receiptUri, { preview: false });
}

/** Keeps the base, and the accepted findings, each of which holds only for exactly what was found. */
export async function verifyAgain(
  workspace: Workspace,
  results: Results,
  token?: vscode.CancellationToken,
): Promise<void> {
  const { project } = await workspace.open();
  await verifyAsking(project, results, results.workingTree?.request ?? {}, token);
}

/** `ids` are the findings that a button was drawn for. It asks which, where there are several. */
export async function acceptFindings(results: Results, ids: unknown): Promise<void> {
  const { project, verdict, request } = latest(results);
  const open = openCauses(verdict).filter(({ id }) => !Array.isArray(ids) || ids.includes(id));
  if (open.length === 0) return notify("Information", "The latest verdict has no such finding to accept.");
  const items = open.map(({ id, sentences }) => ({ label: withoutIcons(sentences.join(" ")), id }));
  const options = { title, placeHolder: "Which findings are intended?", ignoreFocusOut: true };
  const isNamed = Array.isArray(ids) && ids.length === 1;
  const chosen = isNamed
    ? items
    : await vscode.window.showQuickPick(items, { ...options, canPickMany: true });
  if (!chosen?.length) return;
  await verifyAsking(project, results, {
    ...request,
    accept: [...(request.accept ?? []), ...chosen.map(({ id }) => id)],
  });
}

export async function showVerifiedChanges(results: Results): Promise<void> {
  const { project, verdict } = latest(results);
  const files = await project.changedFiles(verdict.base, verdict.commit);
  if (files.length === 0) return notify("Information", "Your files are the same as on the base.");
  await showDiff("Assay: Working tree", files, {
    before: (path) => commitFileUri(verdict.base, path),
    after: (path) => fileUri(project.root, path),
  });
}

export async function showTreeScreenshots(workspace: Workspace, results: Results): Promise<void> {
  const items = latest(results)
    .verdict.checks.filter(({ screenshots }) => screenshots?.length)
    .map((check) => ({ label: withoutIcons(check.id), check }));
  const chosen =
    items.length > 1 ? await vscode.window.showQuickPick(items, { title: "Show Screenshots" }) : items[0];
  if (chosen) await showScreenshots(workspace, chosen.check);
}

function latest({ workingTree }: Results): TreeResult {
  if (workingTree) return workingTree;
  throw new AssayError(
    "bad_input",
    "The working tree has no verdict in this window.",
    "Run Verify Working Tree.",
  );
}

/** Asks for whatever the checks lack, and records the verdict. False when the user backs out. */
async function verifyAsking(
  project: Project,
  results: Results,
  request: VerifyRequest,
  token?: vscode.CancellationToken,
): Promise<boolean> {
  let verdict: Verdict | undefined;
  try {
    verdict = await cancellable(
      "Verifying",
      (progress) => project.verify({ ...request, ...progress }),
      token,
    );
  } catch (error) {
    const supplied = await supplyFor(error, project);
    return supplied !== null && verifyAsking(project, results, { ...request, ...supplied }, token);
  }
  if (!verdict) return false;
  await results.record(project, request, {
    ...verdict,
    ...gapFields([...gapsOf(verdict), ...unsavedGaps().map(noteGap)]),
  });
  const ids = openCauses(verdict).map(({ id }) => id);
  if (verdict.outcome === "review" && ids.length > 0) {
    const label = ids.length === 1 ? "Accept Findings" : "Accept Findings…";
    const accept = { label, command: "assay.acceptFindings", args: [ids] };
    notify("Warning", "The verdict waits for your review of the findings in the Problems view.", accept);
  }
  return true;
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
