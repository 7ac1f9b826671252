import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { approvedGrants, maskGrants } from "../../contract/access.ts";
import { changedFiles, findCommit, subjectOf } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import { type GitResult, git, tryGit } from "../../platform/git.ts";
import type { Repository } from "../../platform/repository.ts";
import { withTempFolder } from "../../platform/temp-folder.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { MarkdownLine } from "../../protocol/markdown.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import type { Published, PublishOptions } from "../../protocol/publishing.ts";
import { criterionLine, evidenceLines, summaryOf } from "../../protocol/receipt.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import { publicMarkdown } from "../../publishing/body.ts";
import { findPullRequest, propose, titleFrom } from "../../publishing/github.ts";
import { refuseAlteredHooks, runPreCommit } from "../../publishing/hooks.ts";
import { chooseRemote, fetchCommit, pushBranch, remoteBranches } from "../../publishing/remote.ts";
import { refuseMasks, refuseSecrets } from "../../publishing/secrets.ts";
import type { Surroundings } from "../host.ts";
import { grantedReach } from "../machine/approvals.ts";
import { commitMessage, requestsSince } from "../machine/commit-message.ts";
import { type Run, sawMasks } from "../machine/state.ts";
import { dispatcherOnly } from "../machine/validity.ts";
import { rebuffError } from "../runner/steer.ts";
import { verifierShell } from "../shells.ts";
import { type Footing, footingOn } from "./footing.ts";

/** Pushes the run's change as one commit of the Owner's, and opens or updates its pull request. */
export async function publishRun(
  surroundings: Surroundings,
  run: Run,
  options: PublishOptions,
): Promise<Published> {
  const { repository } = surroundings;
  const { skipHooks } = options;
  const verdict = await publishableVerdict(repository, run);
  await maskGrants(repository.root, approvedGrants(repository));
  const { name: remote, repo } = await chooseRemote(repository, options.remote);
  const branch = `assay/pr/${run.id}`;
  const github = {
    root: repository.root,
    repo,
    byHand: "apply and commit the change, and push it yourself.",
  };
  // Asked first, so that nothing is pushed unless gh works.
  const existing = await findPullRequest(github, branch);

  const { tips, main } = await remoteBranches(repository, remote);
  const base = options.base ?? existing?.baseRefName ?? main;
  const tip = base && tips.get(base);
  if (!base || !tip) {
    throw new AssayError(
      "no_base_branch",
      `Nothing was pushed, because ${remote} has no ${base ? `branch ${base}` : "default branch"} to merge into.`,
      nextStep("push_target"),
    );
  }
  await fetchCommit(repository, remote, base, tip);
  const footing = await footingOn(
    repository,
    { name: `${remote}/${base}`, tip },
    run,
    options.alone ?? false,
  );

  if (!skipHooks) await refuseAlteredHooks(repository, run, ["pre-commit", "commit-msg", "pre-push"]);
  const earlier = await ownCommit(repository, run, tips.get(branch));
  const isCurrent = earlier?.tree === footing.tree && earlier.parent === footing.parent && !options.message;
  const commit = isCurrent ? earlier.id : await commitOnce(repository, run, footing, options);
  const proposal = {
    branch,
    base,
    title: await titleFrom(await subjectOf(repository, commit)),
    formerTitle: earlier && (await titleFrom(await subjectOf(repository, earlier.id))),
    body: await publicMarkdown(receiptSections(run, verdict, footing), "`assay status --json` has them"),
    draft: !footing.isChecked,
  };
  await refuseSecrets(
    repository,
    [commit, "--not", footing.parent, ...(earlier ? [earlier.id] : [])],
    proposal,
    [
      "If it is real, have the run take it out, or ",
      nextStep("give_message"),
      `. If it is not, run \`git push ${earlier ? "--force " : ""}${remote} ${commit}:refs/heads/${branch}\` yourself, then publish again.`,
    ],
  );
  if (!skipHooks && !isCurrent) {
    const { contract, options } = run;
    const grants = { reach: grantedReach(run), read: contract.read };
    const openShell = () => verifierShell(surroundings, options.sandbox ? "on" : "off", grants);
    await runPreCommit(repository, { branch, parent: footing.parent, commit }, { contract, openShell });
  }
  await pushBranch(repository, remote, {
    branch,
    commit,
    replaces: earlier?.id,
    skipHooks,
    ifDiverged: `Carry on there by hand: the run's change is the commit ${commit.slice(0, 10)}.`,
  });
  return propose(github, existing, proposal);
}

async function publishableVerdict(repository: Repository, run: Run): Promise<Verdict> {
  const rebuff = dispatcherOnly(run, "published");
  if (rebuff) throw rebuffError(rebuff);
  const { verdict } = run.evidence;
  if (run.status !== "complete" || !verdict) {
    throw new AssayError(
      "nothing_verified",
      `The run is ${run.status.replace("_", " ")}, and only a complete one is published.`,
      nextStep("see_run"),
    );
  }
  if (sawMasks(run)) await refuseMasks(repository, run, "Have the run undo that, then publish again.");
  if ((await changedFiles(repository, run.base, run.head)).length > 0) return verdict;
  throw new AssayError("nothing_to_publish", "The run has changed nothing.", nextStep("see_run"));
}

function receiptSections(run: Run, verdict: Verdict, { isChecked }: Footing): MarkdownLine[][] {
  const { evaluation } = run.evidence;
  const asked = requestsSince(run, run.base).map(
    (text): MarkdownLine => (text.includes("\n") ? { text, block: "text" } : { text }),
  );
  const scope = isChecked
    ? "Assay ran the checks itself, on a clean checkout of exactly this commit's files."
    : "This commit was not checked as it stands. The checks ran on this change together with other work of its author's, which is left out here.";
  // Screenshots and logs stay on this machine.
  const checks = verdict.checks.map((check) => ({ ...check, screenshots: undefined, log: null }));
  return [
    [{ text: "What was asked" }, ...asked],
    [
      { text: `Verdict: ${verdict.outcome}, ${verdict.proven ? "proven" : "not proven"}` },
      { text: scope },
      { text: summaryOf(verdict) },
      ...verdict.criteria.map((each) => ({ ...criterionLine(each), checkbox: each.state === "human" })),
      ...evidenceLines({ ...verdict, checks }),
      ...(evaluation ? [{ text: `Evaluator: ${evaluation.verdict}. ${evaluation.reason}` }] : []),
    ],
  ];
}

// Every commit made for a run gets a ref before it is pushed. By those, Assay knows which it may replace.

const refsOf = ({ id }: Run) => `refs/assay/published/${id}`;

/** The remote branch's commit, if Assay made it for this run. */
async function ownCommit(repository: Repository, run: Run, id: string | undefined) {
  const made = await git(repository, [
    "for-each-ref",
    "--format=%(objectname) %(tree) %(parent)",
    refsOf(run),
  ]);
  const [, tree, parent] =
    made
      .split("\n")
      .map((line) => line.split(" "))
      .find(([each]) => each === id) ?? [];
  return id && tree ? { id, tree, parent } : undefined;
}

/** Asked for the same commit again, as after a failed push, it gives the first one. */
async function commitOnce(
  repository: Repository,
  run: Run,
  footing: Footing,
  { message: given, skipHooks = false }: PublishOptions,
): Promise<string> {
  const message = commitMessage(run, run.base, given);
  const ref = `${refsOf(run)}/${digest([footing.tree, footing.parent, message, skipHooks])}`;
  const commit =
    (await findCommit(repository, ref)) ?? (await commitAsOwner(repository, footing, message, skipHooks));
  await git(repository, ["update-ref", ref, commit]);
  return commit;
}

/** With the Owner's name, signature and commit-msg hook. */
function commitAsOwner(
  repository: Repository,
  { tree, parent }: Footing,
  message: string,
  skipHooks: boolean,
): Promise<string> {
  const asOwner = async (args: string[], input?: Buffer) =>
    unlessRefused(await tryGit(repository, args, { input, asOwner: true }));
  return withTempFolder(async (folder) => {
    const file = join(folder, "COMMIT_EDITMSG");
    await writeFile(file, message);
    if (!skipHooks) await asOwner(["hook", "run", "--ignore-missing", "commit-msg", "--", file]);
    const signs = await git(repository, ["config", "--type=bool", "--default=false", "commit.gpgSign"]);
    return asOwner(
      ["commit-tree", ...(signs === "true" ? ["-S"] : []), "-p", parent, tree],
      await readFile(file),
    );
  });
}

function unlessRefused({ exitCode, stdout, stderr }: GitResult): string {
  if (exitCode === 0) return stdout.toString().trim();
  const reason = `${stdout}${stderr}`.trim() || "A hook refused it, and gave no reason.";
  throw new AssayError("commit_refused", `git made no commit:\n${reason}\nNothing was pushed.`, [
    "Put that right, or ",
    nextStep("give_message"),
    ", then publish again.",
  ]);
}
