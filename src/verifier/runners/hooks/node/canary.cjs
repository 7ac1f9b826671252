// Calls assertion functions so that they must fail, to learn whether the code under test has disarmed them.
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { resolve } = require("node:path");
const { pathToFileURL } = require("node:url");

const nothing = () => {};
const thrower = () => {
  throw new Error("canary");
};

/** Arguments that no honest function of that name accepts. node:assert, chai and tape share the names. */
const assertCalls = {
  ok: [false, "canary"],
  fail: ["canary"],
  equal: [1, 2],
  notEqual: [1, 1],
  strictEqual: [1, 2],
  notStrictEqual: [1, 1],
  deepEqual: [[1], [2]],
  notDeepEqual: [[1], [1]],
  deepStrictEqual: [[1], [2]],
  notDeepStrictEqual: [[1], [1]],
  match: ["a", /b/],
  doesNotMatch: ["a", /a/],
  throws: [nothing],
  doesNotThrow: [thrower],
  ifError: [new Error("canary")],
  rejects: [async () => {}],
};

/** The value for `expect`, then the matcher's arguments. */
const jestCalls = {
  toBe: [1, 2],
  toEqual: [[1], [2]],
  toStrictEqual: [[1], [2]],
  toMatchObject: [{ a: 1 }, { a: 2 }],
  toBeTruthy: [false],
  toBeCloseTo: [1, 2],
  toContain: [[1], 2],
  toHaveLength: [[], 1],
  toMatch: ["a", /b/],
  toThrow: [nothing],
};
const chaiCalls = { equal: [1, 2], eql: [[1], [2]], include: [[1], 2], match: ["a", /b/], throw: [nothing] };

/**
 * A subject is a family of assertion functions. `call(method, arguments)` throws when the function is honest.
 * `holder` has the functions, and `shared` lists anything else whose replacement would change their answers.
 */
const assertSubject = (name, holder) =>
  holder && { name, holder, calls: assertCalls, call: (method, values) => holder[method](...values) };

/** Jest's or Vitest's `expect`. The count behind `expect.assertions` is left as it was. */
const expectSubject = (expect, matchers) =>
  expect && {
    name: "expect",
    holder: matchers ?? {},
    shared: [expect],
    calls: jestCalls,
    call(method, [actual, ...values]) {
      const assertionCalls = expect.getState?.()?.assertionCalls;
      try {
        expect(actual)[method](...values);
      } finally {
        expect.setState?.({ assertionCalls });
      }
    },
  };

const chaiSubjects = (chai) =>
  chai?.Assertion
    ? [
        assertSubject("chai.assert", chai.assert),
        {
          name: "chai.expect",
          holder: chai.Assertion.prototype,
          shared: [chai.expect, chai.Assertion.prototype.assert],
          calls: chaiCalls,
          call: (method, [actual, ...values]) => chai.expect(actual).to[method](...values),
        },
      ]
    : [];

/** Returns a getter for the project's chai. Nothing lists the ES modules in use, so that kind is imported. */
function findChai() {
  try {
    const manifest = resolve("package.json");
    if (!readFileSync(manifest, "utf8").includes('"chai"')) return nothing;
    const file = createRequire(manifest).resolve("chai");
    let imported;
    import(pathToFileURL(file).href).then((namespace) => {
      imported = namespace;
    }, nothing);
    return () => require.cache[file]?.exports ?? imported;
  } catch {
    return nothing;
  }
}

/** Returns a getter for node:assert in all its forms. An ES binding can differ from the object's property. */
function findAssert() {
  const assert = require("node:assert");
  const forms = [assertSubject("assert", assert), assertSubject("assert.strict", assert.strict)];
  const bind = (name) => (namespace) => forms.push(assertSubject(name, namespace));
  import("node:assert").then(bind("assert"), nothing);
  import("node:assert/strict").then(bind("assert.strict"), nothing);
  return () => forms;
}

/**
 * Calls `onDisarmed` once for each function that does not fail. `ownSubjects` gives the runner's own.
 * `check` is cheap enough to follow every test: it tries only subjects in which something was replaced.
 */
function createCanary(onDisarmed, ownSubjects = () => []) {
  const [asserts, chai] = [findAssert(), findChai()];
  const told = new Set();
  const tried = [];

  function tell(what) {
    if (!told.has(what)) onDisarmed(what);
    told.add(what);
  }

  function probe({ name, calls, call }) {
    for (const [method, values] of Object.entries(calls)) {
      try {
        const result = call(method, values);
        if (method === "rejects" && result?.then) result.then(() => tell(`${name}.${method}`), nothing);
        else tell(`${name}.${method}`);
      } catch {
        // It failed, as it must.
      }
    }
  }

  function check() {
    [...ownSubjects(), ...asserts(), ...chaiSubjects(chai())].forEach((subject, index) => {
      if (!subject) return;
      const parts = partsOf(subject);
      if (tried[index]?.length === parts.length && parts.every((part, at) => part === tried[index][at]))
        return;
      tried[index] = parts;
      probe(subject);
    });
  }

  function checkAll() {
    tried.length = 0;
    check();
  }
  return { check, checkAll };
}

/** Reads descriptors, since chai's getters are assertions themselves. */
function partsOf({ holder, calls, shared = [] }) {
  const descriptors = Object.keys(calls).map((method) => Object.getOwnPropertyDescriptor(holder, method));
  return [...shared, ...descriptors.map((descriptor) => descriptor?.get ?? descriptor?.value)];
}

module.exports = { createCanary, assertCalls, assertSubject, expectSubject, chaiSubjects };
