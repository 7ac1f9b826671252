import { approvedGrants, maskGrants, pendingAccess } from "../../contract/access.ts";
import { noAccess } from "../../contract/contract.ts";
import { assertOwner, type Surroundings } from "../../objective/host.ts";
import { verifierShell } from "../../objective/shells.ts";
import { git } from "../../platform/git.ts";
import { counted } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import type { BranchPublishOptions, Published } from "../../protocol/publishing.ts";
import { findPullRequest, propose, titleFrom } from "../../publishing/github.ts";
import { type HookSite, refuseAlteredHooks, runPreCommit } from "../../publishing/hooks.ts";
import { chooseRemote, pushBranch } from "../../publishing/remote.ts";
import { refuseMasks, refuseSecrets } from "../../publishing/secrets.ts";
import { readShared } from "../packet/contract.ts";
import type { Ledger } from "../state/ledger.ts";
import { gatherFacts, writeBundle } from "./bundle.ts";

/** Pushes the milestone's branch, and opens or updates its one pull request. */
export async function publish(
  surroundings: Surroundings,
  ledger: Ledger,
  options: BranchPublishOptions,
): Promise<Published> {
  assertOwner();
  const { repository } = surroundings;
  await maskGrants(repository.root, approvedGrants(repository));
  const facts = await gatherFacts(surroundings, ledger);
  const { name, status, branch, base, tip, tasks } = facts.milestone;
  if (!tasks.some(({ state }) => state === "verified")) {
    throw new AssayError("nothing_verified", "No task is verified, so there is nothing to publish.", [
      "See ",
      nextStep("see_milestone"),
      ", and go on with ",
      nextStep("run_milestone"),
      ".",
    ]);
  }
  if (facts.sawMasks) {
    const undo = `Reject the task that wrote it, or undo that in a commit on ${branch}. Then run the milestone, and publish again.`;
    await refuseMasks(repository, { base, head: tip }, undo);
  }
  const remote = await chooseRemote(repository, options.remote);
  const byHand = ["paste ", nextStep("show_bundle"), " into a pull request yourself."];
  const github = { root: repository.root, repo: remote.repo, byHand };
  // Asked first, so that nothing is pushed unless gh works.
  const existing = await findPullRequest(github, branch);
  const proposal = {
    branch,
    base: options.base,
    title: await titleFrom(name),
    body: await writeBundle(facts, remote.site),
    draft: status !== "complete",
  };
  await refuseSecrets(
    repository,
    [tip, "--not", `--remotes=${remote.name}`],
    proposal,
    `If it is real, publish the work without that history: \`git merge --squash ${branch}\` on a new branch, and take the secret out before you commit. If it is not, run \`git push ${remote.name} ${branch}\` yourself, then publish again.`,
  );
  const { skipHooks } = options;
  if (!skipHooks) {
    await refuseAlteredHooks(repository, { base, head: tip }, ["pre-commit", "pre-push"]);
    await runPreCommit(
      repository,
      { branch, parent: base, commit: tip },
      await hookSite(surroundings, ledger, tip),
    );
  }
  await warnOfUnpushed(surroundings, remote.name, base);
  await pushBranch(repository, remote.name, {
    branch,
    commit: tip,
    skipHooks,
    ifDiverged: `Merge them into the local ${branch} (\`git fetch ${remote.name} ${branch}:${branch}\` if it has not moved), then publish again.`,
  });
  return propose(github, existing, proposal);
}

/** What the Owner has yet to approve is withheld, as from the checks. */
async function hookSite(surroundings: Surroundings, ledger: Ledger, tip: string): Promise<HookSite> {
  const { repository } = surroundings;
  const { name, plan, choices } = ledger.read();
  const { terms } = await readShared(repository, tip, plan);
  const wanted = { ...terms, objective: name, criteria: [], checks: [], inputs: [] };
  const contract = pendingAccess(repository, wanted).length === 0 ? wanted : { ...wanted, ...noAccess };
  return { contract, openShell: () => verifierShell(surroundings, choices.sandbox, contract) };
}

async function warnOfUnpushed(
  { repository, host }: Surroundings,
  remote: string,
  base: string,
): Promise<void> {
  const count = Number(await git(repository, ["rev-list", "--count", base, "--not", `--remotes=${remote}`]));
  if (count === 0) return;
  host.onWarning?.(
    `The milestone starts from ${counted(count, "commit")} of yours that ${remote} is not known to have. ` +
      "The pull request includes that work, and the bundle does not describe it.",
  );
}
