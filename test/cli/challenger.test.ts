import { expect, test } from "vitest";
import { example, examplePath, fit, fittedSum, sumTests } from "../support/challenge.ts";
import { fix, held, launch, objective, scenario } from "../support/cli.ts";
import { agree, call, dismiss, handIn, say, write } from "../support/model-server.ts";
import { sandboxTestWith } from "../support/sandbox.ts";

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
  expect(json.verdict.witnesses).toContainEqual({ check: "test", test: "adds tens", origin: "challenger" });
  expect(model.requests.agent[2].text).toContain('test("adds other numbers"');
  expect(model.requests.judge).toHaveLength(2);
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
