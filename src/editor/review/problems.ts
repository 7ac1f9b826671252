import * as vscode from "vscode";
import { looseNote } from "../../protocol/beyond-tests.ts";
import { type Cause, causesOf } from "../../protocol/causes.ts";
import { locate, locateFinding, type Whereabouts } from "../views/evidence.ts";
import { commitScheme } from "../views/read-only.ts";
import { receiptUri, staleNotice } from "./receipt.ts";
import { following, type Result, type Results, type RunResult, type TreeResult } from "./results.ts";

interface Problem {
  location: vscode.Location;
  message: string;
  /** It holds the verdict back. */
  isOpen?: boolean;
  fix?: vscode.Command;
}

const pastAnyLineEnd = 10_000;
const inReceipt = new vscode.Location(receiptUri, new vscode.Position(0, 0));

/** Findings and loose lines in the Problems view. A finding's quick fix is the way to accept it. */
export function registerProblems(results: Results): vscode.Disposable {
  const fixes = new WeakMap<vscode.Diagnostic, vscode.Command | undefined>();
  const diagnosticOf = ({ location: { range }, message, isOpen, fix }: Problem) => {
    // The Problems view leaves out the severity Hint.
    const severity = isOpen ? vscode.DiagnosticSeverity.Warning : vscode.DiagnosticSeverity.Information;
    const line = range.with({ end: range.start.with({ character: pastAnyLineEnd }) });
    const made = Object.assign(new vscode.Diagnostic(line, message, severity), { source: "Assay" });
    fixes.set(made, fix);
    return made;
  };
  const listing = <Shown>(current: () => Shown | null, problemsOf: (result: Shown) => Promise<Problem[]>) => {
    const collection = vscode.languages.createDiagnosticCollection();
    const draw = async (result: Shown | null) => {
      const problems = result ? await problemsOf(result) : [];
      collection.clear();
      collection.set(problems.map((problem) => [problem.location.uri, [diagnosticOf(problem)]]));
    };
    return vscode.Disposable.from(collection, following(results, current, draw));
  };
  const provider: vscode.CodeActionProvider = {
    provideCodeActions: (_document, _range, { diagnostics }) =>
      diagnostics.flatMap((diagnostic) => {
        const command = fixes.get(diagnostic);
        if (!command) return [];
        const action = new vscode.CodeAction(command.title, vscode.CodeActionKind.QuickFix);
        return Object.assign(action, { command, diagnostics: [diagnostic] });
      }),
  };
  return vscode.Disposable.from(
    listing(() => results.workingTree, ofWorkingTree),
    listing(() => results.run, ofRun),
    vscode.languages.registerCodeActionsProvider(
      ["file", commitScheme, receiptUri.scheme].map((scheme) => ({ scheme })),
      provider,
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
}

async function ofWorkingTree(result: TreeResult): Promise<Problem[]> {
  const accept = ({ id }: Cause) => ({
    title: "Accept This Finding",
    command: "assay.acceptFindings",
    arguments: [[id]],
  });
  const problems = await problemsIn(result, "own", accept, inReceipt);
  if (!result.isStale || problems.length === 0) return problems;
  const fix = { title: "Verify Again", command: "assay.verifyAgain" };
  return [{ location: inReceipt, message: staleNotice, fix }];
}

/** They lie on the run's commit, whose lines no edit moves. One answer covers all of a run's findings. */
async function ofRun(result: RunResult): Promise<Problem[]> {
  const { id: runId, question } = result.run;
  const review = { title: "Review and Approve…", command: "assay.reviewQuestion", arguments: [{ runId }] };
  const fix = question?.category === "approval" ? review : undefined;
  return result.isStale ? [] : problemsIn(result, "commit", () => fix);
}

/** A finding that names no file goes `elsewhere`. */
async function problemsIn(
  { project, verdict }: Result,
  where: Whereabouts,
  fixFor: (cause: Cause) => vscode.Command | undefined,
  elsewhere?: vscode.Location,
): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const cause of causesOf(verdict).filter(({ severity }) => severity !== "accepted")) {
    const isOpen = cause.severity === "review";
    const locations: vscode.Location[] = [];
    for (const finding of new Map(cause.findings.toReversed().map((each) => [each.file, each])).values()) {
      const location = await locateFinding(project, verdict, finding, where);
      if (location) locations.push(location);
    }
    if (locations.length === 0 && elsewhere) locations.push(elsewhere);
    const said = { message: cause.sentences.join(" "), isOpen, fix: isOpen ? fixFor(cause) : undefined };
    problems.push(...locations.map((location) => ({ ...said, location })));
  }
  for (const loose of verdict.lines?.loose ?? []) {
    const location = await locate(project, verdict, loose, where);
    if (location) problems.push({ location, message: looseNote(loose) });
  }
  return problems;
}
