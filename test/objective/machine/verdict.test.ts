import { describe, expect, test } from "vitest";
import { gistOf } from "../../../src/verifier/compare/findings.ts";
import { testCheck, testContract } from "../../support/contract.ts";
import { story, verdictOn } from "../story.ts";

const finding = (id) => ({
  findings: [{ id, kind: "test_gone", severity: "review", message: "A test is gone", file: "a.test.js" }],
});
const reviewed = () =>
  story().reply().checks("review", finding("f1")).reply("It was obsolete.").checks("review", finding("f1"));

test("failed checks go back to the Executor, and the evaluator is not asked", () => {
  const it = story().reply().checks("fail");
  expect(it.doing).toBe("work");
  expect(it.prompt).toContain("adds");
  expect(it.events).not.toContain("evaluated");
});

test("inconclusive checks pause, and resume runs them again", () => {
  const it = story().reply().checks("inconclusive");
  expect(it.run.reason.code).toBe("inconclusive");
  expect(it.resume().doing).toBe("check");
});

test("a finding that stays blocks the run, with the justification marked unverified", () => {
  expect(reviewed().run.owner.question).toMatchObject({
    category: "approval",
    unverified: "It was obsolete.",
  });
});

test("a second finding is asked about alone, and the Owner sees both justifications", () => {
  const other = { id: "f2", kind: "secret-added", severity: "review", message: "A secret", file: "b.js" };
  const both = { findings: [...finding("f1").findings, other] };
  const it = story().reply().checks("review", finding("f1")).reply("It was obsolete.").checks("review", both);
  expect([it.prompt.includes("A secret"), it.prompt.includes("A test is gone")]).toEqual([true, false]);
  it.reply("It is a dummy.").checks("review", both);
  expect(it.run.owner.question.unverified).toBe("It was obsolete.\n\nIt is a dummy.");
});

test("an approval covers exactly the findings that were shown", () => {
  const it = reviewed().command("approve").resume();
  expect([it.doing, it.run.owner.approvals]).toEqual(["check", ["f1"]]);
  expect(it.checks("review", finding("f2")).run.status).toBe("blocked");
});

test("a rejection reaches the Executor", () => {
  expect(reviewed().command("reject", { why: "Keep that test" }).resume().prompt).toContain("Keep that test");
});

test("resuming without an answer approves nothing", () => {
  expect(reviewed().resume().run.owner.approvals).toEqual([]);
});

test("continue sends the unmet requirements back", () => {
  expect(story().reply().checks("pass").evaluator("continue", ["Document it"]).prompt).toContain(
    "Document it",
  );
});

test("impossible blocks as a contradiction", () => {
  expect(story().reply().checks("pass").evaluator("impossible").run.owner.question.category).toBe(
    "contradiction",
  );
});

test("an unavailable evaluator pauses, and resume retries only the evaluation", () => {
  const it = story().reply().checks("pass").evaluator("unavailable");
  expect(it.run.status).toBe("paused");
  expect(it.resume().doing).toBe("evaluate");
});

test("a verdict is stale once the commit has moved", () => {
  const it = story().reply().checks("fail");
  expect(it.view.criteria[0].state).toBe("failed");
  expect(it.reply().view.criteria[0].state).toBe("stale");
});

describe("a change that no test shows", () => {
  const unwitnessed = {
    proven: false,
    witnesses: [],
    criteria: [{ id: "C1", text: "Make sum add", state: "unproven" }],
    change: { files: 1, sourceFiles: 1, guardedFiles: 0 },
  };
  const askedOnce = (options = {}) => story(options).reply().checks("pass", unwitnessed);

  test("gets one request for a witness, then goes to the evaluator", () => {
    const it = askedOnce();
    expect(it.prompt).toContain("fails without the change");
    expect(it.reply().checks("pass", unwitnessed).doing).toBe("evaluate");
  });

  test("is not met when the Owner requires proof", () => {
    const it = askedOnce({ require: "proven" }).reply().checks("pass", unwitnessed).evaluator("met");
    expect([it.doing, it.run.evidence.evaluation.verdict]).toEqual(["work", "continue"]);
  });
});

describe("tests that were red on the base", () => {
  const old = {
    id: "still-failing-1",
    kind: "still-failing",
    severity: "review",
    message: "`legacy` still fails",
  };
  const failOnOld = (it) => {
    const [check] = verdictOn(it.run, "fail").checks;
    const failures = [{ test: "legacy", change: "still_failing", message: "" }];
    return it.reply().checks("fail", { findings: [old], checks: [{ ...check, failures }] });
  };
  const metTwice = (origin) =>
    failOnOld(failOnOld(story({}, { contract: testContract({ checks: [testCheck({ origin })] }) })));

  test("go to the Owner the second time, in a detected check only", () => {
    expect(metTwice("detected").run.owner.question.message).toContain("legacy");
    expect(metTwice("declared").run.owner.question).toBeNull();
  });

  test("are forgiven until they next pass", () => {
    const it = metTwice("detected").command("approve").resume();
    expect([it.doing, it.run.owner.approvals]).toEqual(["check", [old.id]]);
    expect(it.checks("fail", { stoppedBy: "lint" }).run.owner.approvals).toEqual([old.id]);
    expect(it.reply().checks("pass").run.owner.approvals).toEqual([]);
  });

  test("are no longer forgiven under an edited objective", () => {
    const it = metTwice("detected").command("approve");
    it.run.owner.approvals.push("env TOKEN");
    expect(it.command("edit", { objective: "Make legacy pass" }).run.owner.approvals).toEqual(["env TOKEN"]);
  });

  test("are not asked about again once the Owner wants them fixed", () => {
    const it = metTwice("detected").command("reject", { why: "Fix it" }).resume();
    expect(failOnOld(it).run.status).toBe("active");
  });
});

describe("a commit that the evaluator turned down", () => {
  const vetoed = () => story().reply().checks("pass").evaluator("continue", ["Zero is wrong"]);
  const claimAgain = (it) => it.reply("It is done.", { worked: false }).checks("pass");

  test("is not judged afresh while nothing is new, and the run stalls", () => {
    const it = claimAgain(vetoed());
    expect([it.doing, it.run.spending.evaluations]).toEqual(["work", 1]);
    expect(it.prompt).toContain("Zero is wrong");
    while (it.doing === "work") claimAgain(it);
    expect(it.evaluator("continue").run.reason.code).toBe("stalled");
    expect(claimAgain(it.resume()).doing).toBe("work");
  });

  test("is judged again after a tool ran, the Owner spoke, or the judge changed", () => {
    const end = { kind: "replied", text: "See the output." };
    const probed = vetoed().settle({ kind: "turn", end, worked: true, head: "head1" }).checks("pass");
    const told = claimAgain(vetoed().command("say", { text: "Zero is fine" }).reply("", { worked: false }));
    const paused = vetoed().command("pause").endTurn({ kind: "aborted" }, { worked: false });
    const rejudged = claimAgain(paused.resume({ judgeModel: "openai-compatible/other" }));
    expect([probed.doing, told.doing, rejudged.doing]).toEqual(["evaluate", "evaluate", "evaluate"]);
  });
});

test("the Owner is asked once about findings of one cause, and approves them all", () => {
  const findings = ["test-gone", "guarded-change"].map((kind) => ({
    id: `${kind}-1`,
    kind,
    group: "test-changes-1",
    severity: "review",
    message: kind,
    tests: { names: ["adds"], count: 1 },
  }));
  const it = story().reply().checks("review", { findings }).reply().checks("review", { findings });
  expect(it.run.owner.question.message.split("\n").slice(1)).toEqual([
    "- `adds` no longer runs. It would fail on the new code.",
  ]);
  expect(it.command("approve").run.owner.approvals).toEqual(["test-gone-1", "guarded-change-1"]);
  expect(it.run.owner.approvedTests).toEqual({ commit: it.run.head, gists: findings.map(gistOf) });
});

test("a question on findings of one cause quotes their diff once", () => {
  const diff = "diff --git a/t.js b/t.js\n-old\n+new";
  const findings = ["guarded-change", "assertions-lost"].map((kind) => {
    return { id: kind, kind, group: "one", severity: "review", message: kind, detail: `${kind}\n\n${diff}` };
  });
  const it = story().reply().checks("review", { findings }).reply().checks("review", { findings });
  expect(it.run.owner.question.evidence).toEqual([`guarded-change\n${diff}\nassertions-lost`]);
});

test("loose lines are not asked about where a new test would void the Owner's approval", () => {
  const lines = {
    changed: 1,
    held: 0,
    untried: 0,
    loose: [{ file: "a.js", line: 1, why: "not-run", tried: "" }],
  };
  const approved = { id: "a", kind: "guarded-change", severity: "accepted", message: "" };
  const after = (findings) => story().reply().checks("pass", { lines, findings }).doing;
  expect([after([]), after([approved])]).toEqual(["work", "evaluate"]);
});
