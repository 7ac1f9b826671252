import { readFileSync, statfsSync } from "node:fs";
import { availableParallelism } from "node:os";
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

/** A container's is often small, and runs no programs. */
function hasMemoryDisk(): boolean {
  if (process.platform !== "linux") return false;
  const mount = readFileSync("/proc/mounts", "utf8")
    .match(/^\S+ \/dev\/shm tmpfs .*/gm)
    ?.at(-1);
  if (!mount || mount.includes("noexec")) return false;
  const { bavail, bsize } = statfsSync("/dev/shm");
  return bavail * bsize > 2 ** 30;
}

/** Not for tests of the sandbox, which hides all of /dev: they would pass whatever its rules. */
const inMemory = { ...env, ...(hasMemoryDisk() && { TMPDIR: "/dev/shm" }) };
const testsIn = (...folders: string[]) => folders.map((folder) => `test/${folder}/**/*.test.ts`);

/** These change nothing in their process, so they share one, and load the engine once. */
const rules = testsIn(
  ...["agent", "contract", "docs", "protocol", "milestone/packet"],
  ...["objective/machine", "objective/simulation", "objective/store"],
  ...["verifier/change", "verifier/compare", "verifier/evaluator", "verifier/reports"],
);
/** All but `needs`, which opens the sandbox. */
const engine = [...testsIn("milestone", "objective"), "test/verifier/**/!(needs).test.ts"];
/** These start the built CLI. */
const endToEnd = [...testsIn("cli"), "test/planning/reviews.test.ts"];
const otherSuites = testsIn("agents", "editor", "fixtures", "install", "toolchains");

export default defineConfig({
  test: {
    // Vitest would leave one of two cores idle.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      { test: { ...shared, name: "rules", include: rules, env: inMemory, isolate: false, unstubEnvs: true } },
      { test: { ...shared, name: "engine", include: engine, exclude: rules, env: inMemory } },
      {
        test: {
          ...shared,
          name: "system",
          include: ["test/**/*.test.ts"],
          exclude: [...rules, ...engine, ...endToEnd, ...otherSuites],
        },
      },
      { test: { ...shared, name: "cli", include: endToEnd, globalSetup: ["test/support/build-cli.ts"] } },
    ],
  },
});
