import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { choiceIn } from "../../src/cli/commands/talk.ts";
import { fix, honestAgent, objective } from "../support/cli.ts";
import { agree, call, say } from "../support/model-server.ts";
import { answering, withTerminal } from "../support/terminal.ts";
import { quickScenario } from "./quick.ts";

const question = call("ask_owner", { question: "Floats too?", choices: ["With floats", "Integers only"] });

test("an answer with --resume goes on, a question changes nothing, and a cleared run can still be read", async () => {
  const claim = call("update_objective", { status: "complete", confidence: 0.8 });
  const { run, assay, repository } = await quickScenario({
    judge: [say("Not JSON"), agree],
    agent: [question, fix, claim, say("Mind the floats."), say("It subtracted.")],
  });
  const { id } = (await run(objective, "--json")).json;
  const resumed = await assay("approve", "--resume");
  expect(resumed.exitCode).toBe(0);
  expect(resumed.stdout).toMatch(
    /Mind the floats.*confidence at 0\.8\. That is its own word.*working \d+s · checking \d/s,
  );
  expect(resumed.stderr).not.toContain("Mind the floats");

  expect(readFileSync(join(repository.root, ".git/assay/lanes/main/events.jsonl"), "utf8")).toMatch(
    /"evaluated".*"requests":2,"timeouts":0,"corrections":1/,
  );

  expect((await assay("ask", "Why?", "--json")).json.answer).toBe("It subtracted.");
  await assay("clear");
  expect((await assay("history")).stdout).toMatch(new RegExp(`^${id} .*${objective}\\n +complete`));
  expect((await assay("log", "--run", id.slice(0, 3))).stdout).toMatch(
    /Mind the floats.*Why\?.*It subtracted/s,
  );
  expect(await assay("status", "--run", "nope")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("assay history"),
  });
});

withTerminal(
  "a terminal takes the answer in place, and never what was typed before the question",
  async () => {
    const { repository, modelFlags, model } = await quickScenario({
      agent: [question, say("They round badly."), ...honestAgent],
    });
    const words = [...modelFlags, "run", objective];
    const { exitCode, stdout } = await answering(
      repository.root,
      words,
      ["? Why ask", "2"],
      "assay apply\nls",
    );
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining("They round badly.")]);
    expect(model.requests.agent[1].text).toContain("on the side:\n\nWhy ask");
    expect(model.requests.agent[2].text).toContain("The Owner says:\n\nIntegers only");
  },
);

test("a number picks a choice, unless it is one itself", () => {
  expect(["1", "2", "0", "3"].map((typed) => choiceIn(typed, ["2", "four"]))).toEqual(["2", "2", "0", "3"]);
  expect(choiceIn("2", ["yes", "no"])).toBe("no");
});
