import { expect, onTestFinished, test } from "vitest";
import { modelServer } from "../support/model-server.ts";
import { project } from "./scenario.ts";

test("doctor measures OpenCode's overhead once, in the sandbox, and the model sees none of its requests", async () => {
  const { assay } = project();
  const model = await modelServer({});
  onTestFinished(model.close);
  const flags = ["--model", "openai-compatible/scripted", "--base-url", model.baseUrl];

  const { exitCode, json } = await assay("doctor", "--executor", "opencode", ...flags);

  expect(exitCode).toBe(0);
  expect(json.overhead.tokens).toBeGreaterThan(3000);
  expect(model.requests.agent).toMatchObject([{ max_tokens: 16 }]);
  expect((await assay("doctor", "--log")).json.entries).toContainEqual(
    expect.objectContaining({ kind: "tool", name: "opencode", value: expect.stringMatching(/^\d+\./) }),
  );
  expect((await assay("doctor", "--executor", "opencode", ...flags)).json.overhead).toEqual(json.overhead);
});
