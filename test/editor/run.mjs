import { parseArgs } from "node:util";
import { startVitest } from "vitest/node";

// `--desktop` runs the extension-host suite in desktop VS Code. `-t` chooses tests, and other arguments files.
const { values, positionals: files } = parseArgs({
  options: { desktop: { type: "boolean" }, test: { type: "string", short: "t" } },
  allowPositionals: true,
});
const shared = { testTimeout: 600_000, hookTimeout: 300_000, setupFiles: ["test/support/setup.ts"] };
const inDesktop = { include: ["test/editor/desktop.test.ts"] };
const inCodeServer = {
  include: ["test/editor/*.test.ts"],
  exclude: inDesktop.include,
  globalSetup: ["test/editor/support/code-server.ts"],
};

await startVitest("test", files, {
  config: false,
  watch: false,
  testNamePattern: values.test,
  reporters: ["verbose"],
  fileParallelism: false,
  expect: { poll: { timeout: 90_000, interval: 200 } },
  ...shared,
  ...(values.desktop ? inDesktop : inCodeServer),
});
