// Yarn puts a `node` of its own first on a script's PATH. The shim must come before that one, or a script
// that sets NODE_OPTIONS would lose the hooks.
const { ChildProcess } = require("node:child_process");
const { delimiter } = require("node:path");

exports.keepFirstOnPath = (shim) => {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    const envPairs = options.envPairs.map((pair) =>
      pair.replace(/^PATH=/, (name) => name + shim + delimiter),
    );
    return spawn.call(this, { ...options, envPairs });
  };
};
