import { defineConfig } from "vitest/config";

/** Node parses these certificates at every start, which can treble its cost. Only a registry needs them. */
const env = { NODE_EXTRA_CA_CERTS: "" };
/** Each is scores of modules, which every test file would load one by one. */
const deps = { optimizer: { ssr: { enabled: true, include: ["execa", "yaml", "zod"] } } };
const shared = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  setupFiles: ["test/support/setup.ts"],
  env,
  deps,
};
/** These start the built CLI. */
const endToEnd = ["test/cli/**/*.test.ts", "test/planning/reviews.test.ts"];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: "engine",
          include: ["test/**/*.test.ts"],
          exclude: [
            ...endToEnd,
            "test/agents/**",
            "test/editor/**",
            "test/fixtures/**",
            "test/install/**",
            "test/toolchains/**",
          ],
        },
      },
      { test: { ...shared, name: "cli", include: endToEnd, globalSetup: ["test/support/build-cli.ts"] } },
    ],
  },
});
