import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { honestAgent, objective } from "../support/cli.ts";
import { call } from "../support/model-server.ts";
import { quickScenario } from "./quick.ts";

const shell = (command: string) => call("shell", { command });
const asksAbout = (command: string) => ({
  status: "blocked",
  question: { category: "approval", message: expect.stringContaining(`\n\n${command}`) },
});

test("only `approve` lets a command run, and only that very command", async () => {
  const [one, other] = [shell("mkdir one"), shell("mkdir one two")];
  const { run, assay } = await quickScenario({ agent: [one, one, one, other, ...honestAgent] });
  const resume = async () => (await assay("resume", "--json")).json;
  const { json } = await run(objective, "--approve-commands", "--json");
  const made = () => ["one", "two"].filter((name) => existsSync(join(json.worktree, name)));
  expect(json).toMatchObject(asksAbout("mkdir one"));

  await assay("say", "I approve");
  expect(await resume()).toMatchObject(asksAbout("mkdir one"));
  expect(made()).toEqual([]);

  await assay("approve");
  expect(await resume()).toMatchObject(asksAbout("mkdir one two"));
  await assay("reject", "One is enough");
  expect(await resume()).toMatchObject({ status: "complete" });
  expect(made()).toEqual(["one"]);
});

test("the question hides no part of a command", async () => {
  const { run, model } = await quickScenario({
    agent: [shell(`echo ${"x".repeat(5000)}`), shell("echo a\r\u001b[2K\u202eb")],
  });
  const { json } = await run(objective, "--approve-commands", "--json");

  expect(model.requests.agent[1]?.text).toContain("too long");
  expect(json).toMatchObject(asksAbout(String.raw`"echo a\r\u001b[2K\u202eb"`));
});
