// Tells a hook when its runner has been loaded, whichever script, wrapper or package manager started it.
const Module = require("node:module");

const watchers = [];

/** The CommonJS files that are loading, outermost first. After a throw, those that it broke stay listed. */
exports.loading = [];

/** `pattern` sees forward slashes on every system. */
exports.whenLoaded = (pattern, patch) => watchers.push({ pattern, patch });

const { load } = Module.prototype;
Module.prototype.load = function (file, ...rest) {
  const depth = exports.loading.push(file) - 1;
  const result = load.call(this, file, ...rest);
  exports.loading.length = depth;
  const path = String(file).replaceAll("\\", "/");
  for (const { pattern, patch } of watchers) if (pattern.test(path)) patch(this.exports, this);
  return result;
};
