import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { requireLedger } from "../../src/milestone/state/ledger.ts";
import { openLaneStore } from "../../src/objective/store/lane-store.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { say, write } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { botch, milestoneScene, packet, states } from "./scene.ts";

/** Hits the last `reach` bytes. Half of the hits are near the end of a line, where lines join and split. */
function damageTo(whole: Buffer, reach = whole.length) {
  const start = whole.length - reach;
  const ends = [...whole.keys()].filter((at) => at >= start && whole[at] === 0x0a);
  const place = fc.oneof(
    fc.noBias(fc.integer({ min: start, max: whole.length - 1 })),
    fc.tuple(fc.constantFrom(...ends), fc.nat(3)).map(([end, back]) => Math.max(start, end - back)),
  );
  const byte = fc.oneof(fc.noBias(fc.nat(255)), fc.constantFrom(...Buffer.from('\n01}", ')));
  return fc
    .oneof(
      fc.tuple(place, byte).map(([at, value]) => Buffer.from(whole).fill(value, at, at + 1)),
      place.map((at) => Buffer.from(whole).fill(0, at, Math.min(whole.length, at + 4096))),
    )
    .filter((bytes) => !bytes.equals(whole));
}

test("nothing wins a third launch: not damage to a ledger or a journal, an edited packet, a resume or a cleared lane", async () => {
  const { owner, project, run, model } = await milestoneScene([packet("a")], {
    a: [...botch("a"), ...botch("a")],
  });
  expect(states(await run())).toEqual({ a: "blocked 2" });
  const requests = model.requests.agent.length;
  const repository = await openRepository(owner.root);
  const { file: ledgerFile } = requireLedger(repository);
  const { journalFile } = openLaneStore(repository, "task-a", expect.fail);
  const lastEntry = readFileSync(journalFile, "latin1").split("\n").at(-2) ?? "";

  for (const { file, read, reach } of [
    { file: ledgerFile, read: (warn) => requireLedger(repository).read(warn) },
    {
      file: journalFile,
      read: (warn) => openLaneStore(repository, "task-a", warn).read(),
      reach: lastEntry.length + 2,
    },
  ]) {
    const whole = readFileSync(file);
    const before = read(expect.fail);
    fc.assert(
      fc.property(damageTo(whole, reach), (damaged) => {
        writeFileSync(file, damaged);
        const warnings: string[] = [];
        const after = () => read((warning: string) => warnings.push(warning));
        if (/^\{"version":[3-9],/m.test(damaged.toString())) expect(after).toThrow(/newer Assay/);
        else expect([after(), warnings]).toEqual([before, [expect.stringContaining("damaged line")]]);
        expect(readFileSync(file).equals(damaged)).toBe(true);
      }),
      { numRuns: 120, seed: 1 },
    );
    writeFileSync(file, whole);
  }

  const text = readFileSync(ledgerFile, "utf8");
  rmSync(`${ledgerFile}.copy`);
  for (const [from, to] of [
    ['"attempt":2', '"attempt":1'],
    ['"attempt":2', '"attempt"?2'],
    [/\n(?=.*"attempt":2)/, ""],
  ] as const) {
    writeFileSync(ledgerFile, text.replace(from, to));
    await expect(run()).rejects.toMatchObject({ code: "damaged_ledger" });
  }
  writeFileSync(ledgerFile, text.replace(/.*"attempt":2.*\n/, ""));
  expect(states(await run())).toEqual({ a: "blocked 2" });

  writeFileSync(ledgerFile, text);
  await expect(project.lane("task-a").resume({})).rejects.toMatchObject({ code: "task_run" });
  await project.lane("task-a").steer({ type: "clear" });
  owner.write(packet("a", { task_id: "A", constraints: ["Try harder"], attempt: 0 }));
  expect(states(await run()).A).toBe("blocked 2");
  expect(model.requests.agent).toHaveLength(requests);
});

test("a milestone whose repository moves in mid-turn goes on from the new place, on the same launch", async () => {
  const moved = join(scratchFolder(), "moved");
  const move = () => {
    renameSync(owner.root, moved);
    return say("Finished.");
  };
  const { owner, run, choices } = await milestoneScene([packet("a")], {
    a: [write("a.txt", "done\n"), move, say("Finished.")],
  });

  await expect(run()).rejects.toMatchObject({ code: "repository_gone" });

  expect(states(await (await openProject(moved)).milestones.run(choices))).toEqual({ a: "verified 1" });
  expect(existsSync(owner.root)).toBe(false);
});
