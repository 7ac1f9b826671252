import { existsSync, mkdirSync, readFileSync, renameSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { processExists } from "../../../src/platform/lease.ts";
import { call, say, write } from "../../support/model-server.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scene } from "../scene.ts";

/** A run whose Executor is inside a long command. */
async function busyRun(driving = {}) {
  const pidFile = join(scratchFolder(), "pid");
  const command = `echo $$ > '${pidFile}.new'; mv '${pidFile}.new' '${pidFile}'; exec sleep 300`;
  const story = await scene({ agent: [call("shell", { command }), write("done", ""), say("Done.")] });
  const stopped = story.lane.start(story.request, driving);
  await vi.waitUntil(() => existsSync(pidFile), { timeout: 60_000 });
  return { ...story, stopped, pid: Number(readFileSync(pidFile, "utf8")) };
}

test("a listener that throws pauses the run and ends its processes", async () => {
  const onActivity = ({ kind }) => {
    if (kind === "owner") throw new Error("The listener broke");
  };
  const { lane, stopped, pid } = await busyRun({ onActivity });

  await lane.steer({ type: "say", text: "Hello" });

  const paused = { status: "paused", reason: { message: expect.stringContaining("The listener broke") } };
  expect(await stopped).toMatchObject(paused);
  expect(lane.status()).toMatchObject(paused);
  expect(processExists(pid)).toBe(false);
  expect((await lane.resume({})).status).toBe("complete");
});

test("a journal that cannot be written stops the run and ends its processes", async () => {
  const interrupt = new AbortController();
  const { owner, lane, stopped, pid } = await busyRun({ signal: interrupt.signal });
  const journal = join(owner.root, ".git/assay/lanes/main/journal.jsonl");
  renameSync(journal, `${journal}.away`);
  mkdirSync(journal);

  interrupt.abort();

  expect((await stopped).reason?.message).toMatch(/EISDIR.*could not be recorded/);
  expect(processExists(pid)).toBe(false);
  rmdirSync(journal);
  renameSync(`${journal}.away`, journal);
  expect((await lane.resume({})).status).toBe("complete");
});
