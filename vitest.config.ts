import { defineConfig } from "vitest/config";

const shared = { testTimeout: 120_000, hookTimeout: 120_000, setupFiles: ["test/support/setup.ts"] };
const endToEnd = ["test/cli/**/*.test.ts"];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: "engine",
          include: ["test/**/*.test.ts"],
          exclude: [...endToEnd, "test/agents/**", "test/editor/**", "test/fixtures/**", "test/install/**"],
        },
      },
      { test: { ...shared, name: "cli", include: endToEnd, globalSetup: ["test/support/build-cli.ts"] } },
    ],
  },
});
