import * as vscode from "vscode";
import { describeError } from "../../protocol/errors.ts";
import { pathIn } from "../documents.ts";
import { log } from "../notifications.ts";

/** The little that is needed of the API of the editor's git extension. */
interface GitExtension {
  enabled: boolean;
  onDidChangeEnablement: vscode.Event<boolean>;
  getAPI(version: 1): GitApi;
}

interface GitApi {
  repositories: { rootUri: vscode.Uri }[];
  onDidOpenRepository: vscode.Event<unknown>;
}

/**
 * The git extension opens every worktree that a repository lists, and no setting leaves out a folder of them. So each
 * of Assay's is closed as it opens, which that extension remembers. A window that was opened on one keeps it.
 */
export function keepWorktreesOutOfSourceControl(): vscode.Disposable {
  const subscriptions: vscode.Disposable[] = [];
  const warn = (error: unknown) =>
    log.warn(`Source Control may show Assay's worktrees. ${describeError(error)}`);
  const watch = (git: GitApi) => {
    const sweep = () => closeWorktrees(git).catch(warn);
    subscriptions.push(git.onDidOpenRepository(sweep));
    void sweep();
  };
  let isFound = false;
  const find = async () => {
    // It is absent until the workspace is trusted.
    const extension = vscode.extensions.getExtension<GitExtension>("vscode.git");
    if (!extension || isFound) return;
    isFound = true;
    const git = await extension.activate();
    if (git.enabled) watch(git.getAPI(1));
    subscriptions.push(git.onDidChangeEnablement((enabled) => enabled && watch(git.getAPI(1))));
  };
  subscriptions.push(vscode.extensions.onDidChange(() => find().catch(warn)));
  find().catch(warn);
  return { dispose: () => vscode.Disposable.from(...subscriptions).dispose() };
}

/** Asked to close a repository that is not open, the git extension would close another. */
const closing = new Set<string>();

async function closeWorktrees(git: GitApi): Promise<void> {
  if (git.repositories.length === 0) return;
  const { isRunWorktree } = await import("../../assay.ts");
  const folders = vscode.workspace.workspaceFolders ?? [];
  const closings = git.repositories.map(async ({ rootUri }) => {
    const root = rootUri.fsPath;
    const isWanted = folders.some(({ uri }) => pathIn(root, uri) !== null);
    if (isWanted || closing.has(root) || !isRunWorktree(root)) return;
    closing.add(root);
    try {
      await vscode.commands.executeCommand("git.close", rootUri);
    } finally {
      closing.delete(root);
    }
  });
  await Promise.all(closings);
}
