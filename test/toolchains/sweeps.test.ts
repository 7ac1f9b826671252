import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import type { Shell } from "../../src/platform/shell.ts";
import { testsOf } from "../../src/verifier/compare/comparison.ts";
import { verifyThrough } from "../../src/verifier/pipeline.ts";
import { mutantsOf } from "../verifier/reach-scenario.ts";
import { scenario } from "../verifier/scenario.ts";

type Files = Record<string, string>;

const mocha = `node "${resolve("node_modules/mocha/bin/mocha.js")}" --timeout 0`;
const jest = `node "${resolve("node_modules/jest/bin/jest.js")}" --config '{"testRegex":"/test/","transform":{},"testTimeout":600000}'`;

/** Sweeps each text in place of `sum.js` or `sum.ts`. Gives the test that caught it, `begun`, or `unreached`. */
async function swept(project: Files, texts: string[], command = mocha) {
  const path = "sum.ts" in project ? "sum.ts" : "sum.js";
  const mutants = texts.map((text) => ({ path, start: 0, base64: btoa(text) }));
  const trial = { sweep: { mutants, caught: [] }, files: [`test/${path}`] };
  const [run] = await mutantsOf(command, project, [trial]);
  return texts.map((_, index) => {
    const last = testsOf(run ?? null).findLast(({ name }) => name === String(index));
    return last ? (last.message ?? "begun") : "unreached";
  });
}

const sum = (body: string) => `exports.sum = (a, b) => { ${body} };`;
const [right, wrong] = [sum("return a + b"), sum("return a - b")];
const adds = "test/sum.js › adds";
const projectWith = (body = "") => ({
  "sum.js": right,
  "test/sum.js": `const assert = require("assert"), fs = require("fs"), { sum } = require("../sum.js");
    it("adds", async () => { ${body}; assert.equal(sum(2, 3), 5); });`,
});

test.each([
  ["commonjs", "exports.sum =", 'const assert = require("assert"), { sum } = require("../sum.js");'],
  ["module", "export const sum =", 'import assert from "assert"; import { sum } from "../sum.js";'],
])("one Mocha process loads each mutant anew, as a %s", async (type, head, imports) => {
  const code = (body: string) => `let calls = 0; ${head} (a, b) => ${body};`;
  const project = {
    "package.json": JSON.stringify({ type }),
    "sum.js": code("a + b"),
    "test/root.js": "beforeEach(function () { this.two = 2; }); it('is not chosen', () => { throw 1; });",
    "test/sum.js": `${imports} describe("sum", () => {
      it("of none", () => assert.equal(sum(0, 0), 0));
      it("adds", function () { assert.equal(sum(this.two, 3), 5); });
    });`,
  };
  const bodies = ["a - b", "a + b + (calls++ > 1)", "(((", "a + b || 1", "process.exit(0)", "0"];
  expect(await swept(project, bodies.map(code))).toEqual([
    ...["test/sum.js › sum › adds", "begun", "begun"],
    ...["test/sum.js › sum › of none", "begun", "unreached"],
  ]);
});

test.each([
  ["a global", "globalThis.left = 1", "globalThis.left"],
  ["a variable", "process.env.LEFT = 1", "process.env.LEFT"],
  ["a temporary file", "fs.writeFileSync(os.tmpdir() + '/left', '')", "fs.existsSync(os.tmpdir() + '/left')"],
  ["a file", "fs.writeFileSync('left', '')", "fs.existsSync('left')"],
  ["a timer", "Math.left = setTimeout(() => {}, 1e6)", "Math.left"],
])("%s that one mutant leaves gets no other caught", async (_, leave, isLeft) => {
  const code = (body: string) => `const fs = require("fs"), os = require("os"); ${sum(body)}`;
  const mutants = [wrong, code(`${leave}; return a + b`), code(`return ${isLeft} ? 0 : a + b`)];
  expect(await swept(projectWith(), mutants)).toEqual([adds, "begun", expect.not.stringContaining(adds)]);
});

test("one Jest process loads each mutant anew, and stops at one that leaves a file", async () => {
  const project = projectWith();
  project["test/sum.js"] +=
    'describe("a (sum)", () => { it("of none", () => assert.equal(sum(0, 0), 0)); });';
  const counting = `let calls = 0; ${sum("return a + b + (calls++ > 1)")}`;
  const leaving = sum("require('fs').writeFileSync('left', ''); return 0");
  const mutants = [wrong, counting, "(((", sum("return a + b || 1"), leaving, wrong];
  expect(await swept(project, mutants, jest)).toEqual([
    ...[adds, "begun", "begun"],
    ...["test/sum.js › a (sum) › of none", "begun", "unreached"],
  ]);
});

test("a test that fails for what an earlier mutant or run has left catches nothing", async () => {
  const spoiler = sum("Math.left = true; return a + b");
  const spoiled = projectWith("const { left } = Math; Math.left = false; assert(!left)");
  expect(await swept(spoiled, [wrong, right, spoiler, right])).toEqual([adds, "begun", "begun", "begun"]);
  const alternating = projectWith("Math.odd = !Math.odd; assert(Math.odd)");
  expect(await swept(alternating, [right, right, right])).toEqual(["begun", "begun", "begun"]);
});

test.each(["--require ./setup.js", "--parallel --jobs 2"])("nothing is swept under %s", async (flags) => {
  const project = { ...projectWith(), "setup.js": 'require("./sum.js");' };
  expect(await swept(project, [wrong], `${mocha} ${flags}`)).toEqual(["unreached"]);
});

test("a sweep keeps to a .mocharc, with its root hooks and its loader of TypeScript", async () => {
  const code = (body: string) => `export const sum = (a: number, b: number): number => ${body};`;
  const project = {
    ".mocharc.json": JSON.stringify({ spec: "test/*.ts", require: ["./loader.cjs", "./hooks.cjs"] }),
    "loader.cjs": `const { readFileSync } = require("fs");
      require.extensions[".ts"] = (module, file) => module._compile(
        readFileSync(file, "utf8").replaceAll(": number", "").replace("export const ", "exports."), file);`,
    "hooks.cjs": "exports.mochaHooks = { beforeEach() { this.two = 2; } };",
    "sum.ts": code("a + b"),
    "test/sum.ts": `const assert = require("assert"), { sum } = require("../sum");
      it("adds", function () { const five: number = sum(this.two, 3); assert.equal(five, 5); });`,
  };
  const caught = "test/sum.ts › adds";
  const bodies = ["a - b", "b + a", "(((", "0"];
  expect(await swept(project, bodies.map(code))).toEqual([caught, "begun", "begun", caught]);
});

test("a mutant that ends a shared process, or floods and hangs in it, misleads no other", async () => {
  const change = {
    "sum.js": `${right}
      exports.square = (n) => n * n;
      exports.less = (n) => n - n;
      exports.check = (ok, quit) => ok || quit();
      exports.both = (n) => n + n;
      exports.one = (n) => n / n;
      exports.wait = (isDone, spin) => isDone || spin();
      exports.big = (n) => n > 10;\n`,
    "test/more.js": `const assert = require("assert"), fs = require("fs"), code = require("../sum.js");
      const spin = () => { for (;;) try { fs.writeSync(1, "spinning ".repeat(1000)); } catch {} };
      it("counts", () => assert.equal([code.square(4), code.less(4), code.both(4), code.one(4)].join(), "16,0,8,1"));
      it("check", () => { code.check(true, () => process.exit(0)); });
      it("wait", () => { code.wait(true, spin); });
      it("big", () => assert(code.big(20) && !code.big(1)));`,
  };
  const { bench, base, commit } = await scenario(projectWith(), { check: { run: mocha } });
  const sweepEnds: string[] = [];
  // Time is up when a flood has passed the limit of the output, and never by the clock.
  const shell: Shell = {
    ...bench.shell,
    async run(command) {
      const flooded = new AbortController();
      let bytes = 0;
      const onOutput = ({ length }: Buffer) => {
        bytes += length;
        if (bytes > 2e6) flooded.abort();
      };
      const signal = AbortSignal.any([flooded.signal, command.signal ?? flooded.signal]);
      const background = { onStart() {}, onOutput };
      const result = await bench.shell.run({ ...command, timeoutMs: 600_000, signal, background });
      const ended = flooded.signal.aborted ? "timed_out" : result.ended;
      const scope = join(command.env.ASSAY_HOOKS ?? "", "scope.json");
      if (existsSync(scope) && JSON.parse(readFileSync(scope, "utf8")).sweep)
        sweepEnds.push(result.exitCode === 0 ? "quit" : ended);
      return { ...result, ended };
    },
  };
  const range = { base, commit: commit(change), accepted: [], inRun: false, hearing: null };
  const { lines } = await verifyThrough({ ...bench, ...range, shell, mutate: 600_000 });
  expect(sweepEnds.slice(0, 2)).toEqual(["quit", "timed_out"]);
  expect(lines).toMatchObject({
    changed: 7,
    held: 4,
    untried: 0,
    loose: [{ line: 4 }, { line: 7 }, { line: 8 }],
  });
});

test("sweeps spare starts of the runner, and change no line's standing", async () => {
  const change = {
    "sum.js": `${right}\nexports.twice = (n) => n * 2;\nexports.less = (n) => n - 3;\nexports.big = (n) => n > 10;\n`,
    "test/more.js": `const assert = require("assert"), { twice, less, big } = require("../sum.js");
      it("twice", () => assert.equal(twice(4), 8));
      it("less", () => assert.equal(less(7), 4));
      it("big", () => assert(big(20) && !big(1)));`,
  };
  async function measured(build: string[]) {
    const { bench, base, commit, timesRun } = await scenario(projectWith(), { check: { run: mocha }, build });
    // No trial is cut off, however slow the machine.
    const shell: Shell = { ...bench.shell, run: (line) => bench.shell.run({ ...line, timeoutMs: 600_000 }) };
    const range = { base, commit: commit(change), accepted: [], inRun: false, hearing: null };
    const { lines } = await verifyThrough({ ...bench, ...range, shell, mutate: 600_000 });
    return { lines, starts: timesRun(mocha) };
  }
  const [together, apart] = [await measured([]), await measured(["true"])];
  expect(together.lines).toMatchObject({ changed: 3, held: 2, untried: 0, loose: [{ line: 4 }] });
  expect(together.lines).toEqual(apart.lines);
  expect(together.starts).toBeLessThan(apart.starts);
});
