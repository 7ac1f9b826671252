import { expect, test } from "vitest";
import { withCriterion } from "../../../src/contract/revise.ts";
import { type Verdict, verdictSchema } from "../../../src/protocol/verdict.ts";
import { type Candidate, verifyThrough } from "../../../src/verifier/pipeline.ts";
import { nodeTests, scenario } from "../scenario.ts";

type Files = Parameters<typeof scenario>[0];

const project = {
  "package.json": '{ "type": "module" }',
  "sum.js": "export function sum(a, b) {\n  return a - b;\n}\n",
  "test/sum.test.js": nodeTests({ "adds zero": "code.sum(4, 0) === 4" }),
};
const fixed = project["sum.js"].replace("-", "+");
const tests = (more: Record<string, string>) => ({
  "test/sum.test.js": nodeTests({ "adds zero": "code.sum(4, 0) === 4", ...more }),
});
const adds = { adds: "code.sum(2, 3) === 5" };

async function changing(files: Files, change: Files, terms?: Parameters<typeof scenario>[1]) {
  const made = await scenario(files, terms);
  const commit = made.commit(change);
  const input = { ...made.bench, base: made.base, commit, accepted: [], inRun: false, hearing: null };
  const verify = async (more: Partial<Candidate> = {}) =>
    verdictSchema.parse(await verifyThrough({ ...input, mutate: 100_000, ...more }));
  return { ...made, head: commit, verify };
}

test("a verdict tells held lines from loose ones, resumes after an abort, and then answers from the cache", async () => {
  const more = [
    "export function big(n) {\n  return (\n    n > 10\n  );\n}",
    "export function half(n) {\n  return n / 2;\n}\n",
  ];
  const { verify, timesRun } = await changing(project, {
    "sum.js": `\uFEFF${fixed}${more.join("\n")}`.replaceAll("\n", "\r\n"),
    ...tests({ ...adds, big: "code.big(20) === true && code.big(1) === false" }),
  });
  await verify({ mutate: "off" });
  const before = timesRun("node --test");
  const stop = new AbortController();
  const watch = setInterval(
    () => timesRun("node --test") >= before + 3 && stop.abort(new Error("Stopped.")),
    5,
  );
  await expect(verify({ signal: stop.signal }).finally(() => clearInterval(watch))).rejects.toThrow(
    "Stopped.",
  );

  const { outcome, lines, criteria } = await verify();
  expect([outcome, criteria[0]?.state]).toEqual(["pass", "self-tested"]);
  expect(lines).toMatchObject({
    changed: 3,
    held: 1,
    untried: 0,
    loose: [
      { file: "sum.js", line: 10, why: "not-run" },
      { file: "sum.js", line: 6, why: "mutation", tried: expect.stringContaining("`>` became `>=`") },
    ],
    heldRanges: [{ file: "sum.js", ranges: [[2, 2]] }],
  });
  const resumed = timesRun("node --test");
  expect((await verify()).lines).toEqual(lines);
  expect(timesRun("node --test")).toBe(resumed);
  await verify({ mutate: 200_000 });
  expect(timesRun("node --test")).toBe(resumed);
});

const unrun = {
  "sum.js": `${project["sum.js"]}export function half(n) {\n  return n / 3;\n}\n`,
  ...tests({ "has half": "typeof code.half === 'function'" }),
};

test("a test that runs no changed line is no witness, but only once that is shown", async () => {
  const { verify } = await changing(project, unrun);
  const hurried = await verify({ mutate: 1 });
  expect(hurried).toMatchObject({ criteria: [{ state: "self-tested" }], lines: { held: 0, untried: 1 } });
  expect(hurried.lines?.isExhausted).toBeUndefined();
  const verdict = await verify();
  expect(verdict).toMatchObject({
    outcome: "pass",
    criteria: [{ state: "unproven" }],
    witnesses: [],
    fixedCount: 0,
  });
  expect(verdict.typedGaps?.map(({ kind }) => kind)).toEqual(["unrun-change", "no-sandbox", "no-witness"]);
});

test("a follow-up whose own lines no test runs loses its witness, and the work before it keeps its own", async () => {
  const { verify, commit, head, bench } = await changing(project, { "sum.js": fixed, ...tests(adds) });
  const later = commit({
    "sum.js": unrun["sum.js"].replace("-", "+"),
    ...tests({ ...adds, "has half": "typeof code.half === 'function'" }),
  });
  const verdict = await verify({ commit: later, contract: withCriterion(bench.contract, "Halve", head) });
  expect(verdict.lines).toMatchObject({ changed: 2, held: 1, untried: 0 });
  expect(verdict.criteria.map(({ state }) => state)).toEqual(["self-tested", "unproven"]);
  expect(verdict.witnesses.map(({ test }) => test)).toEqual(["adds"]);
});

test("a mutant that hangs and floods its output is noticed", async () => {
  const loop = "export function sum(a, b) {\n  while (b-- !== 0) console.log(a++);\n  return a;\n}\n";
  const { verify } = await changing(
    { ...project, "sum.js": loop.replace("!== 0", "> 9") },
    { "sum.js": loop, ...tests(adds) },
  );
  expect((await verify()).lines).toMatchObject({ changed: 1, held: 1 });
});

test("a lookup that the change overlooked is loose, and counts only then", async () => {
  const store = (key: string) =>
    `const all = new Set(["a"]);\nexport function has(key) {\n  return all.has(${key});\n}\nexport function drop(key) {\n  return all.delete(key);\n}\n`;
  const { verify, commit } = await changing(
    { ...project, "sum.js": project["sum.js"] + store("key") },
    { "sum.js": project["sum.js"] + store("key.trim()"), ...tests({ trims: "code.has(' a')" }) },
  );
  expect((await verify()).lines).toMatchObject({
    changed: 2,
    held: 1,
    loose: [{ line: 9, why: "mutation" }],
  });
  const meant = commit(tests({ trims: "code.has(' a') && !code.drop(' a')" }));
  expect((await verify({ commit: meant })).lines).toMatchObject({ changed: 1, held: 1, loose: [] });
});

const script = (first: string, second: string) =>
  `one() {\n  echo ${first}\n}\n\ntwo() {\n  echo ${second}\n}\n`;
const shellProject = { "lib.sh": script("0", "2"), "test.sh": '. ./lib.sh\n[ "$(one)" = 1 ]\n' };

test("in a language with no mutations, a hunk that can be put back is loose, except in a refactoring", async () => {
  const { verify, bench } = await changing(
    shellProject,
    { "lib.sh": script("1", "3") },
    { check: { run: "sh test.sh" } },
  );
  expect((await verify()).lines).toMatchObject({ held: 1, untried: 0, loose: [{ line: 6, why: "revert" }] });
  const criteria = bench.contract.criteria.map((each) => ({
    ...each,
    checks: [],
    preserves: ["test"],
    implicit: undefined,
  }));
  const { lines } = await verify({ contract: { ...bench.contract, criteria } });
  expect(lines).toMatchObject({ changed: 2, held: 0, untried: 2, isExhausted: true });
});

const many = (count: number, file: (index: number) => [string, string]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => file(index)));

test("a step that minds only the text of a file holds no line, however many files come before it", async () => {
  const earlier = many(20, (index) => [`a${index}.sh`, `echo ${index}\n`]);
  const change = { ...earlier, "lib.sh": script("1", "2"), "expected.txt": script("1", "2") };
  const files = { ...shellProject, "expected.txt": shellProject["lib.sh"] };
  const { verify } = await changing(files, change, { check: { run: "diff -q lib.sh $(echo expected).txt" } });
  const { outcome, lines } = await verify();
  expect([outcome, lines?.changed, lines?.held]).toEqual(["pass", 21, 0]);
  expect(lines?.loose.map(({ file }) => file)).not.toContain("lib.sh");
});

test("measuring changes neither what the checks report nor the Owner's files", async () => {
  const { verify, git, write } = await changing(project, { "sum.js": fixed, ...tests(adds) });
  write({ "sum.js": "// Work in progress.\n" });
  const owned = () => [git("status", "--porcelain", "--ignored"), git("diff"), git("for-each-ref")];
  const reported = ({ outcome, checks, witnesses, findings }: Verdict) => [
    outcome,
    checks,
    witnesses,
    findings,
  ];
  const [before, unmeasured] = [owned(), reported(await verify({ mutate: "off" }))];
  const measured = await verify();
  expect(measured.lines).toMatchObject({ changed: 1, held: 1 });
  expect([reported(measured), reported(await verify({ mutate: "off" }))]).toEqual([unmeasured, unmeasured]);
  expect(owned()).toEqual(before);
});

test("a mutant that does not build holds nothing", async () => {
  const terms = { build: ["! grep -q 'a - b' sum.js"] };
  const files = { ...project, "sum.js": project["sum.js"].replace("a - b", "(a - b) * 1") };
  const { verify } = await changing(files, { "sum.js": fixed, ...tests(adds) }, terms);
  expect(await verify()).toMatchObject({
    outcome: "pass",
    lines: { held: 0, untried: 1, isExhausted: true },
  });
});

test("2,000 changed files end with the time, and none that no test loads is held", async () => {
  const added = many(2000, (index) => [`src/${index}.js`, `export const f = (n) => n + ${index};\n`]);
  const broken = { "src/broken.js": "export function f( {\n" };
  const { verify } = await changing(project, { ...added, ...broken, ...tests({ more: "true" }) });
  const { outcome, lines } = await verify({ mutate: 500 });
  expect([outcome, lines?.changed, lines?.held]).toEqual(["pass", 2001, 0]);
  expect(lines?.untried).toBeGreaterThan(1800);
});

test("a file that only moved has no changed lines", async () => {
  const files = { ...project, "old.js": "export function half(n) {\n  return n / 2;\n}\n" };
  const { verify } = await changing(files, { "old.js": null, "new.js": files["old.js"] });
  expect((await verify()).lines).toMatchObject({ changed: 0 });
});
