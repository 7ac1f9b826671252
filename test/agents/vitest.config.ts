import { defineConfig } from "vitest/config";

/** Real agents in the real sandbox. Each takes some 600 MB, so one runs at a time. */
export default defineConfig({
  test: {
    name: "agents",
    include: ["test/agents/**/*.test.ts"],
    globalSetup: ["test/agents/require-opencode.ts", "test/support/build-cli.ts"],
    setupFiles: ["test/support/setup.ts"],
    fileParallelism: false,
    testTimeout: 240_000,
  },
});
