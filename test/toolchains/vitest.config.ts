import { defineConfig } from "vitest/config";

/** Tests whose time is that of another project's test runner, a compiler, a package manager, a registry or a browser. */
export default defineConfig({
  test: {
    name: "toolchains",
    include: ["test/toolchains/**/*.test.ts"],
    globalSetup: ["test/support/build-cli.ts"],
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 240_000,
    // Removing what they installed takes a while too.
    hookTimeout: 60_000,
  },
});
