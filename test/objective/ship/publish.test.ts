import { expect, test } from "vitest";
import { honestAgent } from "../../support/cli.ts";
import { sumScene } from "../scene.ts";

test("a change that writes a mask over a value of the Owner's is not published", async () => {
  const { lane, start, store, owner } = await sumScene({ agent: honestAgent });
  await start();
  const run = store.read();
  const head = owner.commit({ "README.md": "[masked API_TOKEN]\n" });
  store.journal.put({ ...run, head, contract: { ...run.contract, env: ["API_TOKEN"] } });
  await expect(lane.publish({})).rejects.toMatchObject({
    code: "writes_mask",
    message: expect.stringContaining("README.md"),
  });
});
