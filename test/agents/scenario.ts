import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { onTestFinished } from "vitest";
import { launch } from "../support/cli.ts";
import { call, modelServer, type Step, say } from "../support/model-server.ts";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { assayHome } from "../support/scratch.ts";

export const bash = (command: string) => call("bash", { command, description: "Run a command" });
export const fix = call("edit", { filePath: "sum.js", oldString: "a - b", newString: "a + b" });
export const claim = (reason = "It is done.") =>
  call("assay_update_objective", { status: "complete", reason });
export const answer = say("sum now adds.");
export const fixed = fixedSum["sum.js"].trim();

interface Story {
  files?: Record<string, string>;
  /** The user's config. */
  config?: object;
  env?: Record<string, string>;
}

/** A real repository and the built CLI, with a home of their own. The sandbox is on. */
export function project({ files, config = {}, env }: Story = {}) {
  const repository = testRepository({ ...brokenSum, ...files });
  const home = assayHome(config);
  const assay = (...words: string[]) =>
    launch(repository.root, [...words, "--json"], { ASSAY_HOME: home, ...env }).ended;
  return { repository, home, assay };
}

/** The real OpenCode in a `project`, with a scripted model behind the proxy. */
export async function opencode(agent: Step[], story: Story = {}) {
  const place = project(story);
  const model = await modelServer({ agent });
  onTestFinished(model.close);
  const flags = [
    "--executor",
    "opencode",
    "--model",
    "openai-compatible/scripted",
    "--base-url",
    model.baseUrl,
  ];
  return {
    ...place,
    model,
    run: (...words: string[]) => place.assay("run", "Make sum add", ...flags, ...words),
  };
}

/** The processes that work under `folder`. It needs Linux. */
export function processesIn(folder: string) {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        if (!readlinkSync(`/proc/${pid}/cwd`).startsWith(folder)) return [];
        return { pid: Number(pid), words: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") };
      } catch {
        return [];
      }
    });
}
