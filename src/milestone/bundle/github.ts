import { execa } from "execa";
import * as z from "zod";
import { parseJson } from "../../platform/jsonl.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";

const timeoutMs = 120_000;
const notLoggedInExit = 4;

const pullRequestSchema = z.object({
  number: z.number(),
  url: z.url(),
  isDraft: z.boolean().default(false),
  isCrossRepository: z.boolean().default(false),
});
export type PullRequest = z.infer<typeof pullRequestSchema>;

/** `repo` is `HOST/OWNER/NAME`. Without it, gh finds the repository from the remotes in `root`. */
export interface GitHub {
  root: string;
  repo: string | null;
}

export interface Proposal {
  branch: string;
  base: string | undefined;
  title: string;
  body: string;
  draft: boolean;
}

/** A fork may have a branch of the same name, and its pull request is someone else's. */
export async function findPullRequest(github: GitHub, branch: string): Promise<PullRequest | undefined> {
  const fields = Object.keys(pullRequestSchema.shape).join(",");
  const output = await pr(github, ["list", "--head", branch, "--state", "open", "--json", fields]);
  const listed = z.array(pullRequestSchema).safeParse(parseJson(output)).data;
  if (listed) return listed.find(({ isCrossRepository }) => !isCrossRepository);
  throw new AssayError("gh_failed", "gh did not answer with a list of pull requests.", "Update gh.");
}

/** Returns its address. */
export function createPullRequest(
  github: GitHub,
  { branch, base, title, body, draft }: Proposal,
): Promise<string> {
  const flags = [...baseFlag(base), ...(draft ? ["--draft"] : [])];
  return pr(github, ["create", "--head", branch, "--title", title, "--body-file", "-", ...flags], body);
}

/** The title is left as people may have edited it. */
export async function updatePullRequest(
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
