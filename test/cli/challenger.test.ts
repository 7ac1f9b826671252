import { existsSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { example, examplePath, fit, fittedSum, sumTests } from "../support/challenge.ts";
import { fix, held, launch, objective, scenario } from "../support/cli.ts";
import { agree, call, dismiss, handIn, say, write } from "../support/model-server.ts";
import { brokenSum } from "../support/repository.ts";
import { sandboxTestWith } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";

const on = ["--challenge", "on", "--json"];
const finish = say("It is finished, says the Executor.");

test("an upheld test binds the Executor, who cannot weaken it, and is delivered with the change", async () => {
  const weaken = write(examplePath, sumTests({ "adds other numbers": [1, 1, 3] }));
  const { run, model, repository, assay } = await scenario({
    agent: [fit, finish, weaken, finish, fix, finish, say("sum adds.")],
    challenger: [handIn(example), handIn({ "test/more.test.js": sumTests({ "adds tens": [10, 20, 30] }) })],
  });
  const { json } = await run(objective, ...on);

  expect(json.status).toBe("complete");
  expect(json.verdict.challenge).toMatchObject({
    tests: 2,
    counterExamples: [],
    mended: ["adds other numbers"],
  });
  expect(json.verdict.witnesses).toContainEqual(
    expect.objectContaining({ check: "test", test: "adds tens", origin: "challenger" }),
  );
  expect(model.requests.agent[2].text).toContain('test("adds other numbers"');
  expect(model.requests.judge).toHaveLength(2);
  expect(model.requests.judge[1].text).toContain('| test("adds tens"');
  expect(model.requests.challenger).toHaveLength(2);
  expect(model.requests.challenger[1].text).not.toContain("says the Executor");
  expect(repository.git("show", `${json.branch}:${examplePath}`)).toBe(example[examplePath].trim());
  expect((await assay("usage", "--json")).json.byRole.challenger).toMatchObject({ input: 200, output: 20 });
});

test("the Owner sees a disputed test, and may insist on it or set it aside", async () => {
  const dispute = call("update_objective", { status: "complete", reason: "Ones are special." });
  const { run, assay, model, repository } = await scenario({
    agent: [fit, finish, dispute, dispute, say("sum adds.")],
    challenger: [handIn(example)],
  });
  const asked = (await run(objective, ...on)).json;
  expect(asked).toMatchObject({ status: "blocked", reason: { code: "disputed_test" } });
  expect(asked.question.evidence[0]).toContain("sum(1, 1)");
  expect(asked.question.unverified).toBe("Ones are special.");

  await assay("reject", "They are not.");
  expect((await assay("resume", "--json")).json.reason.code).toBe("disputed_test");
  expect(model.requests.agent[3].text).toContain("They are not.");

  await assay("approve");
  const { json } = await assay("resume", "--json");
  expect(json.status).toBe("complete");
  expect(json.verdict.challenge.counterExamples).toMatchObject([{ upheld: false }]);
  expect(repository.git("ls-tree", "-r", "--name-only", json.branch)).not.toContain(examplePath);
  expect(model.requests.challenger).toHaveLength(1);
});

test("of a file with an upheld test and a dismissed one, only the first must pass", async () => {
  const mixed = sumTests({ "adds other numbers": [1, 1, 2], "stops at ten": [9, 9, 10] });
  const { run } = await scenario({
    agent: [fit, finish, write("note.txt", "Thinking."), finish, fix, finish, say("sum adds.")],
    challenger: [handIn({ [examplePath]: mixed }), say("Nothing more.")],
    judge: [dismiss("T2"), agree],
  });
  const { json } = await run(objective, ...on);
  expect(json).toMatchObject({ status: "complete", evaluations: 2 });
  expect(json.verdict.challenge.counterExamples).toMatchObject([{ test: "stops at ten", upheld: false }]);
});

test("a run that is killed twice during the Challenger goes on without paying a third time", async () => {
  const [first, second] = [held(say("")), held(say(""))];
  const { start, assay, model, repository } = await scenario({ challenger: [first.step, second.step] });
  for (const [step, begin] of [
    [first, () => start(objective, ...on)],
    [second, () => launch(repository.root, ["resume"])],
  ]) {
    const { child, ended } = begin();
    await step.reached();
    child.kill("SIGKILL");
    await ended;
  }
  const { json } = await assay("resume", "--json");
  expect(json.status).toBe("complete");
  expect(json.verdict.gaps.join()).toContain("it has run twice");
  expect(model.requests.challenger).toHaveLength(2);
});

test("a run that is killed while the tests are tried goes on with the same tests", async () => {
  const [reached, released] = ["reached", "released"].map((name) => `${scratchFolder()}/${name}`);
  const waitsOnBase = `${example[examplePath]}import fs from "node:fs";
if (sum(2, 3) !== 5) fs.writeFileSync("${reached}", "");
while (sum(2, 3) !== 5 && !fs.existsSync("${released}")) await new Promise((go) => setTimeout(go, 50));`;
  const { start, assay, model } = await scenario({
    agent: [fit, finish, fix, finish, say("sum adds.")],
    challenger: [handIn({ [examplePath]: waitsOnBase }), say("I find nothing.")],
  });
  const { child, ended } = start(objective, ...on);
  await vi.waitUntil(() => existsSync(reached), { timeout: 60_000 });
  child.kill("SIGKILL");
  writeFileSync(released, "");
  await ended;
  const { json } = await assay("resume", "--json");
  expect(json).toMatchObject({
    status: "complete",
    verdict: { challenge: { mended: ["adds other numbers"] } },
  });
  expect(model.requests.challenger).toHaveLength(2);
});

sandboxTestWith()(
  "it is sent no key, granted value or hidden test, and changes nothing of the Owner's",
  async () => {
    const secrets = { OPENAI_API_KEY: "sk-made-up-4f9a1c77d2e0b3", SHOP_TOKEN: "tok9f3c1a7e55d04b2c8" };
    const config = `env: [SHOP_TOKEN]
checks:
  test: node --test test/*.test.js
  accept: { run: node --test accept/*.test.js, hidden: accept }
`;
    const look = () =>
      call("shell", {
        command: `env; ls -R; cat ${repository.root}/.git/assay/hidden/accept/*; echo > ${repository.root}/sum.js`,
      });
    const { repository, model } = await scenario({
      files: { ...brokenSum, ".assay/config.yaml": config },
      challenger: [look, say("I find nothing.")],
    });
    repository.write({
      ".git/assay/hidden/accept/unseen.test.js": sumTests({ "adds in private": [40, 2, 42] }),
    });
    const words = ["run", objective, "--model", "openai-compatible/scripted", "--base-url", model.baseUrl];
    const { json } = await launch(repository.root, [...words, "--allow-requests", ...on], secrets).ended;

    expect(json).toMatchObject({ status: "complete", verdict: { sandboxed: true } });
    const { text } = model.requests.challenger[1];
    expect(text).toContain("SHOP_TOKEN=[masked SHOP_TOKEN]");
    for (const kept of [...Object.values(secrets), "unseen.test.js", "in private", "node --test accept"])
      expect(text).not.toContain(kept);
    expect(repository.git("status", "--porcelain")).toBe("");
  },
);

test("verify says what it needs when it has no model to challenge with", async () => {
  const { assay } = await scenario();
  const { exitCode, stderr } = await assay("verify", "--challenge", "on");
  expect(exitCode).toBe(2);
  expect(stderr).toContain("--judge-model");
});

sandboxTestWith()("verify holds a change for review with the test, which the Owner can accept", async () => {
  const { assay, model, repository } = await scenario({
    challenger: [call("shell", { command: `cat sum.js; cat /dev/null > sum.js` }), handIn(example)],
  });
  repository.write(fittedSum);
  repository.git("commit", "-am", "Make sum add any two numbers");
  const judge = ["--judge-model", "openai-compatible/scripted", "--base-url", model.baseUrl];
  const verify = (...words: string[]) =>
    assay("verify", "--base", repository.base, ...judge, ...on, ...words);

  const { json } = await verify();
  expect(json).toMatchObject({ outcome: "review", proven: false, sandboxed: true });
  expect(json.challenge.counterExamples).toMatchObject([{ file: examplePath, kind: "unmet", upheld: true }]);
  const finding = json.findings.find(({ kind }) => kind === "counter-example");
  expect(finding.detail).toContain("sum(1, 1)");
  expect(model.requests.challenger[1].text).toContain("[exit code 0]");
  for (const { text } of [model.requests.challenger[0], model.requests.judge[0]])
    expect(text).toContain("Make sum add any two numbers");
  expect(repository.git("status", "--porcelain")).toBe("");

  expect((await verify("--accept", finding.id)).json.outcome).toBe("pass");
  expect(model.requests.challenger).toHaveLength(2);
});
