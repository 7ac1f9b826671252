import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import * as z from "zod";
import { assertOwner } from "../objective/host.ts";
import { parseJson } from "../platform/jsonl.ts";
import type { Repository } from "../platform/repository.ts";
import { lastLine } from "../platform/text.ts";
import { AssayError } from "../protocol/errors.ts";
import type { PlanDecision, PlanRequest } from "../protocol/planning.ts";
import { tell } from "./checkpoint.ts";
import { assertOpenTo, reviewedPlan } from "./reviews.ts";

const outcomeSchema = z.object({
  decision: z.enum(["approved", "annotated", "dismissed"]),
  feedback: z.string().trim().default(""),
});

/** A relative entry of PATH could name a program that the repository brought. */
export function findPlannotator(): string | undefined {
  const { PATH = "", PATHEXT = "" } = process.env;
  const names = PATHEXT.split(";").map((extension) => `plannotator${extension}`);
  const folders = PATH.split(delimiter).filter((folder) => isAbsolute(folder));
  return folders
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((file) => existsSync(file));
}

export async function annotate(
  repository: Repository,
  id: string,
  request: PlanRequest,
): Promise<PlanDecision | null> {
  assertOwner();
  const stillOpen = () => {
    const plan = reviewedPlan(repository, id);
    assertOpenTo(repository, plan, []);
    return plan;
  };
  const { decision, feedback } = await ask(repository.root, stillOpen().path, request);
  if (decision === "dismissed" || (decision === "annotated" && !feedback)) return null;
  try {
    stillOpen();
  } catch (error) {
    if (!(error instanceof AssayError) || !feedback) throw error;
    const message = `${error.message} Your feedback was:\n${feedback}`;
    throw new AssayError(error.code, message, "Review the plan as it is now.");
  }
  if (decision === "annotated") return { type: "rework", feedback };
  return { type: "run", ...(feedback && { notes: feedback }) };
}

async function ask(cwd: string, path: string, { signal, onActivity }: PlanRequest) {
  const program = findPlannotator();
  if (!program)
    throw new AssayError(
      "plannotator",
      "Plannotator is not on the PATH.",
      "Install it from https://plannotator.ai, or decide without it.",
    );
  const say = (text: string) => tell({ onActivity }, text);
  say("Waiting for your decision in Plannotator");
  const running = execa(program, ["annotate", path, "--gate", "--json"], {
    cwd,
    stdin: "ignore",
    reject: false,
    cancelSignal: signal,
  });
  // Where it can open no browser, it prints the page's address there.
  createInterface(running.stderr).on("line", (line) => line.trim() && say(line));
  const { failed, stdout, stderr, shortMessage = "" } = await running;
  signal?.throwIfAborted();
  const outcome = failed ? undefined : outcomeSchema.safeParse(parseJson(lastLine(stdout))).data;
  if (outcome) return outcome;
  throw new AssayError(
    "plannotator",
    `Plannotator gave no decision. ${stdout.trim() || lastLine(stderr) || shortMessage}`.trim(),
    "Update it to a version whose `annotate` takes --gate and --json, or decide without it.",
  );
}
