import { approvedGrants } from "../../contract/access.ts";
import { maskGrants } from "../../contract/needs.ts";
import { redact } from "../../model/redaction/redact.ts";
import { assertOwner, type Surroundings } from "../../objective/host.ts";
import { changedFiles, emptyTree } from "../../platform/commits.ts";
import { git, gitList } from "../../platform/git.ts";
import type { Repository } from "../../platform/repository.ts";
import { secretsAdded } from "../../platform/secret-scanner.ts";
import { clip, counted, oneLine, unmistakable } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { printable } from "../../protocol/printable.ts";
import { blobReader, readEdit } from "../../verifier/change/blobs.ts";
import { addedSecrets } from "../../verifier/change/secrets.ts";
import type { Ledger } from "../state/ledger.ts";
import { writeBundle } from "./bundle.ts";
import { gatherFacts } from "./facts.ts";
import { createPullRequest, findPullRequest, type Proposal, updatePullRequest } from "./github.ts";
import { chooseRemote, pushBranch } from "./remote.ts";

const titleChars = 200;

/** Pushes the milestone's branch, and opens or updates its one pull request. */
export async function publish(
  surroundings: Surroundings,
  ledger: Ledger,
  options: { remote?: string; base?: string },
): Promise<{ url: string; created: boolean }> {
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
  const remote = await chooseRemote(repository, options.remote);
  const github = { root: repository.root, repo: remote.repo };
  // Asked first, so that nothing is pushed unless gh works.
  const existing = await findPullRequest(github, branch);
  const proposal = {
    branch,
    base: options.base,
    title: clip(oneLine(printable(await redact(name))), titleChars),
    body: await writeBundle(facts, remote.site),
    draft: status !== "complete",
  };
  await refuseSecrets(repository, remote.name, tip, proposal);
  await warnOfUnpushed(surroundings, remote.name, base);
  await pushBranch(repository, remote.name, branch, tip);
  if (!existing) return { url: await createPullRequest(github, proposal), created: true };
  await updatePullRequest(github, existing, proposal);
  return { url: existing.url, created: false };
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

const placesNamed = 10;

/** Refuses if the pull request, or any commit up to `tip` that the remote is not known to have, holds a secret. */
async function refuseSecrets(
  repository: Repository,
  remote: string,
  tip: string,
  { branch, title, body }: Proposal,
): Promise<void> {
  const options = ["-z", "--reverse", "--no-show-signature", "--format=%H %P%n%B"];
  const commits = await gitList(repository, ["log", ...options, tip, "--not", `--remotes=${remote}`, "--"]);
  const texts = [{ place: "the pull request's text", after: `${title}\n${body}` }];
  const places: string[] = [];
  for (const entry of commits) {
    const [ids = "", ...message] = entry.split("\n");
    const [commit = "", ...parents] = ids.trim().split(" ");
    const name = `commit ${commit.slice(0, 7)}`;
    texts.push({ place: `the message of ${name}`, after: message.join("\n") });
    for (const { edit, line } of await secretsOf(repository, commit, parents))
      places.push(`${unmistakable(edit.path)}:${line} in ${name}`);
  }
  const inTexts = await secretsAdded(texts.map((text) => ({ ...text, path: "", before: "" })));
  const found = [...new Set([...places, ...inTexts.map(({ file }) => file.place)])];
  if (found.length === 0) return;
  const more = found.length > placesNamed ? ` and ${found.length - placesNamed} more` : "";
  throw new AssayError(
    "secret_in_history",
    `Nothing was pushed, because what looks like a secret is at ${found.slice(0, placesNamed).join(", ")}${more}.`,
    `If it is real, publish the work without that history: \`git merge --squash ${branch}\` on a new branch, and take the secret out before you commit. If it is not, run \`git push ${remote} ${branch}\` yourself, then publish again.`,
  );
}

/** A merge adds only what it took from none of its parents. */
async function secretsOf(repository: Repository, commit: string, parents: string[]) {
  const base = parents[0] ?? (await emptyTree(repository));
  const [files = [], ...others] = await Promise.all(
    [base, ...parents.slice(1)].map((parent) => changedFiles(repository, parent, commit)),
  );
  const own = files.filter(({ path }) => others.every((other) => other.some((file) => file.path === path)));
  const read = blobReader(repository);
  const edits = await Promise.all(own.map((file) => readEdit(read, { base, commit }, file)));
  return (await addedSecrets(repository, edits)).secrets;
}
