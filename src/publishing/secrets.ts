import { changedFiles, emptyTree } from "../platform/commits.ts";
import { gitList } from "../platform/git.ts";
import type { Repository } from "../platform/repository.ts";
import { secretsAdded } from "../platform/secret-scanner.ts";
import { someOf, unmistakable } from "../platform/text.ts";
import { gainingMasks } from "../platform/written-masks.ts";
import { AssayError } from "../protocol/errors.ts";
import type { Words } from "../protocol/next-steps.ts";
import { blobReader, readEdit } from "../verifier/change/blobs.ts";
import { addedSecrets } from "../verifier/change/secrets.ts";
import type { Proposal } from "./github.ts";

/** Refuses if the pull request, or any commit in the range of `revisions`, holds a secret. */
export async function refuseSecrets(
  repository: Repository,
  revisions: string[],
  { title, body }: Proposal,
  advice: Words,
): Promise<void> {
  const options = ["-z", "--reverse", "--no-show-signature", "--format=%H %P%n%B"];
  const commits = await gitList(repository, ["log", ...options, ...revisions, "--"]);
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
  throw new AssayError(
    "secret_in_history",
    `Nothing was pushed, because what looks like a secret is at ${someOf(found)}.`,
    advice,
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

/** Refuses a change that puts a mask where a value of the Owner's stood. */
export async function refuseMasks(
  repository: Repository,
  { base, head }: { base: string; head: string },
  nextStep: string,
): Promise<void> {
  const masked = await gainingMasks(repository, base, head);
  if (masked.length === 0) return;
  throw new AssayError(
    "writes_mask",
    `Nothing was pushed, because the change writes \`[masked …]\`, which only stands for a value of yours, into ${someOf(masked.map(unmistakable))}.`,
    nextStep,
  );
}
