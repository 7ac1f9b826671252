import { expect, test } from "vitest";
import { assertSameMilestone } from "../../../src/editor/current-run.ts";
import { milestoneScene, packet } from "../../milestone/scene.ts";

test("a milestone's button holds for it alone, and not in a folder with another or with none", async () => {
  const scene = () => milestoneScene([packet("a")], { a: [{ status: 402 }, { status: 402 }] });
  const own = await scene();
  const { id } = await own.run();
  await own.run();
  await expect(assertSameMilestone(own, id)).resolves.toBeUndefined();

  const other = await scene();
  await expect(assertSameMilestone(other, id)).rejects.toMatchObject({ code: "stale_run" });
  await other.run();
  await expect(assertSameMilestone(other, id)).rejects.toMatchObject({ code: "stale_run" });
});
