import { expect, test } from "vitest";
import { example, examplePath, fittedSum } from "../support/challenge.ts";
import { launch, linesMeasured, objective, scenario } from "../support/cli.ts";
import { handIn } from "../support/model-server.ts";
import { defaultsHome } from "../support/scratch.ts";
import { testedSum } from "./quick.ts";

test("with no flag or setting, a run breaks its lines and is challenged, and usage names that role", async () => {
  const { repository, modelFlags, assay } = await scenario({ files: testedSum });
  const env = { ASSAY_HOME: defaultsHome() };

  const { stdout, stderr } = await launch(repository.root, [...modelFlags, "run", objective], env).ended;

  expect(stderr).toMatch(/^Breaking 1 changed line[\s\S]*^The Challenger is writing tests/m);
  expect(stdout).toMatch(linesMeasured);
  expect(stdout).toMatch(/Used: .*Challenger \d/);
  expect((await assay("usage")).stdout).toMatch(/budgets count them: .*challenger \d/);
});

test("verify breaks lines unasked and challenges only when asked, and Markdown has the counter-example", async () => {
  const { repository, model } = await scenario({ challenger: [handIn(example)] });
  repository.write(fittedSum);
  const env = { ASSAY_HOME: defaultsHome() };
  const judge = ["--judge-model", "openai-compatible/scripted", "--base-url", model.baseUrl];
  const verify = (...words: string[]) =>
    launch(repository.root, ["verify", "--sandbox", "off", ...judge, ...words], env).ended;

  expect((await verify()).stdout).toMatch(linesMeasured);
  expect(model.requests.challenger).toEqual([]);

  const { stdout } = await verify("--challenge", "on", "--markdown", "--details");
  expect(stdout).toContain("Counter-example: `adds other numbers` fails before and after the change");
  expect(stdout).toContain(example[examplePath].trim());
});
