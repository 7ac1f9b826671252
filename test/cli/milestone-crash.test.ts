import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { finish, milestoneScene, packet, states } from "../milestone/scene.ts";
import { held, launch } from "../support/cli.ts";
import { say, write } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";

async function crashScene(...story: Parameters<typeof milestoneScene>) {
  const { owner, model, project, choices } = await milestoneScene(...story);
  const flags = ["--model", choices.model, "--base-url", choices.baseUrl, "--sandbox", "off", "--json"];
  const start = (command = ["run"]) => launch(owner.root, ["milestone", ...command, ...flags]);
  return {
    owner,
    project,
    run: (command?: string[]) => start(command).ended,
    async runAndKill(moment: () => Promise<unknown>, command?: string[]) {
      const { child, ended } = start(command);
      await moment();
      child.kill("SIGKILL");
      await ended;
    },
    sessionsSeen: () =>
      model.requests.agent.filter(({ messages }) => messages.every(({ role }) => role !== "assistant"))
        .length,
  };
}

describe.skipIf(process.platform === "win32")("a killed milestone", () => {
  test("counts a kill in mid-turn as a launch, and gives no third after two", async () => {
    const [first, second] = [held(say("Finished.")), held(say("Finished."))];
    const { owner, run, runAndKill, sessionsSeen } = await crashScene([packet("a")], {
      a: [write("notes", "so far"), first.step, second.step, ...finish("a")],
    });

    await runAndKill(first.reached);
    await runAndKill(second.reached);
    const { exitCode, json } = await run();

    expect([exitCode, states(json), sessionsSeen()]).toEqual([3, { a: "blocked 2" }, 2]);
    expect(json.tasks[0].question).toMatchObject({
      category: "attempts",
      evidence: [expect.stringContaining("died in mid-turn")],
    });
    expect(owner.git("show", `wt/${json.id}/a:notes`)).toBe("so far");
  });

  test("leaves the plan open if the Planner was at work, and keeps its last draft", async () => {
    const draft = (fields = {}) => Object.values(packet("a", { objective: "Do a.", ...fields }))[0];
    const mending = held(say("Unheard."));
    const { owner, project, run, runAndKill } = await crashScene([], {
      planner: [say(draft()), mending.step, say(draft({ objective: "Finish job a.", covers: ["C1"] }))],
      a: finish("a"),
    });
    owner.write({ "plan.md": "# Jobs\n\n## Acceptance criteria\n\n- It is done\n" });

    await runAndKill(mending.reached, ["start", "plan.md"]);
    expect((await project.plans.read(join(owner.root, "plan.md"))).decision).toBeNull();
    expect(existsSync(join(owner.root, ".assay/tasks/a.yaml"))).toBe(true);
    expect(states((await run(["start", "plan.md"])).json)).toEqual({ a: "verified 1" });
  });

  test("takes up every task that was at work, side by side as before, and names each in its progress", async () => {
    const [a, b] = [held(say("Finished.")), held(say("Finished."))];
    const { run, runAndKill } = await crashScene([packet("a"), packet("b")], {
      a: [a.step, ...finish("a")],
      b: [b.step, ...finish("b")],
    });

    await runAndKill(() => Promise.all([a.reached(), b.reached()]), ["run", "--parallel", "2"]);
    const { exitCode, json, stderr } = await run();

    expect([exitCode, states(json)]).toEqual([0, { a: "verified 2", b: "verified 2" }]);
    for (const id of ["a", "b"]) expect(stderr).toContain(`[${id}] Task ${id}: attempt 2 of 2`);
  });

  test("counts a kill during the checks as none", async () => {
    const marker = join(scratchFolder(), "checking");
    const slowOnce = `grep -q done a.txt && { test -e '${marker}' || { touch '${marker}'; sleep 60; }; }`;
    const { run, runAndKill, sessionsSeen } = await crashScene([packet("a", { checks: { a: slowOnce } })], {
      a: finish("a"),
    });

    await runAndKill(() => vi.waitUntil(() => existsSync(marker), { timeout: 60_000 }));
    const { exitCode, json } = await run();

    expect([exitCode, states(json), sessionsSeen()]).toEqual([0, { a: "verified 1" }, 1]);
  });
});
