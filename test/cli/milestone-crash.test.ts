import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { finish, milestoneScene, packet, states } from "../milestone/scene.ts";
import { held, launch } from "../support/cli.ts";
import { say, write } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";

async function crashScene(...story: Parameters<typeof milestoneScene>) {
  const { owner, model, choices } = await milestoneScene(...story);
  const flags = ["--model", choices.model, "--base-url", choices.baseUrl, "--sandbox", "off", "--json"];
  const start = () => launch(owner.root, ["milestone", "run", ...flags]);
  return {
    owner,
    run: () => start().ended,
    async runAndKill(moment: () => Promise<unknown>) {
      const { child, ended } = start();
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
