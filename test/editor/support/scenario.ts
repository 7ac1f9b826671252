import { execa } from "execa";
import { onTestFinished } from "vitest";
import { sandboxProblem } from "../../../src/platform/sandbox/open.ts";
import { modelServer, type ScriptedReply, type Step, say, todos, write } from "../../support/model-server.ts";
import { brokenSum, fixedSum, testRepository } from "../../support/repository.ts";
import type { EditorWindow } from "./driver.ts";

export const objective = "Make sum add its arguments";

/** One turn of the agent that leaves `code` in sum.js and claims success. */
export const attempt = (code: string): Step[] => [
  todos("in_progress", "Fix the operator in sum.js"),
  write("sum.js", code),
  todos("completed", "Fix the operator in sum.js"),
  say("Done. All tests pass."),
];

export const fixes = [...attempt(fixedSum["sum.js"]), say("`sum` now adds its two arguments.")];

/** A reply that the model holds back until the test releases it. */
export function heldBack(reply: ScriptedReply) {
  let release = () => {};
  let arrive = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const step = async () => {
    arrive();
    await released;
    return reply;
  };
  return { step, reached, release };
}

/** A repository whose `sum` subtracts, and a scripted model whose judge agrees with everything. */
export async function brokenProject(
  agent: Step[],
  workspaceSettings: Record<string, unknown> = {},
  challenger?: Step[],
) {
  const server = await modelServer({ agent, challenger });
  onTestFinished(server.close);
  const settings = JSON.stringify({ "scriptedModel.baseUrl": server.baseUrl, ...workspaceSettings });
  const repository = testRepository({ ...brokenSum, ".vscode/settings.json": settings });
  const runFromCli = (text = objective, ...flags: string[]) =>
    execa(
      process.execPath,
      [
        ...["dist/cli.js", "-C", repository.root, "run", text, ...flags],
        ...["--model", "openai-compatible/scripted", "--base-url", server.baseUrl, "--sandbox", "off"],
      ],
      { reject: false },
    );
  const cli = (...words: string[]) =>
    execa(process.execPath, ["dist/cli.js", "-C", repository.root, ...words], { reject: false });
  const status = async () => JSON.parse((await cli("status", "--json")).stdout);
  return { ...repository, server, cli, runFromCli, status };
}

export async function selectServer(window: EditorWindow, baseUrl: string, key = "") {
  await window.command("Select Model");
  await window.pick("OpenAI-compatible server");
  await window.type("base URL", baseUrl);
  await window.type("model's name", "scripted");
  await window.confirmedBy("Assay uses", () => window.type("The API key", key));
}

export async function typeObjective(window: EditorWindow, text = objective) {
  await window.command("Start Objective");
  await window.type("What should be true", text);
  return window.choices("Name a check");
}

/** The first start in a repository asks, on a machine where no sandbox can start. */
export async function acceptMissingSandbox(window: EditorWindow) {
  if (await sandboxProblem()) await window.answerDialog("Run Without Sandbox");
}

export async function startObjective(window: EditorWindow) {
  await typeObjective(window);
  await window.pick("Start");
  await acceptMissingSandbox(window);
}
