import { defineConfig } from "vitest/config";

/** Packing rebuilds `dist`, so these run one at a time, and apart from `npm test`. */
export default defineConfig({
  test: {
    name: "install",
    include: ["test/install/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    fileParallelism: false,
    testTimeout: 900_000,
  },
});
