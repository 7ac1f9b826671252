import * as vscode from "vscode";
import { showMilestoneChanges } from "../commands/milestone.ts";
import type { CommandTable } from "../commands/register.ts";
import {
  acceptFindings,
  showTreeScreenshots,
  showVerifiedChanges,
  verify,
  verifyAgain,
} from "../commands/verify.ts";
import { showLog } from "../views/evidence.ts";
import { TestingView } from "../views/testing.ts";
import type { Workspace } from "../workspace.ts";
import { followBundle } from "./bundle.ts";
import { Comments } from "./comments.ts";
import { RunDiffs } from "./diffs.ts";
import { registerMarks } from "./marks.ts";
import { registerProblems } from "./problems.ts";
import { Questions } from "./questions.ts";
import { registerReceipt } from "./receipt.ts";
import { Results } from "./results.ts";
import { keepWorktreesOutOfSourceControl } from "./source-control.ts";

/** Everything that shows a change and its verdict in the editor's own parts, and the commands of those. */
export function registerReview(workspace: Workspace): vscode.Disposable & { commands: CommandTable } {
  const results = new Results(workspace);
  const diffs = new RunDiffs(workspace);
  const comments = new Comments(workspace, diffs);
  const questions = new Questions(workspace);
  const testing = new TestingView(results, (token) => verifyAgain(workspace, results, token));
  const commands: CommandTable = {
    showChanges: async (given) =>
      (await workspace.meansMilestone(given)) ? showMilestoneChanges(workspace) : diffs.show(given),
    addComment: (given) => comments.add(given),
    editComment: (given) => comments.edit(given),
    saveComment: (given) => comments.endEdit(given, "save"),
    cancelCommentEdit: (given) => comments.endEdit(given, "cancel"),
    deleteComment: (given) => comments.delete(given),
    sendComments: (given) => comments.send(given),
    reviewQuestion: (given) => questions.review(given),
    approveReviewed: (given) => questions.answer(given, { type: "approve" }),
    rejectReviewed: (given) => questions.answer(given, { type: "reject" }),
    showCounterExample: (given) => questions.showCounterExample(given),
    verify: () => verify(workspace, results),
    verifyAgain: () => verifyAgain(workspace, results),
    acceptFindings: (ids) => acceptFindings(results, ids),
    showVerifiedChanges: () => showVerifiedChanges(results),
    showScreenshots: () => showTreeScreenshots(workspace, results),
    showCheckLog: (item) => {
      const check = testing.checkOf(item);
      return check && showLog(check);
    },
  };
  const parts = vscode.Disposable.from(
    ...[results, diffs, comments, questions, testing],
    registerReceipt(results),
    registerProblems(results),
    registerMarks(workspace, results, diffs),
    followBundle(workspace),
    keepWorktreesOutOfSourceControl(),
  );
  return Object.assign(parts, { commands });
}
