import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { asDispatcher } from "../../src/milestone/commands/running.ts";
import { isPauseAsked, newLedger } from "../../src/milestone/state/ledger.ts";
import { openRepository } from "../../src/platform/repository.ts";
import type { MilestoneView } from "../../src/protocol/milestone.ts";
import { testRepository } from "../support/repository.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { finish, milestoneScene, packet, states } from "./scene.ts";

const started = { type: "started", name: "m", base: "base", plan: null, inherited: [] } as const;

async function begun() {
  const repository = await openRepository(testRepository({}).root);
  const ledger = newLedger(repository, "first", started);
  return {
    repository,
    ledger,
    isPausedForNext: () => asDispatcher(repository, async () => isPauseAsked(repository)),
  };
}

test("a pause between tasks starts no other, and the next run goes on", async () => {
  const { milestones, run } = await milestoneScene([packet("a")], { a: finish("a") });
  let pausing: Promise<unknown>;
  const paused = await run({}, { onMilestone: () => (pausing ??= milestones.halt("pause")) });
  await pausing;
  expect([paused.status, paused.reason.code, paused.tasks[0].attempts]).toEqual(["paused", "paused", 0]);
  expect(states(await run())).toEqual({ a: "verified 1" });
});

test("a pause shows at once while the Planner writes the tasks", async () => {
  let seen: MilestoneView | undefined;
  const pausing = async () => {
    seen = await milestones.halt("pause");
    return { status: 401 };
  };
  const { milestones, owner, choices } = await milestoneScene([], { planner: [pausing] });
  owner.commit({ "plan.md": "# Two jobs\n\n## Acceptance criteria\n\n- a.txt says done\n" });
  await Promise.allSettled([milestones.start(join(owner.root, "plan.md"), choices)]);
  expect(seen).toMatchObject({ status: "paused", driven: true, tasks: [], reason: { code: "paused" } });
});

test("a stop aborts the second checkpoint's checks, wherever they run, and costs no launch", async () => {
  const folder = scratchFolder();
  const [slow, begun] = [join(folder, "slow"), join(folder, "begun")];
  const check = `if test -e "${slow}"; then touch "${begun}"; sleep 600; fi; grep -q done b.txt`;
  const { milestones, owner, run } = await milestoneScene([packet("a")], { a: finish("a"), b: finish("b") });
  const stopped = async <T>(running: Promise<T>) => {
    await vi.waitFor(() => expect(existsSync(begun)).toBe(true), { timeout: 120_000 });
    rmSync(begun);
    await milestones.halt("stop");
    return running;
  };
  owner.write(packet("b", { checks: { b: check }, depends_on: ["a"], inputs: ["a.txt", "b.txt"] }));
  const onMilestone = ({ tasks }) => tasks[0].state === "verified" && writeFiles(folder, { slow: "" });

  writeFiles(folder, { slow: "" });
  expect(await stopped(run().catch((error) => error))).toMatchObject({
    code: "cancelled",
    message: expect.stringContaining("before its tasks began"),
  });
  expect(await milestones.status()).toBeNull();
  rmSync(slow);

  const atDispatch = await stopped(run({}, { onMilestone }));
  expect([atDispatch.reason.code, states(atDispatch)]).toEqual(["paused", { a: "verified 1", b: "ready 0" }]);
  expect((await stopped(run())).status).toBe("paused");

  rmSync(slow);
  expect(states(await run())).toEqual({ a: "verified 1", b: "verified 1" });
});

test("a milestone that was killed in its first check is not gone on with", async () => {
  const { owner, milestones, run } = await milestoneScene([packet("a")], { a: finish("a") });
  newLedger(await openRepository(owner.root), "killed", { ...started, base: owner.base });
  const head = owner.commit({ "b.txt": "later" });
  expect((await milestones.status()).status).toBe("paused");
  expect(await run()).toMatchObject({ status: "complete", base: head });
});

test("a pause also holds for a milestone that the same dispatcher then begins", async () => {
  const { repository, ledger, isPausedForNext } = await begun();
  ledger.append({ type: "pause", asked: true });
  expect(newLedger(repository, "second", started).read().pauseAsked).toBe(true);
  expect(await isPausedForNext()).toBe(false);
});

test("a pause file of version 1 holds until the next dispatcher starts", async () => {
  const { repository, isPausedForNext } = await begun();
  writeFiles(repository.stateDir, { "milestones/halt": "" });
  expect([isPauseAsked(repository), await isPausedForNext()]).toEqual([true, false]);
});

test("a newer ledger is refused, and no pause is lifted in it", async () => {
  const { ledger, isPausedForNext } = await begun();
  ledger.append({ type: "pause", asked: true });
  appendFileSync(ledger.file, '{"version":3}\n');
  const newer = readFileSync(ledger.file, "utf8");
  await isPausedForNext();
  expect(() => ledger.read()).toThrow(/newer Assay/);
  expect(readFileSync(ledger.file, "utf8")).toBe(newer);
});
