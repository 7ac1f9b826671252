import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { commandEnvironment } from "../../src/platform/environment.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { openSandbox } from "../../src/platform/sandbox/open.ts";
import type { SandboxUser } from "../../src/platform/sandbox/sandbox.ts";
import type { Command } from "../../src/platform/shell.ts";
import { ensureWorktree } from "../../src/platform/worktree.ts";
import { testWith } from "./installed.ts";
import { testRepository } from "./repository.ts";
import { scratchFolder, writeFiles } from "./scratch.ts";

const probe = "bwrap --unshare-user --unshare-net --unshare-pid --ro-bind / / --proc /proc socat -V";

/** `test` where Linux's sandbox can start, and each of `commands` works. */
export function sandboxTestWith(...commands: string[]) {
  return testWith("sh", "-c", [probe, ...commands].join(" && "));
}

/** A worktree, and a sandboxed shell that runs commands in it. */
export async function sandboxScene(files: Record<string, string> = {}, user: SandboxUser = "executor") {
  const owner = testRepository({ "a.txt": "a\n", ...files });
  const repository = await openRepository(owner.root);
  const worktree = join(repository.worktreesDir, "run1");
  await ensureWorktree({ repository, root: worktree, branch: "assay/run/1" }, owner.base, {
    populated: false,
  });
  const shell = await openSandbox(repository, { reach: [], user });
  onTestFinished(shell.close);
  const launch = () => ({ cwd: worktree, env: commandEnvironment(), writable: [worktree] });
  const run = (line: string, fields: Partial<Command> = {}) =>
    shell.run({ ...launch(), line, timeoutMs: 110_000, ...fields });
  return { owner, repository, worktree, shell, launch, run };
}

/** Points HOME at a new folder with `files`, until the test ends. */
export function decoyHome(files: Record<string, string>) {
  const home = scratchFolder("home");
  writeFiles(home, files);
  vi.stubEnv("HOME", home);
  vi.stubEnv("XDG_CONFIG_HOME", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  return home;
}

/** A server on loopback, or on the socket at `path`, that counts its connections. */
export async function decoyServer(path?: string) {
  const server = createServer((_, response) => response.end("decoy"));
  const seen = { connections: 0 };
  server.on("connection", () => seen.connections++);
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { seen, address: path ?? `127.0.0.1:${(server.address() as AddressInfo).port}` };
}
