import { expect, test } from "vitest";
import { reachOf } from "../reach-scenario.ts";

const calling = (body: string) =>
  `const assert = require("node:assert"), code = require("../code.js"); require("node:test").test("t", () => { ${body} });`;
const [a, b, c] = ["test/a.test.js", "test/b.test.js", "test/c.test.js"];
const project = {
  "code.js": `#!/usr/bin/env node
"use strict"
const limit = 2 // @load
function sign(n) { // @heading
  "use strict";
  if (n > limit) {
    return 1 // @large
  }
  switch (n) {
    case 0:
      return this; // @zero
    case -1:
      return -1; // @never
  }
}
// @comment
function unused() { return "é"; } // @unused
module.exports = { sign, unused };
`.replaceAll("\n", "\r\n"),
  "cli.js": "console.log(1); // @child",
  "alone.js": "exports.one = 1; // @unloaded",
  "notes.rb": "puts 1 # @foreign",
  "broken.js": "function ( { // @broken",
  [a]: calling("assert.equal(code.sign(3), 1)"),
  [b]: calling("assert.equal((0, code.sign)(0), undefined)"),
  [c]: 'require("node:test").test("t", () => { require("node:child_process").execSync("node cli.js"); });',
};

test("each line has the test files that run it, in a child process too, and what cannot be probed is unknown", async () => {
  const { lines, output } = await reachOf("node --test", project);
  expect(lines, output).toEqual({
    load: [a, b],
    heading: [a, b],
    large: [a],
    zero: [b],
    never: [],
    unused: [],
    child: [c],
    unloaded: [],
    comment: undefined,
    foreign: undefined,
    broken: undefined,
  });
});

test("a part of the suite cannot show that nothing runs a line", async () => {
  const { lines } = await reachOf("node --test", project, {}, [a]);
  expect([lines.large, lines.zero]).toEqual([[a], undefined]);
});

test("a test that a probe breaks makes every line unknown, and one that fails anyway does not", async () => {
  const broken = await reachOf("node --test", {
    ...project,
    [a]: calling("assert(!/assay/.test(code.sign))"),
  });
  expect([broken.lines.zero, broken.lines.never]).toEqual([undefined, undefined]);
  const failing = await reachOf("node --test", { ...project, [a]: calling("assert(false)") });
  expect([failing.lines.zero, failing.lines.never]).toEqual([[b], []]);
});

test("a check that names no tests still shows what nothing runs", async () => {
  const { lines } = await reachOf("node cli.js", project);
  expect([lines.child, lines.load]).toEqual([undefined, []]);
});

const built = {
  "src/code.js": "exports.one = () => {\n  return 1; // @body\n};",
  [a]: calling("code.one()").replace("../code.js", "../dist/code.js"),
};

test("probes reach what the build makes of the sources", async () => {
  const build = "mkdir -p dist && sed s/1/1/ src/code.js > dist/code.js && echo >> dist/code.js";
  expect((await reachOf("node --test", built, { build: [build] })).lines.body).toEqual([a]);
});

test("a copy that setup installed is replaced too, and what it built is known to be out of sight", async () => {
  const copied = await reachOf("node --test", built, { setup: ["cp -r src dist"] });
  expect([copied.lines.body, copied.isSeen("src/code.js")]).toEqual([[a], true]);
  const changed = await reachOf("node --test", built, { setup: ["cp -r src dist && echo >> dist/code.js"] });
  expect([changed.lines.body, changed.isSeen("src/code.js")]).toEqual([undefined, false]);
});
