// Loaded into every Node process of a check, so it stays light. Each hook waits for its own runner.
const { existsSync } = require("node:fs");
const { basename, delimiter, join } = require("node:path");

const { env } = process;

// A task runner has filtered the environment, and let NODE_OPTIONS through.
if (!env.ASSAY_HOOKS && env.NODE_OPTIONS?.includes(basename(__filename))) {
  for (const [name, value] of Object.entries(require("../variables.json"))) env[name] ||= value;
}

if (env.ASSAY_EVENTS) {
  // The shim took itself off PATH, and the scripts that a package manager runs need it again.
  const shim = join(__dirname, "..", "shims", "node");
  if (env.PATH && existsSync(shim)) {
    if (!env.PATH.startsWith(shim)) env.PATH = shim + delimiter + env.PATH;
    if (/^yarn/.test(basename(process.argv[1] ?? ""))) require("./yarn.cjs").keepFirstOnPath(shim);
  }

  require("./node-test.cjs");
  require("./vitest.cjs");
  require("./jest.cjs");
  require("./mocha.cjs");
  require("./tape.cjs");
  if (/[\\/](\.bin[\\/]ava|ava[\\/](entrypoints[\\/])?cli\.m?js)$/.test(process.argv[1] ?? ""))
    require("./ava.cjs");
}
