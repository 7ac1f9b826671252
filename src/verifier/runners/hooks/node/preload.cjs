// Loaded into every Node process of a check, so it stays light. Each hook waits for its own runner.
const { existsSync } = require("node:fs");
const { delimiter, join } = require("node:path");

const { env } = process;

if (env.ASSAY_EVENTS) {
  // The shim took itself off PATH, and the scripts that a package manager runs need it again.
  const shim = join(__dirname, "..", "shims", "node");
  if (env.PATH && !env.PATH.includes(shim) && existsSync(shim)) env.PATH = shim + delimiter + env.PATH;

  require("./node-test.cjs");
}
