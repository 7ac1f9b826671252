import { join } from "node:path";
import { testRepository } from "../../test/support/repository.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { publishedFiles } from "../support/published.ts";
import type { Release } from "./list.ts";

/** What building or unpacking an archive leaves in it. No project commits these. */
const packagingLeftovers = ["*.egg-info/*", ".cargo-ok"];

/** A new repository whose last two commits are the two versions, with the newer checked out. */
export async function releaseHistory({ registry, name, broken, fixed }: Release) {
  const { root, git } = testRepository({}, scratchFolder("release"));
  const commitVersion = async (version: string) => {
    const files = await publishedFiles(registry, name, version);
    // npm gives every file one date, so git would miss an edit that keeps a file's size.
    git("read-tree", "--empty");
    const leftOut = packagingLeftovers.map((glob) => `:!${glob}`);
    git("-C", files, "--git-dir", join(root, ".git"), "--work-tree", ".", "add", "--force", ".", ...leftOut);
    git("commit", "-q", "-m", version);
    return git("rev-parse", "HEAD");
  };
  const base = await commitVersion(broken);
  const commit = await commitVersion(fixed);
  git("reset", "-q", "--hard");
  return { root, base, commit };
}
