import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { brokenSum, testRepository } from "../support/repository.ts";

const line = (runId: string, at: number) =>
  `${JSON.stringify({ version: 1, at, runId, revision: 1, status: "active", type: "started" })}\n`;
const logOf = (lane: string) => `.git/assay/lanes/${lane}/events.jsonl`;

test("each event comes once, also from a new lane and from a line that was caught half written", async () => {
  const { root, write } = testRepository(brokenSum);
  const half = line("half", 102);
  write({ [logOf("main")]: line("earlier", 99) + line("first", 100) + half.slice(0, 20) });
  const heard: string[] = [];
  const project = await openProject(root);
  onTestFinished(project.watchEvents(100, ({ lane, runId }) => heard.push(`${lane} ${runId}`)));
  const expectHeard = (...events: string[]) => expect.poll(() => heard, { timeout: 30_000 }).toEqual(events);
  await expectHeard("main first");

  appendFileSync(join(root, logOf("main")), half.slice(20) + line("last", 103));
  write({ [logOf("side")]: line("other", 104) });

  await expectHeard("main first", "main half", "main last", "side other");
});
