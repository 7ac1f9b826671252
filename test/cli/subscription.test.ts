import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { fix, honestAgent, launch, objective } from "../support/cli.ts";
import { call, type Step, say } from "../support/model-server.ts";
import { decoyHome, decoyServer, sandboxTestWith } from "../support/sandbox.ts";
import { assayHome } from "../support/scratch.ts";
import { quickScenario } from "./quick.ts";

const sandboxTest = sandboxTestWith("curl -V");
const shell = (command: string) => call("shell", { command });

/** A small agent with a decoy login, whose own host is the scripted model. The sandbox is on. */
async function subscribed(agent: Step[] = honestAgent, { fault = "", files = ["~/.tiny/login"] } = {}) {
  const ownersHome = decoyHome({
    ".tiny/login": "LOGIN",
    ".gemini/login": "NESTED",
    ".gemini/other": "DECOY",
    ".codex/auth.json": "DECOY",
  });
  const { repository, model } = await quickScenario({ agent });
  const tiny = {
    command: process.execPath,
    args: [resolve("test/fixtures/agents/tiny-agent.mjs"), fault],
    env: { URL: model.baseUrl, MODEL: "own" },
    subscription: { files, hosts: [new URL(model.baseUrl).host] },
  };
  const home = assayHome({ executor: "tiny", agents: { tiny } });
  const assay = (...words: string[]) => launch(repository.root, words, { ASSAY_HOME: home }).ended;
  const judge = ["--judge-model", "openai-compatible/scripted", "--base-url", model.baseUrl];
  const run = (...words: string[]) => assay("run", objective, "--json", ...judge, ...words);
  return { repository, model, ownersHome, assay, judge, run };
}

sandboxTest(
  "an agent on its own login gets that login and its hosts and no others, and its budget is checked between turns",
  async () => {
    const { address, seen } = await decoyServer();
    const { run, assay, model, ownersHome } = await subscribed(
      [
        shell(
          `cat ~/.gemini/login ~/.gemini/other "$(readlink ~/.tiny/login | sed 's/.tiny.login//')"/.gemini/other "$(readlink ~/.tiny/login | sed 's/.tiny.login//')"/.codex/auth.json; curl -s -m 20 --noproxy '' http://${address}/; printf RENEWED > ~/.gemini/login`,
        ),
        say("CLOSING-WORDS"),
        ...honestAgent,
      ],
      { files: ["~/.tiny/login", ".gemini/login"] },
    );
    const limited = await run("--tokens", "5");
    expect(limited.json).toMatchObject({ status: "budget_limited", usage: { estimated: false } });
    expect(model.requests.agent).toHaveLength(2);

    const { json } = await assay("resume", "--tokens", "1M", "--json");

    expect(json).toMatchObject({ status: "complete", sandbox: true, answer: "sum now adds." });
    expect(json.usage).toMatchObject({
      tokens: model.served.input + model.served.output,
      selfReported: true,
    });
    expect(model.requests.agent[1]?.text).toContain("NESTED");
    expect(model.requests.agent[1]?.text).not.toContain("DECOY");
    expect(seen.connections).toBe(0);
    expect(readFileSync(join(ownersHome, ".gemini/login"), "utf8")).toBe("RENEWED");
    for (const command of ["status", "usage"])
      expect((await assay(command)).stdout).toContain("self-reported");
    expect((await assay("log")).stdout).not.toContain("CLOSING-WORDS");
  },
);

sandboxTest("an agent that reports no usage is held to its budget by an estimate", async () => {
  const { run, model } = await subscribed([shell("true"), say("Soon.")], { fault: "secretive" });

  expect((await run("--tokens", "5")).json).toMatchObject({
    status: "budget_limited",
    usage: { estimated: true },
  });
  expect(model.requests.agent).toHaveLength(2);
});

sandboxTest("a link that it leaves in its home does not cost the Owner their login", async () => {
  const swap = shell('to=$(dirname "$(readlink ~/.tiny/login)"); rm -r ~/.tiny; ln -s "$to" ~/.tiny');
  const { run, assay, ownersHome } = await subscribed([
    swap,
    fix,
    call("crash", {}),
    say("Done."),
    say("Done."),
  ]);
  await run();

  expect((await assay("resume")).exitCode).toBe(0);
  expect(readFileSync(join(ownersHome, ".tiny/login"), "utf8")).toBe("LOGIN");
});

test("the evaluator still needs a model", async () => {
  const { assay } = await subscribed();
  expect(await assay("run", objective, "--json")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/evaluator.*--judge-model/s),
  });
});

test.each([
  [".tiny/gone", /no login.*~\/\.tiny\/gone.*Log in/s],
  ["~/../login", /below your home folder/],
])("the login file %s is refused before the run starts", async (file, message) => {
  const { run } = await subscribed(honestAgent, { files: [file] });
  expect(await run()).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(message) });
});

sandboxTest("it is not measured, and cannot run a milestone", async () => {
  const { assay, judge, repository, model } = await subscribed();
  repository.commit({ "plan.md": "# Sum\n\n## Criteria\n\n- sum adds\n" });
  const refusal = /cannot run a milestone's tasks/;

  expect(await assay("milestone", "start", "plan.md", "--json", ...judge)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(refusal),
  });
  expect(model.served.input).toBe(0);
  expect((await assay("doctor", "--json", ...judge)).stdout).toMatch(refusal);
});
