import { execa } from "execa";
import * as z from "zod";
import { redact } from "../model/redaction/redact.ts";
import { parseJson } from "../platform/jsonl.ts";
import { clip, oneLine } from "../platform/text.ts";
import { AssayError } from "../protocol/errors.ts";
import type { Words } from "../protocol/next-steps.ts";
import { printable } from "../protocol/printable.ts";
import type { Published } from "../protocol/publishing.ts";

const titleChars = 200;
const timeoutMs = 120_000;
const notLoggedInExit = 4;
/** Ends the body while the pull request is a draft by Assay's doing. Any other draft is a person's, and stays one. */
const ownDraftMark = "<!-- draft by assay -->";

const pullRequestSchema = z.object({
  number: z.number(),
  url: z.url(),
  title: z.string().optional(),
  body: z.string().default(""),
  baseRefName: z.string().optional(),
  isDraft: z.boolean().default(false),
  isCrossRepository: z.boolean().default(false),
});
type PullRequest = z.infer<typeof pullRequestSchema>;

/** `repo` is `HOST/OWNER/NAME`. Without it, gh finds the repository from the remotes in `root`. */
export interface GitHub {
  root: string;
  repo: string | null;
  /** What the Owner can do without gh, as the end of a sentence. */
  byHand: Words;
}

export interface Proposal {
  branch: string;
  base: string | undefined;
  title: string;
  /** The title that Assay gave last time. Any other is a person's, and stays. */
  formerTitle?: string;
  body: string;
  draft: boolean;
}

export async function titleFrom(text: string): Promise<string> {
  return clip(oneLine(printable(await redact(text))), titleChars);
}

/** A fork may have a branch of the same name, and its pull request is someone else's. */
export async function findPullRequest(github: GitHub, branch: string): Promise<PullRequest | undefined> {
  const fields = Object.keys(pullRequestSchema.shape).join(",");
  const output = await pr(github, ["list", "--head", branch, "--state", "open", "--json", fields]);
  const listed = z.array(pullRequestSchema).safeParse(parseJson(output)).data;
  if (listed) return listed.find(({ isCrossRepository }) => !isCrossRepository);
  throw new AssayError("gh_failed", "gh did not answer with a list of pull requests.", "Update gh.");
}

/** Opens the pull request of a branch that is pushed, or updates the `existing` one. */
export async function propose(
  github: GitHub,
  existing: PullRequest | undefined,
  proposal: Proposal,
): Promise<Published> {
  if (!existing) return { url: await createPullRequest(github, proposal), created: true };
  await updatePullRequest(github, existing, proposal);
  return { url: existing.url, created: false };
}

/** Returns its address. */
function createPullRequest(github: GitHub, { branch, base, title, body, draft }: Proposal): Promise<string> {
  const flags = [...baseFlag(base), ...(draft ? ["--draft"] : [])];
  return pr(
    github,
    ["create", "--head", branch, "--title", title, "--body-file", "-", ...flags],
    marked(body, draft),
  );
}

function marked(body: string, isOwnDraft: boolean): string {
  return isOwnDraft ? `${body}\n${ownDraftMark}\n` : body;
}

async function updatePullRequest(
  github: GitHub,
  { number, url, isDraft, title: present, body: formerBody }: PullRequest,
  { base, body: text, draft, formerTitle, title: proposed }: Proposal,
): Promise<void> {
  const isHeld = isDraft && !formerBody.split(/\r?\n/).includes(ownDraftMark);
  const body = marked(text, draft && !isHeld);
  // The mark comes before the draft and goes after it, so a failure in between cannot pass it for a person's.
  if (isDraft && !draft && !isHeld) await pr(github, ["ready", `${number}`]);
  const title = formerTitle !== undefined && present === formerTitle ? proposed : undefined;
  const flags = [...baseFlag(base), ...(title ? ["--title", title] : [])];
  await pr(github, ["edit", `${number}`, "--body-file", "-", ...flags], body).catch(() => {
    // Older versions of gh ask for classic projects on every edit, which GitHub has retired.
    const { host, pathname } = new URL(url);
    const path = `repos${pathname.replace(/\/pull\/\d+$/, "")}/pulls/${number}`;
    return gh(
      github,
      ["api", path, "--hostname", host, "--method", "PATCH", "--input", "-"],
      JSON.stringify({ body, base, title }),
    );
  });
  if (draft && !isDraft) await pr(github, ["ready", `${number}`, "--undo"]);
}

function baseFlag(base: string | undefined): string[] {
  return base ? ["--base", base] : [];
}

function pr(github: GitHub, args: string[], input = ""): Promise<string> {
  return gh(github, ["pr", ...args, ...(github.repo ? ["--repo", github.repo] : [])], input);
}

async function gh({ root, byHand }: GitHub, args: string[], input: string): Promise<string> {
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
      "Install it from https://cli.github.com, or ",
      ...[byHand].flat(),
    ]);
  }
  throw new AssayError(
    "gh_failed",
    `gh ${args[0]} ${args[1]} failed: ${timedOut ? "GitHub did not answer." : stderr.trim()}`,
    "Put that right (`gh auth status` tests the login), then publish again.",
  );
}
