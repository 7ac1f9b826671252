import { startVitest } from "vitest/node";

// `--desktop` runs the extension-host suite in desktop VS Code. Other arguments choose test files.
const words = process.argv.slice(2);
const desktop = words.includes("--desktop");
const shared = { testTimeout: 300_000, hookTimeout: 300_000, setupFiles: ["test/support/setup.ts"] };
const inDesktop = { include: ["test/editor/desktop.test.ts"] };
const inCodeServer = {
  include: ["test/editor/**/*.test.ts"],
  exclude: inDesktop.include,
  globalSetup: ["test/editor/support/code-server.ts"],
};

await startVitest(
  "test",
  words.filter((word) => word !== "--desktop"),
  {
    config: false,
    watch: false,
    reporters: ["verbose"],
    fileParallelism: false,
    expect: { poll: { timeout: 90_000, interval: 200 } },
    ...shared,
    ...(desktop ? inDesktop : inCodeServer),
  },
);
