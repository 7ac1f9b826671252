import { expect, test } from "vitest";
import { honestAgent } from "../support/cli.ts";
import { quickScenario } from "./quick.ts";

const objective = "Make sum add";

test("a run stops at its cost, and goes on with a higher total and the same effort", async () => {
  const [first, ...rest] = honestAgent;
  const agent = [{ ...first, usage: { input: 100, output: 9900 } }, ...rest];
  const { run, assay, model, status } = await quickScenario({ agent });
  const limited = await run(
    objective,
    "--model",
    "openai-compatible/gpt-4o",
    "--cost",
    "$0.10",
    "--effort",
    "High",
  );
  expect(limited.exitCode).toBe(5);
  expect(limited.stdout).toContain("resume --cost <total>");
  expect(limited.stdout).toMatch(/\$0\.099\d of \$0\.10/);
  expect(model.requests.agent).toHaveLength(1);
  expect(await status()).toMatchObject({ reason: { code: "cost" }, budget: { costUsd: 0.1 } });

  expect((await assay("resume")).stderr).toContain("The budget of $0.10 is spent");
  const { json } = await assay("resume", "--cost", "1", "--json");
  expect(json.status).toBe("complete");
  expect(json.usage.costUsd).toBeCloseTo((model.served.input * 2.5 + model.served.output * 10) / 1e6, 9);
  for (const request of [...model.requests.agent, ...model.requests.judge]) {
    expect(request).toMatchObject({ reasoning_effort: "high" });
  }
});
