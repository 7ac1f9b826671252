import * as vscode from "vscode";
import { describeError } from "../../protocol/errors.ts";
import { type CheckpointFinding, describeFinding, isAboutConfig } from "../../protocol/planning.ts";
import { followDocuments, rangeOfLine } from "../documents.ts";
import { log } from "../notifications.ts";
import type { PlanReadings } from "../plans/readings.ts";
import { messageOf } from "../remedies.ts";
import type { Workspace } from "../workspace.ts";

type Remark = Pick<CheckpointFinding, "layer" | "line" | "message">;

const assayYaml = /\/\.assay\/.*\.ya?ml$/i;

const severities: Record<Remark["layer"], vscode.DiagnosticSeverity> = {
  code: vscode.DiagnosticSeverity.Error,
  judgement: vscode.DiagnosticSeverity.Warning,
  human: vscode.DiagnosticSeverity.Information,
};

/** Findings on the lines of open plans, packets, the config and the record. No command is run for them. */
export function registerDiagnostics(workspace: Workspace, readings: PlanReadings): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection("assay");
  const show = (document: vscode.TextDocument, remarks: Remark[]) =>
    collection.set(
      document.uri,
      remarks.map((remark) => diagnostic(document, remark)),
    );
  const checkYaml = async (document: vscode.TextDocument) => {
    const { project } = await workspace.open();
    const problems = await project.problemsIn(document.uri.fsPath, document.getText());
    if (document.isClosed) return;
    show(
      document,
      problems.map((problem) => ({ ...problem, layer: "code" })),
    );
  };
  return vscode.Disposable.from(
    collection,
    followDocuments((document) => {
      if (!assayYaml.test(document.uri.path)) return;
      // The sidebar says why a workspace does not open.
      checkYaml(document).catch((error: unknown) => log.warn(describeError(error)));
    }),
    readings.onDidRead(({ document, review }) => show(document, review?.findings.map(inPlan) ?? [])),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => collection.delete(uri)),
  );
}

function inPlan(finding: CheckpointFinding): Remark {
  const said = { ...finding, message: messageOf(finding) };
  return isAboutConfig(finding) ? { ...said, line: 1, message: describeFinding(said) } : said;
}

function diagnostic(document: vscode.TextDocument, { layer, line, message }: Remark): vscode.Diagnostic {
  const made = new vscode.Diagnostic(rangeOfLine(document, line), message, severities[layer]);
  made.source = "Assay";
  return made;
}
