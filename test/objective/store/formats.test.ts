import { cpSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { describe, expect, test } from "vitest";
import { openTranscript } from "../../../src/agent/conversation.ts";
import { openProject } from "../../../src/assay.ts";
import { pendingAccess } from "../../../src/contract/access.ts";
import { contractHash, tiedCriteria } from "../../../src/contract/contract.ts";
import { ToolLog } from "../../../src/objective/runner/operations.ts";
import { version } from "../../../src/objective/store/format.ts";
import { journalIn } from "../../../src/objective/store/journal.ts";
import { openLaneStore } from "../../../src/objective/store/lane-store.ts";
import { archiveOf, momentLog } from "../../../src/objective/store/run-store.ts";
import { appendLine, linesFromEnd } from "../../../src/platform/jsonl.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import { noTokens } from "../../../src/protocol/usage.ts";
import { gapsWith } from "../../../src/verifier/compare/gaps.ts";
import { testContract } from "../../support/contract.ts";
import { say, write } from "../../support/model-server.ts";
import { brokenSum, fixedSum, testRepository } from "../../support/repository.ts";
import { writeFiles } from "../../support/scratch.ts";
import { scene } from "../scene.ts";

/** One folder for each version of the formats, recorded by `npm run bench -- formats VERSION`. */
const fixtures = join(import.meta.dirname, "../../fixtures/formats");
const recorded = readdirSync(fixtures);

const linesOf = (file) => [...linesFromEnd(file)].map(({ value }) => value);

const replayed = (value) =>
  journalIn({ path: "journal", append: expect.fail, linesFromEnd: () => [{ value, offset: 0 }] }).replay();

/** A run or a moment with its fields where that version kept them. */
function asStored(run, version) {
  if (version > 1) return run;
  const { policy, worktree, todos, answer, reopened, owner, progress, guards, spending } = run;
  return {
    ...run,
    ...run.delivery,
    ...run.conversation,
    ...run.evidence,
    ...worktree,
    ...owner,
    ...spending,
    task: policy?.task && { ...policy.task, outputCap: policy.outputCap, failure: run.failure },
    worktree: worktree?.path,
    filesStale: worktree?.stale,
    todos: todos.items,
    todosRevision: todos.revision,
    ownerTodos: todos.held,
    lessons: todos.lessons,
    answer: answer?.text ?? null,
    answerTo: answer?.to ?? null,
    reopenedAt: reopened.commit,
    followUp: reopened.followUp,
    receipts: owner?.acknowledgements,
    checkpoint: progress,
    worked: progress.worked,
    guards: { ...guards, rateLimits: guards?.outage?.waits ?? 0, outageSince: guards?.outage?.since },
    context: { requests: spending?.context.sizes, window: spending?.context.window },
  };
}

/** A repository whose private state is the fixture. */
async function restored(fixture) {
  const { root } = testRepository({ "README.md": "A project\n" });
  const repository = await openRepository(root);
  cpSync(join(fixtures, fixture), repository.stateDir, { recursive: true });
  const store = openLaneStore(repository, "main", expect.fail);
  const files = (pattern) => {
    const found = globSync(pattern, { cwd: repository.stateDir, absolute: true });
    expect(found, pattern).not.toEqual([]);
    return found;
  };
  return { repository, store, runId: store.read().id, files, project: await openProject(root) };
}

describe.each(recorded)("private state of %s", (fixture) => {
  test("shows its run, turns and usage", async () => {
    const { project } = await restored(fixture);
    const lane = project.lane();
    expect(lane.status()).toMatchObject({
      status: "complete",
      answer: "sum now adds.",
      lessons: ["Decision: no rounding"],
      verdict: { outcome: "pass", proven: true },
      criteria: [{ id: "C1", state: "proven" }],
    });
    expect(lane.turns().map(({ turn }) => turn)).toEqual([0, 1, 2]);
    expect(project.lane("other").status()).toBeNull();
    expect(project.usage()).toMatchObject({ requests: 7, inputTokens: 700, outputTokens: 70 });
  });

  test("can be replayed from every entry of its journals, and loses no value", async () => {
    const { files } = await restored(fixture);
    for (const path of files("lanes/*/journal.jsonl")) {
      for (const { value } of linesFromEnd(path)) {
        const { run, damaged } = replayed(value);
        expect(damaged).toBe(0);
        if (value.type === "put") expect(asStored(run, value.version)).toMatchObject(value.run);
      }
    }
  });

  test("opens without a role that is added later", async () => {
    const { store } = await restored(fixture);
    const [entry] = linesOf(store.journalFile);
    delete (entry.run.spending ?? entry.run).usage.byRole.evaluator;
    expect(replayed(entry).run.spending.usage.byRole.evaluator).toEqual(noTokens);
  });

  test("loses no event, activity, turn or archived run", async () => {
    const { repository, store, runId } = await restored(fixture);
    for (const log of [
      store.events,
      store.activity(runId),
      momentLog(repository, runId),
      archiveOf(repository),
    ]) {
      const written = linesOf(log.file);
      const read = [...log.newestFirst()].map((entry, index) => {
        const { version } = written[index];
        return {
          ...entry,
          version,
          run: entry.run && asStored(entry.run, version),
          moment: entry.moment && asStored(entry.moment, version),
        };
      });
      expect(written).not.toEqual([]);
      expect(read).toMatchObject(written.map(({ checksum: _, ...entry }) => entry));
    }
  });

  test("loses no message or tool call of a conversation", async () => {
    const { files } = await restored(fixture);
    for (const file of files("runs/*/sessions/*/transcript.jsonl")) {
      const written = linesOf(file).map(({ message }) => message);
      const transcript = openTranscript(dirname(file));
      expect(transcript.damagedLines).toBe(0);
      expect(transcript.history().entries.map(({ message }) => message)).toMatchObject(written.reverse());
    }
    for (const file of files("runs/*/sessions/*/tools.jsonl"))
      expect(new ToolLog(dirname(file)).lastNumber ?? 0).toBe(linesOf(file).length);
  });

  test("keeps a waiting command and the Owner's approvals", async () => {
    const { repository, store, runId } = await restored(fixture);
    expect(store.inbox.pending()).toMatchObject([{ runId, command: { type: "say", text: "Subtract too." } }]);
    expect(pendingAccess(repository, testContract({ env: ["SUM_PRECISION", "OTHER"] }))).toEqual([
      "env OTHER",
    ]);
  });
});

test("the fields that version 1 gained after its release keep their values", async () => {
  const [entry] = linesOf(join(fixtures, "version-1/lanes/main/journal.jsonl"));
  const { options, guards, usage } = entry.run;
  const run = {
    ...entry.run,
    task: { milestone: "m", id: "a", attempt: 2, binding: "b", outputCap: 500, failure: "It failed." },
    options: { ...options, effort: "high", costUsd: 2 },
    guards: { ...guards, cuts: 1, replies: 2, rateLimits: 3, outageSince: 4 },
    usage: { ...usage, unpriced: true },
    checkout: "linked",
    vetoed: "c1",
    reopenedAt: "c2",
    followUp: "Also zero",
    answerTo: "Why?",
    ownerWords: { latest: [{ kind: "say", question: null, text: "Why?" }], dropped: 1 },
    answered: ["executor"],
    refusedHosts: ["a.test:443"],
  };
  const read = replayed({ ...entry, run }).run;
  expect(asStored(read, 1)).toMatchObject(run);
  expect(read.policy).toMatchObject({ branch: "wt/m/a", endsAtSetback: true, endsAtRejection: true });
});

describe("what version 1 only implied", () => {
  const [entry] = linesOf(join(fixtures, "version-1/lanes/main/journal.jsonl"));
  const opened = (fields) => replayed({ ...entry, run: { ...entry.run, ...fields } }).run;
  const verdictWith = (fields) => opened({ verdict: { ...entry.run.verdict, ...fields } }).evidence.verdict;

  test("its gaps keep their words, get their types, and still close", () => {
    const gaps = [
      "C1 has no witness in checks that pass: nothing shows that it failed before and holds now.",
      "C2 rests on the change's own tests, and no evaluator has found them to the point.",
      "Check a:lint was left out. Nothing matches.",
      "Check test has witnesses that came with the change: its author chose what they test.",
      "No check was declared or detected, so nothing was run. Name one with --check or in .assay/config.yaml.",
      "The checks ran without a sandbox.",
      "Something else.",
    ];
    const criteria = ["unproven", "self-tested"].map((state, at) => ({ id: `C${at + 1}`, text: "", state }));
    const verdict = verdictWith({ gaps, criteria });
    expect(verdict.gaps).toEqual(gaps);
    expect(gapsWith(verdict, [])).toEqual([
      { kind: "skipped-check", check: "a:lint", summary: "Nothing matches." },
      { kind: "own-witnesses", check: "test" },
      { kind: "no-checks" },
      { kind: "no-sandbox" },
      { kind: "note", text: "Something else." },
    ]);
  });

  test.each([
    ["a.js", "a.js: sum: adds\nb.js: rounds\nand 3 more", { names: ["sum: adds", "rounds"], count: 5 }],
    [undefined, "sum: adds", { names: ["sum: adds"], count: 1 }],
  ])("a forgiven finding in the file %s names its tests", (file, detail, tests) => {
    const finding = { id: "f", kind: "still-failing", message: "", severity: "accepted", file, detail };
    expect(verdictWith({ findings: [finding] }).findings).toEqual([{ ...finding, tests }]);
  });

  test("an objective whose base had no checks is tied to later ones, and keeps its verdict", () => {
    const criteria = [{ ...entry.run.contract.criteria[0], checks: [], preserves: [] }];
    const contract = { ...entry.run.contract, checks: [], criteria };
    const verdict = { ...entry.run.verdict, contract: contractHash(contract) };
    const run = opened({ status: "paused", contract, verdict });
    expect(tiedCriteria(run.contract, [{ id: "test" }])).toMatchObject([{ checks: ["test"] }]);
    expect(run.evidence.verdict.contract).toBe(contractHash(run.contract));
  });
});

test("a run of version 1 takes its waiting command, goes on, and rewinds and forks into its old turns", async () => {
  const agent = [write("sum.js", fixedSum["sum.js"]), say("Done."), say("It adds.")];
  const { owner, lane, request } = await scene({ agent }, brokenSum);
  const repository = await openRepository(owner.root);
  const source = join(fixtures, "version-1");
  const [{ run }] = linesOf(join(source, "lanes/main/journal.jsonl"));
  // The fixture has no commits or folders of its own, so this project's stand in for them.
  for (const path of globSync("**", { cwd: source })) {
    const text = readFileSync(join(source, path), "utf8")
      .replace(/\b[0-9a-f]{40}\b/g, owner.git("rev-parse", "HEAD"))
      .replaceAll(dirname(run.worktree), repository.worktreesDir);
    writeFiles(repository.stateDir, { [path]: text });
  }
  const { journalFile, inbox } = openLaneStore(repository, "main", expect.fail);
  const old = readFileSync(journalFile, "utf8");

  const resumed = await lane.resume({ baseUrl: request.baseUrl });
  expect(resumed).toMatchObject({ id: run.id, status: "complete", answer: "It adds.", turn: 3 });
  expect(resumed.criteria.map(({ text }) => text)).toEqual(["Make sum add", "Subtract too."]);
  expect(inbox.pending()).toEqual([]);
  expect(readFileSync(journalFile, "utf8").startsWith(old)).toBe(true);
  expect(linesOf(journalFile)[0].version).toBe(version);

  expect(await lane.fork("new", 3)).toMatchObject({ turn: 3, head: resumed.head });
  expect(await lane.fork("old", 2)).toMatchObject({ turn: 2, lessons: ["Decision: no rounding"] });
  expect(await lane.rewind(1)).toMatchObject({ turn: 1, revision: 1, lessons: [], head: resumed.base });
  expect(lane.turns().map(({ turn }) => turn)).toEqual([0, 1, 2, 3]);

  const files = globSync("**/*.{json,jsonl}", { cwd: repository.stateDir, absolute: true });
  for (const file of files) {
    const records = file.endsWith(".json") ? [JSON.parse(readFileSync(file, "utf8"))] : linesOf(file);
    for (const record of records) expect(record.version, file).toBeTypeOf("number");
  }
});

test("the turns and the archive of a newer version are refused", async () => {
  const { repository, runId } = await restored("version-1");
  for (const log of [momentLog(repository, runId), archiveOf(repository)]) {
    appendLine(log.file, { version: version + 1 });
    expect(() => log.latest(1)).toThrow(/newer Assay/);
  }
});
