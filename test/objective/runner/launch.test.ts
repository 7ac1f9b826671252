import { expect, test } from "vitest";
import { call } from "../../support/model-server.ts";
import { scene } from "../scene.ts";

test("a conditional resume of a run that has since been edited is refused, and sends nothing", async () => {
  const { start, lane, model } = await scene({ agent: [call("ask_owner", { question: "How?" })] });
  const seen = await start();
  await lane.steer({ type: "edit", objective: "Something else" });

  const resumed = lane.resume({}, { onlyIf: ({ revision }) => revision === seen.revision });

  await expect(resumed).rejects.toMatchObject({ code: "stale_run" });
  expect(model.requests.agent).toHaveLength(1);
});
