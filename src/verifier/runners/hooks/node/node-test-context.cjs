// Gives the canary a `t.assert` that belongs to no test, so that no plan counts its calls.
const { createHook } = require("node:async_hooks");
const { assertSubject } = require("./canary.cjs");

/** Call it before the first test is declared. Returns a getter for the canary's subjects. */
exports.watchContext = () => {
  let prototype;
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test") return;
      hook.disable();
      prototype = Object.getPrototypeOf(resource);
      // Suites and hooks extend the class of tests.
      while (prototype && prototype.constructor.name !== "Test") prototype = Object.getPrototypeOf(prototype);
    },
  }).enable();

  return () => {
    try {
      const { ctx } = Object.create(prototype, { plan: { value: null } }).getRunArgs();
      const getter = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(ctx), "assert");
      // Each context has functions of its own, so only their source is watched for a change.
      return [{ ...assertSubject("t.assert", ctx.assert), holder: {}, shared: [getter.get ?? getter.value] }];
    } catch {
      // This Node has no `t.assert`.
      return [];
    }
  };
};
