import { expect, test } from "vitest";
import { honestAgent, objective } from "../support/cli.ts";
import { call, say } from "../support/model-server.ts";
import { quickScenario } from "./quick.ts";

test("a question blocks the run until say answers it, the evaluator and the log get both, and a mere reply claims nothing", async () => {
  const { run, assay, model } = await quickScenario({
    agent: [
      call("ask_owner", { question: "Floats too?", choices: ["yes", "no"] }),
      ...honestAgent,
      say("It has multiply already."),
    ],
  });
  expect(await run(objective)).toMatchObject({
    exitCode: 3,
    stdout: expect.stringMatching(/Floats too\?[\s\S]*Choices: yes \| no/),
  });
  expect((await assay("say", "Only", "integers")).exitCode).toBe(0);
  expect((await assay("resume")).exitCode).toBe(0);
  expect(model.requests.agent[1]?.text).toContain("Only integers");
  expect(model.requests.judge.at(-1)?.text).toMatch(/Floats too\?.*Only integers/s);

  await assay("say", "Add multiply");
  const { json, exitCode } = await assay("resume", "--json");
  expect([exitCode, json.revision, json.criteria.length]).toEqual([0, 1, 1]);
  expect(json).toMatchObject({ answer: "It has multiply already.", answerTo: "Add multiply" });
  expect((await assay("log")).stdout).toMatch(
    /Floats too\?.*Only integers.*does not cover it.*multiply already/s,
  );
});
