import { execa } from "execa";
import * as z from "zod";
import { approvedGrants, maskGrants } from "../../contract/access.ts";
import { redact } from "../../model/redaction/redact.ts";
import { assertOwner, type Surroundings } from "../../objective/host.ts";
import { changedFiles, emptyTree } from "../../platform/commits.ts";
import { git, gitList, remoteUrls, tryGit } from "../../platform/git.ts";
import { parseJson } from "../../platform/jsonl.ts";
import type { Repository } from "../../platform/repository.ts";
import { secretsAdded } from "../../platform/secret-scanner.ts";
import { clip, counted, oneLine, unmistakable } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { printable } from "../../protocol/printable.ts";
import { blobReader, readEdit } from "../../verifier/change/blobs.ts";
import { addedSecrets } from "../../verifier/change/secrets.ts";
import type { Ledger } from "../state/ledger.ts";
import { gatherFacts, writeBundle } from "./bundle.ts";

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

interface Remote {
  name: string;
  /** `HOST/OWNER/NAME`. Null when gh can tell better. */
  repo: string | null;
  /** Where the repository's pages are, as seen from one of its pull requests. */
  site: string;
}

const hostedUrl =
  /^(?:\w+:\/\/)?(?:[^@/]+@)?([\w.-]{2,})(?::\d+\/|:\/?|(?<=:\/\/.*)\/)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** The remote that was named, else `origin`, else the only one. */
async function chooseRemote(repository: Repository, wanted: string | undefined): Promise<Remote> {
  const urls = await remoteUrls(repository);
  const names = [...urls.keys()];
  const name = wanted ?? (names.length === 1 ? names[0] : "origin");
  if (name === undefined || !names.includes(name)) {
    throw new AssayError(
      "no_remote",
      `This repository has no remote${names.length > 0 ? ` named ${name}` : ""}.`,
      names.length > 0
        ? `Name one with --remote: ${names.join(", ")}.`
        : "Add one with `git remote add origin URL`, or merge the milestone's branch locally.",
    );
  }
  return { name, ...locate(urls.get(name) ?? "", names.length === 1) };
}

/** An SSH host may be an alias. gh resolves those only for a remote that it picks itself. */
export function locate(url: string, isOnlyRemote: boolean): Omit<Remote, "name"> {
  const [, host, path] = hostedUrl.exec(url) ?? [];
  if (host && url.startsWith("https://")) return { repo: `${host}/${path}`, site: `https://${host}/${path}` };
  return { repo: host && !isOnlyRemote ? `${host}/${path}` : null, site: ".." };
}

/** Sends one commit to one branch, whatever the Owner's settings would send along. Never forced. */
async function pushBranch(
  repository: Repository,
  remote: string,
  branch: string,
  commit: string,
): Promise<void> {
  const { exitCode, stdout, stderr } = await tryGit(repository, [
    "push",
    "--porcelain",
    "--no-follow-tags",
    "--recurse-submodules=no",
    "--",
    remote,
    `${commit}:refs/heads/${branch}`,
  ]);
  if (exitCode === 0) return;
  const refusal = /^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1];
  if (refusal?.startsWith("[rejected]")) {
    throw new AssayError(
      "push_rejected",
      `${branch} on ${remote} has commits that the milestone lacks, and Assay never forces a push.`,
      `Merge them into the local ${branch} (\`git fetch ${remote} ${branch}:${branch}\` if it has not moved), then publish again.`,
    );
  }
  throw new AssayError(
    refusal ? "push_rejected" : "push_failed",
    `${branch} could not be pushed to ${remote}: ${[refusal, stderr].filter(Boolean).join("\n")}`,
    refusal
      ? "Have the remote's rules allow this push, then publish again."
      : "Check the remote's address and your access. git cannot ask for a password here; `gh auth setup-git` gives it one.",
  );
}

const timeoutMs = 120_000;
const notLoggedInExit = 4;

const pullRequestSchema = z.object({
  number: z.number(),
  url: z.url(),
  isDraft: z.boolean().default(false),
  isCrossRepository: z.boolean().default(false),
});
type PullRequest = z.infer<typeof pullRequestSchema>;

/** `repo` is `HOST/OWNER/NAME`. Without it, gh finds the repository from the remotes in `root`. */
export interface GitHub {
  root: string;
  repo: string | null;
}

interface Proposal {
  branch: string;
  base: string | undefined;
  title: string;
  body: string;
  draft: boolean;
}

/** A fork may have a branch of the same name, and its pull request is someone else's. */
async function findPullRequest(github: GitHub, branch: string): Promise<PullRequest | undefined> {
  const fields = Object.keys(pullRequestSchema.shape).join(",");
  const output = await pr(github, ["list", "--head", branch, "--state", "open", "--json", fields]);
  const listed = z.array(pullRequestSchema).safeParse(parseJson(output)).data;
  if (listed) return listed.find(({ isCrossRepository }) => !isCrossRepository);
  throw new AssayError("gh_failed", "gh did not answer with a list of pull requests.", "Update gh.");
}

/** Returns its address. */
function createPullRequest(github: GitHub, { branch, base, title, body, draft }: Proposal): Promise<string> {
  const flags = [...baseFlag(base), ...(draft ? ["--draft"] : [])];
  return pr(github, ["create", "--head", branch, "--title", title, "--body-file", "-", ...flags], body);
}

/** The title is left as people may have edited it. */
async function updatePullRequest(
  github: GitHub,
  { number, url, isDraft }: PullRequest,
  { base, body, draft }: Proposal,
): Promise<void> {
  await pr(github, ["edit", `${number}`, "--body-file", "-", ...baseFlag(base)], body).catch(() => {
    // Older versions of gh ask for classic projects on every edit, which GitHub has retired.
    const { host, pathname } = new URL(url);
    const path = `repos${pathname.replace(/\/pull\/\d+$/, "")}/pulls/${number}`;
    return gh(
      github,
      ["api", path, "--hostname", host, "--method", "PATCH", "--input", "-"],
      JSON.stringify({ body, base }),
    );
  });
  if (draft !== isDraft) await pr(github, ["ready", `${number}`, ...(draft ? ["--undo"] : [])]);
}

function baseFlag(base: string | undefined): string[] {
  return base ? ["--base", base] : [];
}

function pr(github: GitHub, args: string[], input = ""): Promise<string> {
  return gh(github, ["pr", ...args, ...(github.repo ? ["--repo", github.repo] : [])], input);
}

async function gh({ root }: GitHub, args: string[], input: string): Promise<string> {
  const { exitCode, stdout, stderr, timedOut } = await execa("gh", args, {
    cwd: root,
    input,
    // Either of the last two would put colours into JSON.
    env: { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", GH_FORCE_TTY: "", CLICOLOR_FORCE: "0" },
    timeout: timeoutMs,
    reject: false,
  });
  if (exitCode === 0) return stdout.trim();
  if (exitCode === notLoggedInExit)
    throw new AssayError("gh_logged_out", "gh is not logged in.", "Run `gh auth login`, then publish again.");
  if (exitCode === undefined && !timedOut) {
    throw new AssayError("no_gh", "Publishing needs the GitHub CLI, and gh is not on PATH.", [
      "Install it from https://cli.github.com, or paste ",
      nextStep("show_bundle"),
      " into a pull request yourself.",
    ]);
  }
  throw new AssayError(
    "gh_failed",
    `gh ${args[0]} ${args[1]} failed: ${timedOut ? "GitHub did not answer." : stderr.trim()}`,
    "Put that right (`gh auth status` tests the login), then publish again.",
  );
}
