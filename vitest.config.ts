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

/** These leave their process as they found it, so they share one, and load the engine once. */
const engine = [
  ...["agent", "contract", "docs", "executor", "integrations", "milestone"],
  ...["objective", "planning", "protocol", "verifier"],
];
/** These open the sandbox, grant values that then stay masked, or need a process that has loaded no grammar. */
const lasting = [
  "test/verifier/{needs,syntax}.test.ts",
  "test/agent/{background,file-access}.test.ts",
  "test/executor/acp/login.test.ts",
  ...testsIn("verifier/checkout"),
];
/** These start the built CLI. */
const endToEnd = [...testsIn("cli"), "test/planning/reviews.test.ts"];
const otherSuites = ["agents", "editor", "fixtures", "install", "toolchains"];

const inOneProcess = { ...shared, isolate: false, unstubEnvs: true };

export default defineConfig({
  test: {
    // Three even on two cores, because a test often waits for a process, a lease or a retry.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    projects: [
      {
        test: {
          ...inOneProcess,
          name: "engine",
          include: testsIn(...engine, "editor/unit"),
          exclude: [...lasting, ...endToEnd],
          env: inMemory,
        },
      },
      {
        test: {
          ...shared,
          name: "system",
          include: [
            `test/!(${[...engine, "cli", "webview", ...otherSuites].join("|")})/**/*.test.ts`,
            ...lasting,
          ],
        },
      },
      {
        test: { ...inOneProcess, name: "cli", include: endToEnd, globalSetup: ["test/support/build-cli.ts"] },
      },
      {
        test: {
          ...inOneProcess,
          name: "webview",
          include: testsIn("webview"),
          expect: { poll: { timeout: 20_000 } },
          globalSetup: ["test/webview/support/build.ts"],
        },
      },
    ],
  },
});
